/* XCDR1's parameter headers, against payloads that are written out from the standard. */
#include "tests/types/support/bytes.h"

#include "extras.h"

#define PL_CDR_LE "\0\3\0\0"
#define PL_CDR_BE "\0\2\0\0"
#define ID_7 "\1\x40\x08\0\7\0\0\0\0\0\0\0"
#define SENTINEL "\2\x3f\0\0"

Test(parameters, sizes_are_exact_and_a_large_id_is_extended)
{
    uint8_t bulk = 9;
    extras_Listed listed = {7, {1, 1, &bulk, false}, 5};
    bora_expect_encoding(&extras_Listed_type, &listed, BORA_XCDR1,
                         BORA_BYTES(PL_CDR_LE ID_7
                                    "\2\0\5\0\1\0\0\0\x09\0\0\0"
                                    "\1\x3f\x08\0\0\x50\0\0\2\0\0\0\5\0\0\0" SENTINEL));
    struct bora_test_payload key = bora_test_encode_key(&extras_Listed_type, &listed, BORA_XCDR1);
    cr_assert_eq(key.size, 20);
    cr_expect_arr_eq(key.bytes, PL_CDR_LE ID_7 SENTINEL, key.size);
    free(key.bytes);
}

Test(parameters, alignment_counts_from_the_latest_header)
{
    int32_t first = 1;
    extras_Shifted shifted = {&first, 2.0, NULL, {1, 1, &(double){4.0}, false}};
    static const char bytes[] = BORA_XCDR1_LE "\0\0\4\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x40"
                                              "\2\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\x10\x40";
    bora_expect_encoding(&extras_Shifted_type, &shifted, BORA_XCDR1, BORA_BYTES(bytes));

    extras_Shifted_view view;
    double rest = 0;
    cr_assert_eq(extras_Shifted_view_open(&view, BORA_BYTES(bytes)), 0);
    cr_expect(extras_Shifted_get_first(&view) == 1 && extras_Shifted_get_next(&view) == 2.0);
    cr_expect_not(extras_Shifted_has_mark(&view));
    cr_expect(bora_span_read(extras_Shifted_get_rest(&view), 0, 1, &rest) == 0 && rest == 4.0);
}

Test(parameters, a_value_that_outgrows_its_header_gets_an_extended_one)
{
    static uint8_t bulk[70000];
    for (size_t i = 0; i < sizeof bulk; i++)
        bulk[i] = (uint8_t)(i % 251);
    for (uint32_t length = 65480; length < 65540; length++) {
        extras_Wrapped sent = {{7, {length, length, bulk, false}, 5}, 2.5}, received = {0};
        cr_assert_eq(bora_test_pass(&extras_Wrapped_type, &sent, BORA_XCDR1, &extras_Wrapped_type,
                                    &received),
                     0);
        cr_assert(received.inner.bulk._length == length && received.inner.far == 5 &&
                  received.last == 2.5);
        cr_assert_arr_eq(received.inner.bulk._buffer, bulk, length);
        extras_Wrapped_free(&received);
    }
}

Test(parameters, a_draft_is_filled_in_place)
{
    extras_Wrapped shape = {.inner.bulk._length = 70000}, received = {0};
    size_t size = extras_Wrapped_type.measure_draft(&shape, BORA_XCDR1);
    uint8_t *payload = calloc(1, size);
    extras_Wrapped_type.encode(&shape, BORA_XCDR1, payload, size, (uint8_t[BORA_KEY_HASH_SIZE]){0});
    extras_Wrapped_draft draft;
    cr_assert_eq(extras_Wrapped_view_open(&draft.view, payload, size), 0);
    extras_Listed_draft inner = extras_Wrapped_edit_inner(&draft);
    cr_assert(extras_Listed_set_id(&inner, -3) && extras_Wrapped_set_last(&draft, 1.5));
    memset(extras_Listed_edit_bulk(&inner).data, 8, 70000);
    cr_assert_eq(bora_test_read(&extras_Wrapped_type, payload, size, &received), 0);
    cr_expect(received.inner.id == -3 && received.last == 1.5 &&
              received.inner.bulk._buffer[69999] == 8);
    extras_Wrapped_free(&received);
    free(payload);
}

