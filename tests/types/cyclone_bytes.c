/* Compares Bora's bytes, values and key hashes with those of Cyclone's serialiser, in one process
 * and on seeded random values. Usage: cyclone-bytes FILE... */
#include <md5.h>
#include <stdio.h>
#include <string.h>

#include "tests/types/support/catalog.h"
#include "tests/types/support/cyclone_codec.h"
#include "tests/types/support/require.h"
#include "tests/types/support/value.h"

struct trial {
    const struct bora_test_type *type;
    struct ddsi_sertype_default codec;
    uint32_t version;
    const void *sample;
    struct bora_test_payload ours;
    struct bora_test_payload key;
    char where[512];
};

/* Whether a mutable struct that has no keys of its own serves as a key. */
static bool has_mutable_key(const struct bora_model_type *type)
{
    bool found = type->extensibility == BORA_MUTABLE && type->key_count && !type->keyed;
    for (size_t i = 0; !type->layout.refers_forward && i < type->member_count; i++)
        found |= has_mutable_key(type->members[i].type);
    return found || (type->element && has_mutable_key(type->element));
}

/* Cyclone marks the members of such a struct as must-understand, though their type does not. */
static void bytes_agree(const struct trial *trial, struct bora_test_payload theirs)
{
    uint8_t flag = has_mutable_key(trial->type->model) ? 0x80 : 0;
    BORA_REQUIRE(theirs.size == trial->ours.size, trial->where);
    for (size_t i = 0; i < theirs.size; i++) {
        uint8_t ours = trial->ours.bytes[i];
        BORA_REQUIRE(theirs.bytes[i] == ours || (i % 4 == 3 && theirs.bytes[i] == (ours | flag)),
                     trial->where);
    }
}

static void bora_reads_cyclone(const struct trial *trial, bool big_endian)
{
    const struct bora_test_type *type = trial->type;
    dds_ostreamBE_t body;
    dds_ostream_init(&body.x, 64, trial->version);
    BORA_REQUIRE(big_endian ? dds_stream_write_sampleBE(&body, trial->sample, &trial->codec)
                            : dds_stream_write_sample(&body.x, trial->sample, &trial->codec),
                 trial->where);
    struct bora_test_payload theirs = bora_cyclone_wrap(&trial->codec, &body.x, big_endian);
    if (!big_endian)
        bytes_agree(trial, theirs);

    void *decoded = bora_test_blank(type);
    BORA_REQUIRE(type->bora->check(theirs.bytes, theirs.size, theirs.key_hash) == 0, trial->where);
    BORA_REQUIRE(memcmp(theirs.key_hash, trial->ours.key_hash, BORA_KEY_HASH_SIZE) == 0,
                 trial->where);
    BORA_REQUIRE(type->bora->decode(theirs.bytes, theirs.size, decoded) == 0, trial->where);
    BORA_REQUIRE_EQUAL(type, trial->sample, decoded, trial->where);
    if (type->bora->keyed) {
        struct bora_test_payload key =
            bora_test_copy_key(type->bora->extract_key, theirs.bytes, theirs.size);
        BORA_REQUIRE(bora_test_same_bytes(key, trial->key), trial->where);
        free(key.bytes);
    }
    bora_test_free(type, decoded);
    free(theirs.bytes);
}

static void cyclone_reads_bora(const struct trial *trial)
{
    void *decoded = bora_test_blank(trial->type);
    uint32_t size = (uint32_t)trial->ours.size - 4 - trial->ours.bytes[3];
    uint8_t *aligned = malloc(size);
    BORA_REQUIRE(aligned, trial->where);
    memcpy(aligned, trial->ours.bytes + 4, size);
    BORA_REQUIRE(bora_cyclone_decode(&trial->codec, trial->version, aligned, size, decoded),
                 trial->where);
    BORA_REQUIRE_EQUAL(trial->type, trial->sample, decoded, trial->where);
    free(aligned);
    bora_test_free(trial->type, decoded);
}

/* The standard's hash, from Cyclone's serialised key and idlc's verdict on its largest size.
 * Cyclone 0.10's own hash departs from the standard twice: for an XCDR1 writer it is made of XCDR1,
 * and it is an MD5 only if the key in hand is long, not whenever a key can be. */
