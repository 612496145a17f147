/* Reading and filling payloads where they lie. */
#include "tests/types/support/bytes.h"

#include "corpus.h"
#include "extras.h"

/* Moves a payload to an odd address. The caller frees the block. */
static uint8_t *misalign(struct bora_test_payload payload)
{
    uint8_t *block = realloc(payload.bytes, payload.size + 1);
    cr_assert(block);
    memmove(block + 1, block, payload.size);
    return block;
}

static void expect_collections(const corpus_Collections_view *view, const uint8_t *payload,
                               size_t size)
{
    cr_expect_eq(corpus_Collections_get_odd(view), 1);
    cr_expect_eq(corpus_Collections_get_last(view), 9.5);
    cr_expect_str_eq(corpus_Collections_get_text(view), "text");
    cr_expect_eq(corpus_Collections_get_few(view).length, 0);

    bora_span reals = corpus_Collections_get_reals(view);
    double real = 0;
    cr_expect(reals.bytes > payload && reals.bytes < payload + size && reals.length == 2);
    cr_expect(bora_span_read(reals, 1, 1, &real) == 0 && real == 2.5);
    cr_expect_eq(bora_span_read(reals, 1, 2, &real), -ERANGE);
    cr_expect_eq(bora_span_read(reals, SIZE_MAX, 2, &real), -ERANGE);
    corpus_Faults faults = 0;
    cr_expect(bora_span_read(corpus_Collections_get_bad(view), 0, 1, &faults) == 0 &&
              faults == corpus_STALLED);

    bora_elements padded = corpus_Collections_get_padded(view);
    corpus_Ragged_view ragged;
    for (int i = 0; i < 2; i++) {
        cr_assert(corpus_Ragged_view_next(&padded, &ragged));
        cr_expect_eq(corpus_Ragged_get_middle(&ragged), 4 + i);
        cr_expect_eq(corpus_Ragged_get_last(&ragged), -6 - i);
    }
    cr_expect_not(corpus_Ragged_view_next(&padded, &ragged));

    bora_elements pair = corpus_Collections_get_pair(view);
    cr_expect_str_eq(bora_next_string(&pair), "left");
    cr_expect_str_eq(bora_next_string(&pair), "right");
    cr_expect_null(bora_next_string(&pair));
}

Test(view, reads_every_kind_of_member_at_an_odd_address)
{
    corpus_Collections sample = {
        .odd = 1,
        .reals = {._length = 2, ._buffer = (double[]){1.5, 2.5}},
        .padded = {._length = 2, ._buffer = (corpus_Ragged[]){{0, 4, -6}, {0, 5, -7}}},
        .text = "text",
        .pair = {"left", "right"},
        .bad = {._length = 1, ._buffer = (corpus_Faults[]){corpus_STALLED}},
        .last = 9.5,
    };
    for (bora_representation version = BORA_XCDR1; version <= BORA_XCDR2; version++) {
        struct bora_test_payload payload =
            bora_test_encode(&corpus_Collections_type, &sample, version);
        uint8_t *block = misalign(payload);
        corpus_Collections_view view;
        cr_expect_eq(corpus_Collections_view_open(&view, block + 1, payload.size - 4), -EBADMSG);
        cr_assert_eq(corpus_Collections_view_open(&view, block + 1, payload.size), 0);
        expect_collections(&view, block + 1, payload.size);
        free(block);
    }
}

Test(view, reads_the_other_byte_order)
{
    static const char bytes[] = BORA_XCDR1_BE "\0\0\0\0\0\0\1\2\0\0\0\0\0\0\0\3"
                                              "\x3f\x80\0\0\x40\0\0\0\0\0\0\0\xc0\0\0\0\7";
    demo_msg_SensorData_view view;
    cr_assert_eq(demo_msg_SensorData_view_open(&view, BORA_BYTES(bytes)), 0);
    demo_msg_Header_view header = demo_msg_SensorData_get_header(&view);
    cr_expect_eq(demo_msg_Header_get_timestamp(&header), 0x102);
    cr_expect_eq(demo_msg_SensorData_get_temperature(&view), 1);
    cr_expect_eq(demo_msg_SensorData_get_status(&view), 7);
    float gyro[3];
    cr_assert_eq(bora_span_read(demo_msg_SensorData_get_gyro(&view), 0, 3, gyro), 0);
    cr_expect(gyro[0] == 2 && gyro[1] == 0 && gyro[2] == -2);
}

