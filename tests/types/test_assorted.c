/* Bitsets, maps, long doubles and mutable unions, against bytes that are written out by hand. */
#include "tests/types/support/bytes.h"

#include <float.h>
#include <math.h>

#include <bora/cdr/long_double.h>

#include "extras.h"

Test(assorted, a_bitset_packs_from_its_lowest_bit)
{
    extras_Bits bits = {.flags = {.mode = 5, .armed = 1, .trim = -2}, .wider = {.count = 3}};
    struct bora_test_payload payload = bora_test_encode(&extras_Bits_type, &bits, BORA_XCDR1);
    cr_expect_arr_eq(payload.bytes, BORA_XCDR1_LE "\x8d\x07\0\0\0\0\0\0\0\x18\0\0\0\0\0\0", 20);
    cr_expect_arr_eq(payload.key_hash, "\x07\x8d\0", 4);
    extras_Bits_draft draft;
    cr_assert_eq(extras_Bits_view_open(&draft.view, payload.bytes, payload.size), 0);
    cr_expect(extras_Bits_get_flags(&draft.view).trim == -2);
    cr_expect(extras_Bits_set_wider(&draft, (extras_Wider){.mode = 2}));
    cr_expect(extras_Bits_get_wider(&draft.view).mode == 2);
    cr_expect_eq(sizeof(extras_Roomy), 4);
    free(payload.bytes);
}

Test(assorted, a_map_is_a_sequence_of_entries)
{
    extras_Maps_gains_entry gains[] = {{"knee", 1.5}, {"hip", 2.5}};
    extras_Maps maps = {.gains = {._length = 2, ._buffer = gains}};
    struct bora_test_payload payload = bora_test_encode(&extras_Maps_type, &maps, BORA_XCDR2);
    extras_Maps_view view;
    extras_Maps_gains_entry_view entry;
    cr_assert_eq(extras_Maps_view_open(&view, payload.bytes, payload.size), 0);
    bora_elements entries = extras_Maps_get_gains(&view);
    for (size_t i = 0; i < 2; i++) {
        cr_assert(extras_Maps_gains_entry_view_next(&entries, &entry));
        cr_expect_str_eq(extras_Maps_gains_entry_get_key(&entry), gains[i].key);
        cr_expect_eq(extras_Maps_gains_entry_get_value(&entry), gains[i].value);
    }
    cr_expect_not(extras_Maps_gains_entry_view_next(&entries, &entry));
    free(payload.bytes);
}

static bool read_long_double(const void *bytes, bool swap, long double *value)
{
    bora_cdr_reader in = bora_cdr_reading(bytes, BORA_CDR_LONG_DOUBLE_SIZE, false, swap);
    return bora_cdr_get_long_double(&in, value);
}

Test(assorted, a_long_double_is_read_in_either_form_but_never_guessed)
{
    long double value;
    /* x87, before zeros and before the top of an address. */
    cr_expect(read_long_double("\0\0\0\0\0\0\0\xc0\xff\x3f\0\0\0\0\0\0", false, &value) &&
              value == 1.5L);
    cr_expect(read_long_double("\0\0\0\0\0\0\0\0\0\0\x12\x34\xff\x7f\0\0", false, &value) &&
              value == 0);
    /* binary128, in both byte orders. */
    cr_expect(
        read_long_double("\0\0\0\0\0\0\0\x50\x55\x55\x55\x55\x55\x55\xfd\x3f", false, &value) &&
        value == 1.0 / 3);
    cr_expect(
        read_long_double("\x3f\xfd\x55\x55\x55\x55\x55\x55\x50\0\0\0\0\0\0\0", true, &value) &&
        value == 1.0 / 3);
    /* 2048 as binary128, and what Fast CDR makes of 0 on x86 where the double 3.25 lay before. */
    cr_expect_not(read_long_double("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x0a\x40", false, &value));
}

Test(assorted, a_long_double_is_written_in_both_forms)
{
    uint8_t bytes[BORA_CDR_LONG_DOUBLE_SIZE];
    cr_assert(bora_cdr_put_long_double(&(bora_cdr_writer){.body = bytes}, &(long double){-1.5L}));
    cr_expect_arr_eq(bytes, "\0\0\0\0\0\0\0\xc0\xff\xbf\0\0\0\x80\xff\xbf", sizeof bytes);

    const long double values[] = {0,        -0.0L,        1,         0x1.fffffffffffffffep16383L,
                                  LDBL_MIN, LDBL_MIN / 8, -INFINITY, NAN};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        long double value;
        cr_assert(bora_cdr_put_long_double(&(bora_cdr_writer){.body = bytes}, &values[i]));
        cr_assert(read_long_double(bytes, false, &value), "%zu", i);
        cr_expect(isnan(values[i]) ? isnan(value)
                                   : value == values[i] && !signbit(value) == !signbit(values[i]),
                  "%zu", i);
    }
}

Test(assorted, a_long_double_has_a_default_and_accessors)
{
    extras_Orbit orbit;
    cr_assert(extras_Orbit_init(&orbit) == 0 && orbit.radius == 0.5L);
    struct bora_test_payload payload = bora_test_encode(&extras_Orbit_type, &orbit, BORA_XCDR2);
    extras_Orbit_draft draft;
    cr_assert_eq(extras_Orbit_view_open(&draft.view, payload.bytes, payload.size), 0);
    cr_expect(extras_Orbit_set_radius(&draft, 1 + 0x1p-60L) && !extras_Orbit_set_maybe(&draft, 1));
    cr_expect(extras_Orbit_get_radius(&draft.view) == 1 + 0x1p-60L);
    free(payload.bytes);
    extras_Orbit_free(&orbit);
}

Test(assorted, a_mutable_union_skips_a_member_that_it_lacks)
{
    extras_Choice choice = {0};
    static const char bytes[] = "\0\3\0\0\0\0\4\0\5\0\0\0\x09\0\2\0ab\0\0\2\x3f\0\0";
    cr_expect_eq(bora_test_read(&extras_Choice_type, BORA_BYTES(bytes), &choice), 0);
    cr_expect_eq(choice._d, extras_MIDDLE);
}