Test(parameters, other_writers_forms_are_read_and_malformed_ones_refused)
{
    static const struct {
        const char *bytes;
        size_t size;
        int result;
    } cases[] = {
        /* The standard's flags, in both byte orders. */
        {BORA_BYTES(PL_CDR_LE "\1\x7f\x08\0\1\0\0\x40\x08\0\0\0\7\0\0\0\0\0\0\0\2\x7f\0\0"), 0},
        {BORA_BYTES(PL_CDR_BE "\x7f\1\0\x08\x40\0\0\1\0\0\0\x08\0\0\0\0\0\0\0\7\x7f\2\0\0"), 0},
        {BORA_BYTES(PL_CDR_BE "\0\1\0\x08\0\0\0\0\0\0\0\7\x3f\2\0\0"), 0},
        /* To skip: unknown members, PID_IGNORE, and a vendor's own id. */
        {BORA_BYTES(PL_CDR_LE "\x09\0\1\0x..." ID_7 SENTINEL), 0},
        {BORA_BYTES(PL_CDR_LE "\1\x7f\x08\0\x09\0\0\0\0\0\0\0" ID_7 SENTINEL), 0},
        {BORA_BYTES(PL_CDR_LE "\3\x7f\4\0...." ID_7 SENTINEL), 0},
        {BORA_BYTES(PL_CDR_LE "\1\x80\4\0...." ID_7 SENTINEL), 0},
        /* A size that counts padding, and one that holds a wider number. */
        {BORA_BYTES(PL_CDR_LE ID_7 "\2\0\x08\0\1\0\0\0x\0\0\0" SENTINEL), 0},
        {BORA_BYTES(PL_CDR_LE ID_7 "\1\x3f\x08\0\0\x50\0\0\4\0\0\0\5\0\5\0" SENTINEL), -EBADMSG},
        /* Unknown members that must be understood. */
        {BORA_BYTES(PL_CDR_LE ID_7 "\x09\x40\0\0" SENTINEL), -EBADMSG},
        {BORA_BYTES(PL_CDR_LE ID_7 "\1\x7f\x08\0\x09\0\0\x40\0\0\0\0" SENTINEL), -EBADMSG},
        {BORA_BYTES(PL_CDR_LE ID_7), -EBADMSG},
        {BORA_BYTES(PL_CDR_LE ID_7 ID_7 SENTINEL), -EBADMSG},
        {BORA_BYTES(PL_CDR_LE ID_7 "\x09\0\x08\0" SENTINEL), -EBADMSG},
        {BORA_BYTES(PL_CDR_LE ID_7 "\1\x3f\4\0\x09\0\0\0\0\0\0\0" SENTINEL), -EBADMSG},
        {BORA_BYTES(PL_CDR_LE ID_7 "\1\x3f\x08\0\x09\0\0\0\xff\xff\xff\xff" SENTINEL), -EBADMSG},
        {BORA_BYTES(BORA_XCDR1_LE ID_7 SENTINEL), -EBADMSG},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        extras_Listed listed = {0};
        int result = bora_test_read(&extras_Listed_type, cases[i].bytes, cases[i].size, &listed);
        cr_expect(result == cases[i].result && (result < 0 || listed.id == 7), "case %zu", i);
        extras_Listed_free(&listed);
    }
    uint8_t hash[BORA_KEY_HASH_SIZE];
    cr_expect_eq(extras_Listed_type.check_key(BORA_BYTES(PL_CDR_LE SENTINEL "\0\0\0\0"), hash),
                 -EBADMSG);
}

Test(parameters, only_an_annotation_rules_out_xcdr1)
{
    cr_expect(extras_Modern_type.xcdr2_only);
    cr_expect_eq(bora_test_read(&extras_Modern_type, BORA_BYTES(BORA_XCDR1_LE "\1\0\0\0"),
                                &(extras_Modern){0}),
                 -EBADMSG);
}
