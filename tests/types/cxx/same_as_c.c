/* The C++ class of each type reads and writes what its C struct does, on seeded random values and
 * on damaged payloads. Usage: same-as-c FILE... */
#include <bora/type_objects.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tests/types/cxx/registry.h"
#include "tests/types/support/catalog.h"
#include "tests/types/support/random.h"
#include "tests/types/support/require.h"

#define DAMAGED_COPIES 30
#define DEEPEST_MAP 8

/* One type in both languages, with a sample of each that is decoded into again and again. */
struct subject {
    const struct bora_test_type *c;
    const struct bora_test_class *cxx;
    void *c_sample;
    void *cxx_sample;
    bool has_map; /* which C++ sorts, and C does not */
    bora_representation representation;
};

static char where[512];
static size_t refused, accepted; /* damaged payloads */

static bool has_map(const struct bora_model_type *type, unsigned depth)
{
    bool found = type->is_map_entry;
    if (depth == DEEPEST_MAP)
        return found;
    for (size_t i = 0; i < type->member_count; i++)
        found = found || has_map(type->members[i].type, depth + 1);
    return found || (type->element && has_map(type->element, depth + 1));
}

static void require_same(struct bora_test_payload a, struct bora_test_payload b)
{
    BORA_REQUIRE(bora_test_same_bytes(a, b), where);
    BORA_REQUIRE(memcmp(a.key_hash, b.key_hash, sizeof a.key_hash) == 0, where);
    free(a.bytes);
    free(b.bytes);
}

static struct bora_test_payload encode_c(const struct subject *subject)
{
    return bora_test_encode(subject->c->bora, subject->c_sample, subject->representation);
}

static struct bora_test_payload encode_cxx(const struct subject *subject)
{
    struct bora_test_payload payload =
        bora_test_encode(subject->cxx->type, subject->cxx_sample, subject->representation);
    BORA_REQUIRE(payload.bytes, where);
    return payload;
}

static int decode_both(const struct subject *subject, struct bora_test_payload payload)
{
    int result = subject->c->bora->decode(payload.bytes, payload.size, subject->c_sample);
    BORA_REQUIRE(subject->cxx->type->decode(payload.bytes, payload.size, subject->cxx_sample) ==
                     result,
                 where);
    return result;
}

static void require_same_descriptor(const bora_type *c, const bora_type *cxx)
{
    BORA_REQUIRE(c->keyed == cxx->keyed && c->representation == cxx->representation &&
                     c->xcdr2_only == cxx->xcdr2_only && !c->flatten_key == !cxx->flatten_key,
                 c->name);
    BORA_REQUIRE(c->max_payload_size == cxx->max_payload_size, c->name);
    const bora_type_information *ours = c->information, *theirs = cxx->information;
    for (size_t i = 0; i < sizeof ours->objects / sizeof *ours->objects; i++) {
        const bora_type_id *a = &ours->library->objects[ours->objects[i]].id;
        const bora_type_id *b = &theirs->library->objects[theirs->objects[i]].id;
        BORA_REQUIRE(memcmp(a->hash, b->hash, sizeof a->hash) == 0, c->name);
    }
    const bora_description *a = c->description, *b = cxx->description;
    for (; a->kind != BORA_ROW_END; a++, b++)
        BORA_REQUIRE(a->kind == b->kind && a->flags == b->flags && a->link == b->link &&
                         a->number == b->number,
                     c->name);
}

static void keys_agree(const struct subject *subject)
{
    const bora_type *c = subject->c->bora, *cxx = subject->cxx->type;
    struct bora_test_payload key =
        bora_test_encode_key(c, subject->c_sample, subject->representation);
    BORA_REQUIRE(c->decode_key(key.bytes, key.size, subject->c_sample) == 0, where);
    require_same(bora_test_encode_key(c, subject->c_sample, subject->representation),
                 bora_test_encode_key(cxx, subject->cxx_sample, subject->representation));
    BORA_REQUIRE(cxx->decode_key(key.bytes, key.size, subject->cxx_sample) == 0, where);
    require_same(encode_c(subject), encode_cxx(subject));
    free(key.bytes);
}