static void hashes_agree(const struct trial *trial)
{
    dds_ostreamBE_t key;
    dds_ostreamBE_init(&key, 64, 2);
    dds_stream_write_keyBE(&key, trial->sample, &trial->codec);
    uint8_t expected[BORA_KEY_HASH_SIZE] = {0};
    if (trial->type->cyclone->m_flagset & DDS_TOPIC_FIXED_KEY_XCDR2) {
        BORA_REQUIRE(key.x.m_index <= sizeof expected, trial->where);
        memcpy(expected, key.x.m_buffer, key.x.m_index);
    } else {
        MD5_CTX md5;
        MD5Init(&md5);
        MD5Update(&md5, key.x.m_buffer, key.x.m_index);
        MD5Final(expected, &md5);
    }
    BORA_REQUIRE(memcmp(expected, trial->ours.key_hash, sizeof expected) == 0, trial->where);
    dds_ostreamBE_fini(&key);
}

/* Cyclone 0.10 departs from the standard: its keys are flat. */
static void keys_agree(const struct trial *trial, bool big_endian)
{
    dds_ostreamBE_t body;
    dds_ostream_init(&body.x, 64, trial->version);
    if (big_endian)
        dds_stream_write_keyBE(&body, trial->sample, &trial->codec);
    else
        dds_stream_write_key(&body.x, trial->sample, &trial->codec);
    struct bora_test_payload key = bora_cyclone_wrap(&trial->codec, &body.x, big_endian);
    BORA_REQUIRE(trial->type->bora->check_key(key.bytes, key.size, key.key_hash) == 0,
                 trial->where);
    BORA_REQUIRE(memcmp(key.key_hash, trial->ours.key_hash, BORA_KEY_HASH_SIZE) == 0, trial->where);

    const bora_type *type = trial->type->bora;
    void *decoded = bora_test_blank(trial->type);
    BORA_REQUIRE(type->decode_key(key.bytes, key.size, decoded) == 0, trial->where);
    struct bora_test_payload ours =
        bora_test_encode_key(type, decoded, trial->version == 1 ? BORA_XCDR1 : BORA_XCDR2);
    BORA_REQUIRE(bora_test_same_bytes(ours, trial->key), trial->where);
    if (type->flatten_key) {
        free(ours.bytes);
        ours = bora_test_copy_key(type->flatten_key, trial->key.bytes, trial->key.size);
    }
    BORA_REQUIRE(big_endian || bora_test_same_bytes(ours, key), trial->where);
    free(ours.bytes);
    bora_test_free(trial->type, decoded);
    free(key.bytes);
}

static void try_value(struct trial *trial, unsigned round)
{
    const struct bora_test_type *type = trial->type;
    snprintf(trial->where, sizeof trial->where, "%s, XCDR%u, round %u", type->bora->name,
             trial->version, round);
    void *sample = bora_test_sample(type, round, round);
    trial->sample = sample;
    bora_representation representation = trial->version == 1 ? BORA_XCDR1 : BORA_XCDR2;
    trial->ours = bora_test_encode(type->bora, sample, representation);
    if (type->bora->keyed)
        trial->key = bora_test_encode_key(type->bora, sample, representation);
    BORA_REQUIRE(trial->ours.bytes, trial->where);
    bora_reads_cyclone(trial, false);
    bora_reads_cyclone(trial, true);
    cyclone_reads_bora(trial);
    if (type->bora->keyed) {
        hashes_agree(trial);
        keys_agree(trial, false);
        keys_agree(trial, true);
        free(trial->key.bytes);
    }
    free(trial->ours.bytes);
    bora_test_free(type, sample);
}

static void try_type(const struct bora_test_type *type)
{
    const char *name = type->bora->name;
    BORA_REQUIRE(type->cyclone && strcmp(type->cyclone->m_typename, name) == 0, name);
    BORA_REQUIRE(type->cyclone->m_size == type->bora->sample_size, name);
    BORA_REQUIRE((type->cyclone->m_nkeys > 0) == type->bora->keyed, name);
    uint32_t oldest = dds_stream_minimum_xcdr_version(type->cyclone->m_ops);
    BORA_REQUIRE(type->bora->representation == (oldest == 1 ? BORA_XCDR1 : BORA_XCDR2), name);

    struct trial trial = {.type = type};
    bora_cyclone_codec_init(&trial.codec, type->cyclone);
    for (trial.version = oldest; trial.version <= 2; trial.version++) {
        for (unsigned round = 0; round < bora_test_rounds(50); round++)
            try_value(&trial, round);
    }
    bora_cyclone_codec_fini(&trial.codec);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    for (size_t i = 0; i < catalog.count; i++)
        try_type(&catalog.types[i]);
    printf("%zu types\n", catalog.count);
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
