/* What must hold of every generated type, on seeded random values. Usage: round-trip FILE... */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tests/types/support/catalog.h"
#include "tests/types/support/require.h"
#include "tests/types/support/value.h"

#define CUTS 40 /* how many shorter payloads to try of each */

static char where[512];

/* A copy that starts `shift` bytes into its block and ends with it, for the sanitizers to watch. */
static uint8_t *shifted_copy(const uint8_t *bytes, size_t size, size_t shift)
{
    uint8_t *block = malloc(shift + size + (size == 0));
    BORA_REQUIRE(block, where);
    memcpy(block + shift, bytes, size);
    return block;
}

static void decodes_anywhere(const struct bora_test_type *type, struct bora_test_payload payload,
                             const void *sample, void *reused, size_t shift)
{
    uint8_t *block = shifted_copy(payload.bytes, payload.size, shift);
    uint8_t hash[BORA_KEY_HASH_SIZE] = {0};
    BORA_REQUIRE(type->bora->check(block + shift, payload.size, hash) == 0, where);
    BORA_REQUIRE(memcmp(hash, payload.key_hash, sizeof hash) == 0, where);

    /* A sample with nothing on the heap needs no zeroing, and its padding ends up zero. */
    if (!type->bora->release)
        memset(reused, 0xa5, type->bora->sample_size);
    BORA_REQUIRE(type->bora->decode(block + shift, payload.size, reused) == 0, where);
    BORA_REQUIRE_EQUAL(type, sample, reused, where);
    BORA_REQUIRE(type->bora->release || memcmp(sample, reused, type->bora->sample_size) == 0,
                 where);
    free(block);
}

/* Only XCDR1 lets an appendable type end early. */
static void refuses_cuts(const struct bora_test_type *type, struct bora_test_payload payload,
                         bool may_end_early, void *reused)
{
    size_t used = payload.size - (payload.bytes[3] & 3);
    for (size_t size = 0; size < used; size += used / CUTS + 1) {
        uint8_t *cut = shifted_copy(payload.bytes, size, 0);
        if (size > 3)
            cut[3] = 0;
        uint8_t hash[BORA_KEY_HASH_SIZE];
        int checked = type->bora->check(cut, size, hash);
        int decoded = type->bora->decode(cut, size, reused);
        BORA_REQUIRE(may_end_early ? checked < 0 || decoded == 0
                                   : checked == -EBADMSG && decoded == -EBADMSG,
                     where);
        free(cut);
    }
}

/* `reused` holds other values, which decoding the key must not leave behind. */
static void key_travels_alone(const struct bora_test_type *type, struct bora_test_payload payload,
                              const void *sample, bora_representation representation, void *reused)
{
    const bora_type *codec = type->bora;
    struct bora_test_payload key = bora_test_encode_key(codec, sample, representation);
    struct bora_test_payload extracted =
        bora_test_copy_key(codec->extract_key, payload.bytes, payload.size);
    BORA_REQUIRE(bora_test_same_bytes(key, extracted) && key.size % 4 == 0, where);
    BORA_REQUIRE(!codec->max_key_size || key.size <= codec->max_key_size, where);
    BORA_REQUIRE(codec->check_key(key.bytes, key.size, extracted.key_hash) == 0, where);
    BORA_REQUIRE(memcmp(key.key_hash, payload.key_hash, BORA_KEY_HASH_SIZE) == 0, where);
    BORA_REQUIRE(memcmp(key.key_hash, extracted.key_hash, BORA_KEY_HASH_SIZE) == 0, where);

    void *fresh = bora_test_blank(type);
    BORA_REQUIRE(codec->decode_key(key.bytes, key.size, fresh) == 0, where);
    BORA_REQUIRE(codec->decode_key(key.bytes, key.size, reused) == 0, where);
    BORA_REQUIRE_EQUAL(type, fresh, reused, where);
    struct bora_test_payload again = bora_test_encode_key(codec, fresh, representation);
    BORA_REQUIRE(bora_test_same_bytes(key, again), where);
    free(again.bytes);
    bora_test_free(type, fresh);
    free(extracted.bytes);
    free(key.bytes);
}

static void try_value(const struct bora_test_type *type, bora_representation representation,
                      unsigned round, void *reused)
{
    void *sample = bora_test_sample(type, round, round);
    struct bora_test_payload payload = bora_test_encode(type->bora, sample, representation);
    BORA_REQUIRE(payload.bytes && payload.size % 4 == 0, where);
    BORA_REQUIRE(!type->bora->max_payload_size || payload.size <= type->bora->max_payload_size,
                 where);
    decodes_anywhere(type, payload, sample, reused, round % 8);
    if (type->bora->keyed)
        key_travels_alone(type, payload, sample, representation, reused);
    refuses_cuts(type, payload,
                 representation == BORA_XCDR1 && type->model->extensibility == BORA_APPENDABLE,
                 reused);

    /* The hash follows the key alone, whatever the other members and the representation. */
    void *sibling = bora_test_sample(type, round, ~round);
    struct bora_test_payload other = bora_test_encode(type->bora, sibling, BORA_XCDR2);
    BORA_REQUIRE(memcmp(payload.key_hash, other.key_hash, sizeof other.key_hash) == 0, where);
    free(other.bytes);
    bora_test_free(type, sibling);
    free(payload.bytes);
    bora_test_free(type, sample);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    for (const struct bora_test_type *type = catalog.types; type < catalog.types + catalog.count;
         type++) {
        BORA_REQUIRE(strcmp(type->bora->name, type->model->wire_name) == 0, type->model->name);
        void *reused = bora_test_blank(type);
        for (unsigned round = 0; round < bora_test_rounds(40); round++) {
            bool xcdr2 = type->bora->xcdr2_only || round / 8 % 2;
            snprintf(where, sizeof where, "%s, XCDR%d, round %u", type->bora->name, 1 + xcdr2,
                     round);
            try_value(type, xcdr2 ? BORA_XCDR2 : BORA_XCDR1, round, reused);
        }
        bora_test_free(type, reused);
    }
    printf("%zu types\n", catalog.count);
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
