/* Exchanges seeded random values of every type with Cyclone over RTPS: both ways, in each
 * representation that Cyclone has for the type, with instances and disposes.
 * Usage: cyclone-wire [--key-hashes] FILE... */
#include <stdio.h>
#include <string.h>

#include "tests/types/support/catalog.h"
#include "tests/types/support/cyclone_codec.h"
#include "tests/types/support/cyclone_peer.h"
#include "tests/types/support/require.h"
#include "tests/types/support/value.h"

#define SAMPLES 12
#define KEYS 4
#define FIRST_TIME BORA_SECONDS(1700000000) /* a sample's timestamp gives its number */

struct exchange {
    const struct bora_test_type *type;
    bora_representation representation;
    bora_writer *writer;
    bora_reader *reader;
    dds_entity_t their_writer;
    dds_entity_t their_reader;
    void *samples[SAMPLES];
    uint8_t hashes[SAMPLES][BORA_KEY_HASH_SIZE];
    char where[300];
};

static void open_exchange(struct exchange *e, struct bora_test_node node, dds_entity_t cyclone,
                          size_t number)
{
    char out[32];
    char in[32];
    snprintf(out, sizeof out, "out%zu", number);
    snprintf(in, sizeof in, "in%zu", number);
    snprintf(e->where, sizeof e->where, "%s, XCDR%d", e->type->bora->name, e->representation);
    bora_qos chosen = bora_test_qos(e->representation);
    bora_qos usual = bora_test_qos(BORA_REPRESENTATION_DEFAULT);
    e->writer = bora_test_writer(node, out, e->type->bora, chosen);
    e->reader = bora_test_reader(node, in, e->type->bora, usual);
    e->their_writer = bora_cyclone_writer(cyclone, in, e->type->cyclone, chosen);
    e->their_reader = bora_cyclone_reader(cyclone, out, e->type->cyclone, usual);
}

static void make_samples(struct exchange *e, unsigned round)
{
    for (unsigned i = 0; i < SAMPLES; i++) {
        e->samples[i] = bora_test_sample(e->type, round * KEYS + i % KEYS, round * SAMPLES + i);
        struct bora_test_payload payload =
            bora_test_encode(e->type->bora, e->samples[i], e->representation);
        memcpy(e->hashes[i], payload.key_hash, BORA_KEY_HASH_SIZE);
        free(payload.bytes);
    }
}

static bool same_instance(const struct exchange *e, unsigned i, unsigned j)
{
    return memcmp(e->hashes[i], e->hashes[j], BORA_KEY_HASH_SIZE) == 0;
}

static unsigned number_of(const struct exchange *e, int64_t timestamp)
{
    BORA_REQUIRE(timestamp >= FIRST_TIME && timestamp < FIRST_TIME + SAMPLES, e->where);
    return (unsigned)(timestamp - FIRST_TIME);
}

static void to_cyclone(const struct exchange *e)
{
    for (unsigned i = 0; i < SAMPLES; i++)
        BORA_REQUIRE(bora_write_at(e->writer, e->samples[i], FIRST_TIME + i) == 0, e->where);
    dds_instance_handle_t instances[SAMPLES] = {0};
    for (unsigned taken = 0; taken < SAMPLES; taken++) {
        void *received = bora_test_blank(e->type);
        dds_sample_info_t info = bora_cyclone_take(e->their_reader, received);
        unsigned i = number_of(e, info.source_timestamp);
        BORA_REQUIRE(info.valid_data && !instances[i], e->where);
        BORA_REQUIRE_EQUAL(e->type, e->samples[i], received, e->where);
        instances[i] = info.instance_handle;
        bora_test_free(e->type, received);
    }
    for (unsigned i = 0; i < SAMPLES; i++) {
        for (unsigned j = 0; j < i; j++)
            BORA_REQUIRE((instances[i] == instances[j]) == same_instance(e, i, j), e->where);
    }
}

