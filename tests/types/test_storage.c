/* What decoding allocates, and what it reuses. */
#include "tests/types/support/bytes.h"

#include "corpus.h"
#include "recursive.h"

#define PASS(type, from, to) bora_test_pass(&type##_type, from, BORA_XCDR1, &type##_type, to)

Test(storage, a_sample_keeps_its_memory_through_smaller_values)
{
    char *texts[] = {"a text that is longer than the least that malloc() gives", "second"};
    double reals[100] = {0};
    corpus_Collections large = {
        .reals = {._length = 100, ._buffer = reals},
        .text = texts[0],
        .texts = {._length = 2, ._buffer = texts},
    };
    corpus_Collections read = {0};
    cr_assert_eq(PASS(corpus_Collections, &large, &read), 0);
    corpus_Collections first = read;
    const char *first_text = read.texts._buffer[0];

    cr_assert_eq(PASS(corpus_Collections, &(corpus_Collections){0}, &read), 0);
    cr_expect(read.texts._length == 0 && read.texts._maximum == 2 && read.text == first.text);
    cr_expect_str_eq(read.text, "");
    cr_assert_eq(PASS(corpus_Collections, &large, &read), 0);
    cr_expect(read.reals._buffer == first.reals._buffer && read.text == first.text);
    cr_expect(read.texts._buffer == first.texts._buffer && read.texts._buffer[0] == first_text);
    corpus_Collections_free(&read);
    cr_expect(!read.text && !read.texts._buffer && read.reals._maximum == 0);
}

Test(storage, the_callers_buffer_is_used_while_values_fit)
{
    uint8_t mine[4] = {0};
    KeyedSeq read = {.baggage = {._maximum = sizeof mine, ._buffer = mine}};
    KeyedSeq sent = {.baggage = {._length = 4, ._buffer = (uint8_t *)"12345"}};
    cr_assert_eq(PASS(KeyedSeq, &sent, &read), 0);
    cr_expect_arr_eq(mine, "1234", 4);
    KeyedSeq_free(&read);
    cr_expect(read.baggage._buffer == mine && !read.baggage._release);

    sent.baggage._length = 5;
    cr_assert_eq(PASS(KeyedSeq, &sent, &read), 0);
    cr_expect(read.baggage._buffer != mine && read.baggage._release);
    cr_expect_arr_eq(read.baggage._buffer, "12345", 5);
    KeyedSeq_free(&read);
}

Test(storage, a_length_needs_the_bytes_to_back_it)
{
    KeyedSeq read = {0};
    static const char boast[] = BORA_XCDR1_LE "\0\0\0\0\0\0\0\0\xff\xff\xff\x7f....";
    cr_expect_eq(bora_test_read(&KeyedSeq_type, BORA_BYTES(boast), &read), -EBADMSG);
    cr_expect_null(read.baggage._buffer);
}

Test(storage, nested_lengths_cannot_claim_the_same_bytes)
{
    /* Each level says that all the rest of the payload is its children. */
    enum {
        NODES = 64
    };
    uint32_t payload[1 + 2 * NODES] = {0x100};
    for (uint32_t i = 0; i < NODES; i++)
        payload[2 + 2 * i] = NODES - 1 - i;
    corpus_Tree tree = {0};
    cr_expect_eq(bora_test_read(&corpus_Tree_type, payload, sizeof payload, &tree), -EBADMSG);
    size_t allocated = 0;
    for (const corpus_Tree *node = &tree; node; node = node->children._buffer)
        allocated += node->children._maximum;
    cr_expect_leq(allocated, NODES);
    corpus_Tree_free(&tree);
}
