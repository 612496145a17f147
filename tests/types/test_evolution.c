/* A writer and a reader with different versions of one type. */
#include "tests/types/support/bytes.h"

#include "extras.h"

static const bora_representation both[] = {BORA_XCDR1, BORA_XCDR2};

Test(evolution, a_final_sample_that_is_too_short_is_refused)
{
    for (size_t i = 0; i < 2; i++) {
        before_Final older = {1, 2};
        after_Final newer = {3, 4, 5};
        /* The new member would lie in the padding at the end. */
        cr_expect_eq(bora_test_pass(&before_Final_type, &older, both[i], &after_Final_type, &newer),
                     -EBADMSG);
    }
}

Test(evolution, appended_members_default_or_are_skipped)
{
    for (size_t i = 0; i < 2; i++) {
        int32_t one = 1;
        after_Open full = {1, 2, 3, "text", "ab", extras_LOW, {1, 1, &one, false}, {4, 5}, &one};
        after_Open newer = {0};
        cr_assert_eq(bora_test_pass(&after_Open_type, &full, both[i], &after_Open_type, &newer), 0);
        before_Open older = {8, 9};
        cr_assert_eq(bora_test_pass(&before_Open_type, &older, both[i], &after_Open_type, &newer),
                     0);
        cr_expect(newer.id == 8 && newer.status == 9 && newer.number == 7);
        cr_expect_str_eq(newer.text, "none");
        cr_expect(!*newer.brief && newer.level == extras_MIDDLE && newer.list._length == 0);
        cr_expect(newer.stamp.sec == 0 && newer.stamp.nanosec == 0 && !newer.maybe);
        after_Open_free(&newer);

        after_OpenPlain plain = {0};
        cr_assert_eq(
            bora_test_pass(&before_Open_type, &older, both[i], &after_OpenPlain_type, &plain), 0);
        cr_expect(plain.id == 8 && plain.status == 9 && plain.real == 2.5);
        plain = (after_OpenPlain){5, 6, 7};
        cr_assert_eq(
            bora_test_pass(&after_OpenPlain_type, &plain, both[i], &before_Open_type, &older), 0);
        cr_expect(older.id == 5 && older.status == 6);
    }
}

Test(evolution, padding_that_the_header_does_not_count_is_no_member)
{
    after_OpenPlain plain;
    cr_assert_eq(
        bora_test_read(&after_OpenPlain_type, BORA_BYTES(BORA_XCDR1_LE "\1\0\0\0\2pad"), &plain),
        0);
    cr_expect_eq(plain.real, 2.5);
}

Test(evolution, nested_types_grow_too)
{
    before_Part parts[] = {{2}, {3}};
    before_Whole older = {{1}, {2, 2, parts, false}, 4};
    after_Whole newer = {0};
    cr_assert_eq(bora_test_pass(&before_Whole_type, &older, BORA_XCDR2, &after_Whole_type, &newer),
                 0);
    cr_expect(newer.first.a == 1 && newer.first.b && newer.last == 4);
    cr_expect(newer.rest._length == 2 && newer.rest._buffer[1].a == 3 && newer.rest._buffer[1].b);

    newer.rest._buffer[1].a = 9;
    newer.last = 8;
    cr_assert_eq(bora_test_pass(&after_Whole_type, &newer, BORA_XCDR2, &before_Whole_type, &older),
                 0);
    cr_expect(parts[1].a == 9 && older.last == 8);
    after_Whole_free(&newer);
}

Test(evolution, mutable_members_go_by_id)
{
    after_Loose newer = {0};
    for (size_t i = 0; i < 2; i++) {
        before_Loose older = {1, "gone", 0x30003};
        cr_assert_eq(bora_test_pass(&before_Loose_type, &older, both[i], &after_Loose_type, &newer),
                     0);
        cr_expect(newer.added == 4 && newer.kept == 1);

        after_Retyped retyped;
        cr_expect_eq(
            bora_test_pass(&before_Loose_type, &older, both[i], &after_Retyped_type, &retyped),
            -EBADMSG);
        cr_expect_eq(bora_test_pass(&after_Strict_type, &(after_Strict){1, 2}, both[i],
                                    &after_Loose_type, &newer),
                     -EBADMSG);
    }
    static const char twice[] = "\0\xb\0\0\x10\0\0\0\1\0\0\x20\1\0\0\0\1\0\0\x20\2\0\0\0";
    cr_expect_eq(bora_test_read(&after_Loose_type, BORA_BYTES(twice), &newer), -EBADMSG);
}