/* Each allocation in turn fails, and leaves a sample that can still be used. */
static void survives_lack_of_memory(const struct subject *subject, struct bora_test_payload payload)
{
    const bora_type *cxx = subject->cxx->type;
    int result = -ENOMEM;
    for (size_t failing = 1; result == -ENOMEM; failing++) {
        void *sample = subject->cxx->create();
        bora_test_failing_new = bora_test_new_count + failing;
        result = cxx->decode(payload.bytes, payload.size, sample);
        BORA_REQUIRE(result == (bora_test_new_count < bora_test_failing_new ? 0 : -ENOMEM), where);
        bora_test_failing_new = 0;
        free(bora_test_encode(cxx, sample, subject->representation).bytes);
        subject->cxx->destroy(sample);
    }
}

static void try_damaged(const struct subject *subject, struct bora_test_payload whole,
                        uint64_t *seed)
{
    struct bora_test_payload payload = {.size = whole.size};
    if (bora_test_below(seed, 4) == 0)
        payload.size = 1 + bora_test_below(seed, whole.size);
    payload.bytes = malloc(payload.size);
    BORA_REQUIRE(payload.bytes, where);
    memcpy(payload.bytes, whole.bytes, payload.size);
    if (payload.size > 1 && bora_test_below(seed, 4) == 0)
        payload.bytes[1] ^= 1; /* the other byte order */
    else
        payload.bytes[bora_test_below(seed, payload.size)] ^= 1 << bora_test_below(seed, 8);

    uint8_t hash[BORA_KEY_HASH_SIZE] = {0};
    int checked = subject->c->bora->check(payload.bytes, payload.size, payload.key_hash);
    BORA_REQUIRE(subject->cxx->type->check(payload.bytes, payload.size, hash) == checked, where);
    BORA_REQUIRE(memcmp(hash, payload.key_hash, sizeof hash) == 0, where);
    bool is_valid = decode_both(subject, payload) == 0 && checked == 0;
    ++*(is_valid ? &accepted : &refused);
    free(payload.bytes);
    if (!is_valid || subject->has_map)
        return;

    /* C ends a string at a NUL, and C++ does not, so C has the last word on both. */
    struct bora_test_payload expected = encode_c(subject), passed = encode_cxx(subject);
    BORA_REQUIRE(subject->c->bora->decode(passed.bytes, passed.size, subject->c_sample) == 0,
                 where);
    require_same(expected, encode_c(subject));
    free(passed.bytes);
}

static void try_value(const struct subject *subject, unsigned round)
{
    void *sample = bora_test_sample(subject->c, round, round);
    struct bora_test_payload payload =
        bora_test_encode(subject->c->bora, sample, subject->representation);
    bora_test_free(subject->c, sample);
    BORA_REQUIRE(decode_both(subject, payload) == 0, where);
    if (subject->has_map) {
        free(payload.bytes);
        payload = encode_cxx(subject);
        BORA_REQUIRE(decode_both(subject, payload) == 0, where);
    }
    require_same(encode_c(subject), encode_cxx(subject));

    size_t before = bora_test_new_count;
    BORA_REQUIRE(decode_both(subject, payload) == 0 && bora_test_new_count == before, where);

    if (subject->c->bora->keyed)
        keys_agree(subject);
    if (round < 2)
        survives_lack_of_memory(subject, payload);
    uint64_t seed = round;
    for (int i = 0; i < DAMAGED_COPIES; i++)
        try_damaged(subject, payload, &seed);
    free(payload.bytes);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    for (const struct bora_test_type *type = catalog.types; type < catalog.types + catalog.count;
         type++) {
        const struct bora_test_class *cxx = bora_test_find_class(type->bora->name);
        BORA_REQUIRE(cxx, type->bora->name);
        require_same_descriptor(type->bora, cxx->type);
        struct subject subject = {type, cxx, bora_test_blank(type), cxx->create(),
                                  has_map(type->model, 0)};
        for (unsigned round = 0; round < bora_test_rounds(20); round++) {
            bool xcdr2 = type->bora->xcdr2_only || round % 2;
            snprintf(where, sizeof where, "%s, XCDR%d, round %u", type->bora->name, 1 + xcdr2,
                     round);
            subject.representation = xcdr2 ? BORA_XCDR2 : BORA_XCDR1;
            try_value(&subject, round);
        }
        cxx->destroy(subject.cxx_sample);
        bora_test_free(type, subject.c_sample);
    }
    BORA_REQUIRE(refused && accepted, "damaged payloads");
    printf("%zu types; of damaged payloads, %zu refused and %zu accepted\n", catalog.count, refused,
           accepted);
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
