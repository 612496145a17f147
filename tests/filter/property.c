/* Filters agree with the oracle on seeded samples of every type: in both representations, as Bora
 * and as a big-endian Cyclone write them, whole and cut short. Usage: filter-property FILE... */
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "tests/filter/oracle.h"
#include "tests/types/support/cyclone_codec.h"
#include "tests/types/support/random.h"
#include "tests/types/support/require.h"

static unsigned verdicts[2];

static void require_same_values(const struct bora_value *a, const struct bora_value *b,
                                size_t count, const char *where)
{
    for (size_t i = 0; i < count; i++) {
        bool same = b[i].text        ? strcmp(a[i].text, b[i].text) == 0
                    : b[i].wide_text ? wcscmp(a[i].wide_text, b[i].wide_text) == 0
                                     : a[i].real == b[i].real &&
                                           (a[i].real != 0 || a[i].integer == b[i].integer);
        BORA_REQUIRE(same, where);
    }
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* A description loses nothing of the type that the files declare. */
static void require_same_type(const struct bora_model_type *a, const struct bora_model_type *b,
                              unsigned depth, const char *where)
{
#define SAME(field) BORA_REQUIRE(a->field == b->field, where)
#define SAME_TEXT(field) BORA_REQUIRE(same_text(a->field, b->field), where)
    BORA_REQUIRE(!a == !b, where);
    if (!a || depth == 0)
        return;
    SAME_TEXT(name);
    SAME_TEXT(wire_name);
    SAME(kind);
    SAME(extensibility);
    SAME(nested);
    SAME(traits);
    SAME(bound);
    SAME(width);
    SAME(default_literal);
    SAME(layout.size);
    SAME(layout.depth);
    SAME(layout.wire[0].from[1]);
    SAME(layout.wire[1].from[1]);
    SAME(dimension_count);
    SAME(literal_count);
    SAME(member_count);
    if (a->keyed)
        SAME(key_extent.from[0]);
    for (size_t i = 0; i < a->dimension_count; i++)
        SAME(dimensions[i]);
    for (size_t i = 0; i < a->literal_count; i++) {
        SAME_TEXT(literals[i].name);
        SAME(literals[i].value);
    }
    for (size_t i = 0; i < a->member_count; i++) {
        SAME_TEXT(members[i].name);
        SAME_TEXT(members[i].hashed_name);
        SAME(members[i].id);
        SAME(members[i].key);
        SAME(members[i].must_understand);
        SAME(members[i].offset);
        SAME(members[i].inherited);
        SAME(members[i].label_count);
        SAME(members[i].default_count);
        const struct bora_member *member = &a->members[i];
        require_same_values(member->labels, b->members[i].labels, member->label_count, where);
        require_same_values(member->defaults, b->members[i].defaults, member->default_count, where);
        require_same_type(member->type, b->members[i].type, depth - 1, where);
    }
    require_same_type(a->element, b->element, depth - 1, where);
    require_same_type(a->base, b->base, depth - 1, where);
}

static void check_description(const struct bora_test_type *type)
{
    struct bora_model *model = bora_model_create(BORA_MODEL_MAX_MEMORY);
    const struct bora_model_type *imported;
    BORA_REQUIRE(model && bora_model_import(model, type->bora->description, &imported) == 0,
                 type->bora->name);
    require_same_type(type->model, imported, 10, type->bora->name);
    bora_model_destroy(model);
}

static struct bora_test_payload encode(const struct bora_test_type *type, const void *sample,
                                       unsigned round)
{
    bool xcdr2 = type->bora->xcdr2_only || round % 2;
    if (!type->cyclone || round / 2 % 2 ||
        (!xcdr2 && dds_stream_minimum_xcdr_version(type->cyclone->m_ops) == 2))
        return bora_test_encode(type->bora, sample, xcdr2 ? BORA_XCDR2 : BORA_XCDR1);
    struct ddsi_sertype_default codec;
    bora_cyclone_codec_init(&codec, type->cyclone);
    dds_ostreamBE_t body;
    dds_ostream_init(&body.x, 64, 1 + xcdr2);
    BORA_REQUIRE(dds_stream_write_sampleBE(&body, sample, &codec), type->bora->name);
    struct bora_test_payload payload = bora_cyclone_wrap(&codec, &body.x, true);
    bora_cyclone_codec_fini(&codec);
    return payload;
}

/* With its outermost size to match, so that an older writer could have sent it. */
static void try_cut(const struct bora_test_type *type, struct bora_test_payload payload,
                    uint64_t *seed)
{
    size_t size = 1 + bora_test_below(seed, payload.size);
    uint8_t *cut = malloc(size);
    BORA_REQUIRE(cut, "memory");
    memcpy(cut, payload.bytes, size);
    if (size >= 8 && cut[1] >= 8) {
        uint32_t rest = cut[1] % 2 ? (uint32_t)size - 8 : __builtin_bswap32((uint32_t)size - 8);
        memcpy(cut + 4, &rest, sizeof rest);
        cut[3] = 0;
    }
    bora_test_filter(type, cut, size, bora_test_random(seed));
    free(cut);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    uint64_t seed = 1;
    for (const struct bora_test_type *type = catalog.types; type < catalog.types + catalog.count;
         type++) {
        check_description(type);
        for (unsigned round = 0; type->model->member_count && round < bora_test_rounds(100);
             round++) {
            void *sample = bora_test_sample(type, round, round);
            struct bora_test_payload payload = encode(type, sample, round);
            verdicts[bora_test_filter(type, payload.bytes, payload.size,
                                      bora_test_random(&seed))]++;
            try_cut(type, payload, &seed);
            free(payload.bytes);
            bora_test_free(type, sample);
        }
    }
    printf("%zu types: %u samples passed, %u did not\n", catalog.count, verdicts[1], verdicts[0]);
    BORA_REQUIRE(verdicts[0] < 2 * verdicts[1] && verdicts[1] < 2 * verdicts[0], "the mix");
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
