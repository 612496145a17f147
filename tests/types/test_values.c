/* Exact values and bytes, where no peer on this machine can say what they should be. */
#include "tests/types/support/bytes.h"

#include <bora/type_objects.h>
#include <wchar.h>

#include "corpus.h"
#include "extras.h"
#include "recursive.h"

Test(values, constants)
{
    cr_expect_eq(common_AXES, 3);
    cr_expect_eq(size_, 2);
    cr_expect_eq(extras_ALL, UINT32_MAX);
    cr_expect_eq(extras_LEAST + 1, -INT64_MAX);
    cr_expect_eq(extras_MOST, UINT64_MAX);
    cr_expect_eq(extras_SUM, 15);
    cr_expect_eq(extras_THIRD, 1 / 3.0);
    cr_expect_eq(extras_QUOTE, '\'');
    cr_expect_str_eq(extras_TEXT, "a\t\"b\"A?\?/*");
    cr_expect_eq(wcscmp(extras_WIDE, L"é世"), 0);
    cr_expect_eq(extras_FAVOURITE, common_BLUE);
    cr_expect_eq(extras_HIGH, 6);
    cr_expect_eq(corpus_STALLED, (uint64_t)1 << 40);
}

Test(values, descriptors)
{
    cr_expect_str_eq(demo_msg_SensorData_type.name, "demo::msg::SensorData");
    cr_expect_eq(demo_msg_SensorData_type.max_payload_size, 40);
    cr_expect_eq(corpus_ShortTextKey_type.max_payload_size, 24);
    cr_expect_eq(corpus_Tree_type.max_payload_size, 0);
    cr_expect_eq(corpus_Tree_type.information->wchar_size, 0);
    cr_expect_eq(extras_Wide_type.information->wchar_size, 2);
    cr_expect(ShapeType_type.representation == BORA_XCDR2 && !ShapeType_type.xcdr2_only);
    cr_expect(!corpus_Optionals_type.xcdr2_only && !corpus_Changeable_type.xcdr2_only);
    cr_expect_eq(corpus_Optionals_type.representation, BORA_XCDR2);
    /* It contains an optional member only through a type that is defined after it. */
    cr_expect_eq(extras_Sum_type.representation, BORA_XCDR2);
}

Test(values, wide_strings_are_utf16)
{
    extras_Wide wide = {.letter = L'é', .text = L"a😀", .brief = L"世"};
    static const char bytes[] = BORA_XCDR1_LE "\xe9\0\0\0"
                                              "\6\0\0\0a\0\x3d\xd8\x00\xde\0\0"
                                              "\2\0\0\0\x16\x4e\0\0"
                                              "\0\0\0\0";
    bora_expect_encoding(&extras_Wide_type, &wide, BORA_XCDR1, BORA_BYTES(bytes));
    extras_Wide read = {0};
    static const char swapped[] = BORA_XCDR1_BE "\0\xe9\0\0"
                                                "\0\0\0\6\0a\xd8\x3d\xde\x00\0\0"
                                                "\0\0\0\2\x4e\x16\0\0"
                                                "\0\0\0\0";
    cr_assert_eq(bora_test_read(&extras_Wide_type, BORA_BYTES(swapped), &read), 0);
    cr_expect(read.letter == L'é' && wcscmp(read.text, L"a😀") == 0);
    extras_Wide_free(&read);

    wcscpy(wide.brief, L"😀😀"); /* four code units */
    cr_expect_eq(extras_Wide_type.measure(&wide, BORA_XCDR1), 0);
}

