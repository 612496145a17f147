/* Key hashes and key-only payloads in the forms that Cyclone 0.10 does not produce. */
#include "tests/types/support/bytes.h"

#include "corpus.h"
#include "extras.h"

static void expect_hash(const bora_type *type, const void *sample, const char *expected)
{
    struct bora_test_payload payload = bora_test_encode(type, sample, BORA_XCDR2);
    cr_expect_arr_eq(payload.key_hash, expected, BORA_KEY_HASH_SIZE, "%s", type->name);
    free(payload.bytes);
}

static void expect_key(const bora_type *type, const void *sample, const char *bytes, size_t size)
{
    uint8_t hash[BORA_KEY_HASH_SIZE];
    cr_assert_eq(type->check_key(bytes, size, hash), 0, "%s", type->name);
    expect_hash(type, sample, (const char *)hash);
    cr_expect_eq(type->check_key(bytes, size - 1, hash), -EBADMSG, "%s", type->name);
}

Test(keys, a_key_that_can_be_long_is_always_digested)
{
    /* printf '\0\0\0\5BLUE\0' | md5sum */
    expect_hash(&ShapeType_type, &(ShapeType){.color = "BLUE"},
                "\xca\xc2\x17\xc3\x18\x36\x3f\x8e\xf1\x16\x0e\xee\xde\xf9\xe8\x86");
    expect_hash(&corpus_ShortTextKey_type, &(corpus_ShortTextKey){.name = "BLUE"},
                "\0\0\0\5BLUE\0\0\0\0\0\0\0\0");
}

Test(keys, a_key_list_picks_members_of_a_member)
{
    expect_hash(&extras_Visit_type, &(extras_Visit){{1, 2}, 3}, "\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0\0");
    cr_expect_not(extras_Spot_type.keyed);
}

Test(keys, a_key_travels_as_its_type_without_the_other_members)
{
    ShapeType shape = {.color = "RED"};
    expect_key(&ShapeType_type, &shape, BORA_BYTES("\0\x9\0\0\x8\0\0\0\4\0\0\0RED\0"));
    expect_key(&ShapeType_type, &shape, BORA_BYTES(BORA_XCDR1_BE "\0\0\0\4RED\0"));
    expect_key(&corpus_OpenKey_type, &(corpus_OpenKey){.part.id = 5, .d = 2},
               BORA_BYTES("\0\x9\0\0\x10\0\0\0\4\0\0\0\5\0\0\0\0\0\0\0\0\0\0\x40"));
    expect_key(&corpus_ReorderedKey_type, &(corpus_ReorderedKey){.late = 7, .early = 8},
               BORA_BYTES("\0\xb\0\0\x10\0\0\0\x9\0\0\x90\7\0\0\0\1\0\0\xa0\x8\0\0\0"));
}

Test(keys, a_key_is_written_in_the_standard_form)
{
    uint8_t key[32];
    uint8_t hash[BORA_KEY_HASH_SIZE];
    corpus_ReorderedKey sample = {.late = 7, .v = 9, .early = 8};
    cr_assert_eq(corpus_ReorderedKey_type.encode_key(&sample, BORA_XCDR2, key, sizeof key, hash),
                 24);
    cr_expect_arr_eq(key, "\0\xb\0\0\x10\0\0\0\x9\0\0\x90\7\0\0\0\1\0\0\xa0\x8\0\0\0", 24);
    cr_expect_eq(corpus_ReorderedKey_type.encode_key(&sample, BORA_XCDR2, NULL, 23, hash), 24);
    cr_expect_eq(
        corpus_LongKey_type.encode_key(&(corpus_LongKey){.t = 3}, BORA_XCDR2, NULL, 0, hash), 0);
    cr_expect(KeyedSeq_type.max_key_size == 8 && !KeyedSeq_type.flatten_key);
    cr_expect(corpus_TextKey_type.max_key_size == 0 && ShapeType_type.flatten_key);
}

Test(keys, a_sample_must_have_its_whole_key)
{
    uint8_t hash[BORA_KEY_HASH_SIZE];
    cr_expect_eq(
        corpus_ReorderedKey_type.check(BORA_BYTES("\0\xb\0\0\x8\0\0\0\1\0\0\xa0\x8\0\0\0"), hash),
        -EBADMSG);
    cr_expect_eq(ShapeType_type.check(BORA_BYTES("\0\x9\0\0\0\0\0\0"), hash), -EBADMSG);
    cr_expect_eq(ShapeType_type.check(BORA_BYTES(BORA_XCDR1_LE "\4\0\0\0RED\0"), hash), 0);
    cr_expect_eq(ShapeType_type.check(BORA_BYTES(BORA_XCDR1_LE "\4\0\0\0R\0D\0"), hash), -EBADMSG);
}