/* Takes `count` samples of one kind, each of the instance that its number says. */
static void take_from_cyclone(const struct exchange *e, unsigned count, bora_sample_kind kind)
{
    void *received = bora_test_blank(e->type);
    bool seen[SAMPLES] = {false};
    while (count--) {
        bora_sample_info info = bora_test_take(e->reader, received);
        unsigned i = number_of(e, info.source_time);
        BORA_REQUIRE(info.kind == kind && !seen[i], e->where);
        BORA_REQUIRE(memcmp(info.key_hash, e->hashes[i], BORA_KEY_HASH_SIZE) == 0, e->where);
        if (kind == BORA_SAMPLE_DATA)
            BORA_REQUIRE_EQUAL(e->type, e->samples[i], received, e->where);
        seen[i] = true;
    }
    bora_test_free(e->type, received);
}

static void from_cyclone(const struct exchange *e)
{
    for (unsigned i = 0; i < SAMPLES; i++)
        BORA_REQUIRE(dds_write_ts(e->their_writer, e->samples[i], FIRST_TIME + i) == 0, e->where);
    take_from_cyclone(e, SAMPLES, BORA_SAMPLE_DATA);
    for (unsigned i = 0; e->type->bora->keyed && i < KEYS; i++) {
        BORA_REQUIRE(dds_dispose_ts(e->their_writer, e->samples[i], FIRST_TIME + i) == 0, e->where);
        take_from_cyclone(e, 1, BORA_SAMPLE_DISPOSED);
    }
}

static void run_exchange(struct exchange *e)
{
    bora_cyclone_meet_writer(e->their_reader, e->writer);
    bora_cyclone_meet_reader(e->their_writer, e->reader);
    for (unsigned round = 0; round < bora_test_rounds(1); round++) {
        make_samples(e, round);
        to_cyclone(e);
        from_cyclone(e);
        for (unsigned i = 0; i < SAMPLES; i++)
            bora_test_free(e->type, e->samples[i]);
    }
}

static bool has_delimited_key(const struct bora_model_type *type)
{
    type = bora_resolve(type);
    bool found = type->kind == BORA_KIND_ARRAY && bora_is_delimited(type);
    for (size_t i = 0; i < type->key_count; i++)
        found |= has_delimited_key(type->members[type->key_order[i]].type);
    return found;
}

/* Cyclone 0.10 departs from the standard twice here. It gives appendable types no XCDR1 form. And
 * in XCDR1, its own included, it looks in the wrong place for a key that is an array of enums or
 * bitmasks. */
static unsigned oldest_version(const struct bora_test_type *type)
{
    if (type->model->keyed && has_delimited_key(type->model))
        return 2;
    return dds_stream_minimum_xcdr_version(type->cyclone->m_ops);
}

int main(int argc, char **argv)
{
    bool key_hashes = argc > 1 && strcmp(argv[1], "--key-hashes") == 0;
    struct bora_test_catalog catalog = bora_test_catalog_load(argv + 1 + key_hashes);
    struct bora_test_node node = bora_test_node_open();
    dds_entity_t cyclone = bora_cyclone_join(key_hashes);

    /* All are discovered at once, which takes no longer than one. */
    struct exchange *exchanges = calloc(2 * catalog.count, sizeof *exchanges);
    BORA_REQUIRE(exchanges, "memory");
    size_t count = 0;
    for (const struct bora_test_type *type = catalog.types; type < catalog.types + catalog.count;
         type++) {
        BORA_REQUIRE(type->cyclone, type->bora->name);
        if (key_hashes && !type->bora->keyed)
            continue;
        for (unsigned version = oldest_version(type); version <= 2; version++, count++) {
            exchanges[count].type = type;
            exchanges[count].representation = version == 1 ? BORA_XCDR1 : BORA_XCDR2;
            open_exchange(&exchanges[count], node, cyclone, count);
        }
    }
    for (size_t i = 0; i < count; i++)
        run_exchange(&exchanges[i]);
    printf("%zu pairs of type and representation\n", count);

    bora_cyclone_leave();
    bora_test_node_close(node);
    free(exchanges);
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