Test(values, a_sample_that_is_no_value_is_not_measured)
{
    corpus_Primitives primitives = {.hue = (common_Color)3};
    cr_expect_eq(corpus_Primitives_type.measure(&primitives, BORA_XCDR1), 0);
    primitives.hue = common_BLUE;
    cr_expect_neq(corpus_Primitives_type.measure(&primitives, BORA_XCDR1), 0);
    memset(&primitives.b, 2, 1);
    cr_expect_eq(corpus_Primitives_type.measure(&primitives, BORA_XCDR1), 0);

    double six[6] = {0};
    corpus_Collections unterminated = {0};
    memset(&unterminated.brief, 'x', sizeof unterminated.brief);
    const corpus_Collections refused[] = {
        {.few = {._length = 6, ._buffer = six}},
        {.reals._length = 1},
        {.texts._length = 1},
        unterminated,
    };
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        cr_expect_eq(corpus_Collections_type.measure(&refused[i], BORA_XCDR1), 0, "%zu", i);
    cr_expect_neq(corpus_Collections_type.measure(&(corpus_Collections){0}, BORA_XCDR1), 0);
    cr_expect_eq(corpus_Optionals_type.measure(&(corpus_Optionals){0}, BORA_XCDR2), 0);
}

Test(values, a_payload_that_is_no_value_is_refused)
{
    static const struct {
        const bora_type *type;
        const char *bytes;
        size_t size;
        int result;
    } cases[] = {
        {&corpus_ByEnum_type, BORA_BYTES(BORA_XCDR1_LE "\2\0\0\0"), 0},
        {&corpus_ByEnum_type, BORA_BYTES(BORA_XCDR1_LE "\3\0\0\0"), -EBADMSG},
        {&corpus_ByEnum_type, BORA_BYTES("\0\3\0\0\2\0\0\0"), -EBADMSG},  /* a parameter list */
        {&corpus_ByEnum_type, BORA_BYTES("\0\x9\0\0\2\0\0\0"), -EBADMSG}, /* appendable */
        {&corpus_ByEnum_type, BORA_BYTES("\0\1\0\1\2\0\0\0"), -EBADMSG},  /* a byte is padding */
        {&corpus_ByEnum_type, BORA_BYTES("\0\1\0\3"), -EBADMSG},
        {&corpus_ByEnum_type, BORA_BYTES(BORA_XCDR1_LE "\0\0\0\0\2\0\0\0a\0"), 0},
        {&corpus_ByEnum_type, BORA_BYTES(BORA_XCDR1_LE "\0\0\0\0\2\0\0\0ab"), -EBADMSG},
        {&corpus_ByEnum_type, BORA_BYTES(BORA_XCDR1_LE "\0\0\0\0\0\0\0\0"), -EBADMSG},
        {&corpus_ShortTextKey_type, BORA_BYTES(BORA_XCDR1_LE "\x10\0\0\0fifteen letters\0vvvv"),
         -EBADMSG},
        {&extras_Link_type, BORA_BYTES("\0\7\0\0v\0"), 0},
        {&extras_Link_type, BORA_BYTES("\0\7\0\0v\2v\0"), -EBADMSG},
        {&extras_Link_type, BORA_BYTES(BORA_XCDR1_LE "v\0"), -EBADMSG},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct bora_test_type type = {.bora = cases[i].type};
        void *sample = bora_test_blank(&type);
        cr_expect_eq(bora_test_read(type.bora, cases[i].bytes, cases[i].size, sample),
                     cases[i].result, "case %zu", i);
        bora_test_free(&type, sample);
    }
}

Test(values, recursion_is_limited)
{
    extras_Link chain[BORA_CDR_MAX_DEPTH + 1] = {0};
    uint8_t payload[4 + 2 * (BORA_CDR_MAX_DEPTH + 1)] = {0, 7};
    for (size_t i = 0; i < BORA_CDR_MAX_DEPTH; i++) {
        chain[i].next = &chain[i + 1];
        payload[5 + 2 * i] = 1;
    }
    extras_Link read = {0};
    cr_expect_eq(bora_test_pass(&extras_Link_type, &chain[1], BORA_XCDR2, &extras_Link_type, &read),
                 0);
    cr_expect_eq(extras_Link_type.measure(chain, BORA_XCDR2), 0);
    cr_expect_eq(bora_test_read(&extras_Link_type, payload, sizeof payload, &read), -EBADMSG);
    extras_Link_free(&read);
}
