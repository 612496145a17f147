/* The types that some files declare, each with the code that the two compilers made for it. */
#pragma once

#include <bora/type.h>

#include "api/tools/idl/parse/load.h"

struct bora_test_type {
    const struct bora_model_type *model;
    const bora_type *bora;
    const struct dds_topic_descriptor *cyclone; /* NULL if idlc was not given it */
};

struct bora_test_catalog {
    struct bora_model *model;
    struct bora_test_type *types;
    size_t count;
};

/* Loads a NULL-terminated list of files, and finds their descriptors among the program's symbols.
 * Exits if it cannot. */
struct bora_test_catalog bora_test_catalog_load(char *const *paths);
void bora_test_catalog_free(struct bora_test_catalog *catalog);

/* A zeroed sample, or one from bora_test_fill(). */
void *bora_test_blank(const struct bora_test_type *type);
void *bora_test_sample(const struct bora_test_type *type, uint64_t key_seed, uint64_t value_seed);
void bora_test_free(const struct bora_test_type *type, void *sample);

/* A payload in a heap block of just its size. `bytes` is NULL if the sample was refused. */
struct bora_test_payload {
    uint8_t *bytes;
    size_t size;
    uint8_t key_hash[BORA_KEY_HASH_SIZE];
};

struct bora_test_payload bora_test_encode(const bora_type *type, const void *sample,
                                          bora_representation representation);
struct bora_test_payload bora_test_encode_key(const bora_type *type, const void *sample,
                                              bora_representation representation);

/* What a type's `extract_key` or `flatten_key` makes of a payload. */
struct bora_test_payload bora_test_copy_key(size_t (*copy)(const void *, size_t, void *, size_t),
                                            const void *payload, size_t size);

bool bora_test_same_bytes(struct bora_test_payload a, struct bora_test_payload b);