Test(view, absent_members_read_as_their_defaults)
{
    struct bora_test_payload payload =
        bora_test_encode(&before_Open_type, &(before_Open){1, 2}, BORA_XCDR2);
    after_Open_view view;
    cr_assert_eq(after_Open_view_open(&view, payload.bytes, payload.size), 0);
    cr_expect(after_Open_has_status(&view) && after_Open_get_status(&view) == 2);
    cr_expect(!after_Open_has_number(&view) && after_Open_get_number(&view) == 7);
    cr_expect_str_eq(after_Open_get_text(&view), "none");
    cr_expect(after_Open_get_level(&view) == extras_MIDDLE && !after_Open_has_maybe(&view));
    cr_expect_eq(after_Open_get_list(&view).length, 0);
    common_Stamp_view stamp = after_Open_get_stamp(&view);
    cr_expect_eq(common_Stamp_get_sec(&stamp), 0);
    free(payload.bytes);
}

Test(view, reads_mutable_members_and_unions)
{
    corpus_Changeable sample = {
        .d = 1.5,
        .reals = {._length = 1, ._buffer = (double[]){3}},
        .t = &(corpus_Tiny){corpus_T2},
        .choice = {common_RED, {.text = "red"}},
    };
    struct bora_test_payload payload =
        bora_test_encode(&corpus_Changeable_type, &sample, BORA_XCDR2);
    corpus_Changeable_view view;
    cr_assert_eq(corpus_Changeable_view_open(&view, payload.bytes, payload.size), 0);
    double real = 0;
    cr_expect(bora_span_read(corpus_Changeable_get_reals(&view), 0, 1, &real) == 0 && real == 3);
    cr_expect(corpus_Changeable_get_d(&view) == 1.5 && corpus_Changeable_get_t(&view) == corpus_T2);
    cr_expect_not(corpus_Changeable_has_padded(&view));
    corpus_ByEnum_view choice = corpus_Changeable_get_choice(&view);
    cr_expect(corpus_ByEnum_get__d(&choice) == common_RED && !corpus_ByEnum_has_padded(&choice));
    cr_expect_str_eq(corpus_ByEnum_get_text(&choice), "red");

    corpus_Changeable_draft draft = {view};
    cr_expect_not(corpus_Changeable_set_t(&draft, (corpus_Tiny)256));
    corpus_Ragged_draft absent = corpus_Changeable_edit_padded(&draft);
    cr_expect_not(corpus_Ragged_set_first(&absent, 1));
    free(payload.bytes);
}

Test(view, a_filled_draft_equals_the_encoded_sample)
{
    KeyedSeq shape = {.seq = 1, .baggage._length = 5};
    size_t size = KeyedSeq_type.measure_draft(&shape, BORA_XCDR1);
    uint8_t payload[24];
    uint8_t hash[BORA_KEY_HASH_SIZE];
    cr_assert_eq(size, sizeof payload);
    memset(payload, 0xa5, size);
    KeyedSeq_type.encode(&shape, BORA_XCDR1, payload, size, hash);

    KeyedSeq_draft draft;
    cr_assert_eq(KeyedSeq_view_open(&draft.view, payload, size), 0);
    cr_expect(KeyedSeq_set_keyval(&draft, 2));
    bora_room room = KeyedSeq_edit_baggage(&draft);
    memset(room.data, 'x', room.length);
    KeyedSeq same = {1, 2, {._length = 5, ._buffer = (uint8_t *)"xxxxx"}};
    bora_expect_encoding(&KeyedSeq_type, &same, BORA_XCDR1, (const char *)payload, size);
}
