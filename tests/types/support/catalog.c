#include "tests/types/support/catalog.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/types/support/value.h"

static void *or_exit(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static const void *find_symbol(const char *scoped_name, const char *suffix)
{
    char name[2 * BORA_MODEL_MAX_NAME];
    size_t length = 0;
    for (const char *from = scoped_name; *from; from += *from == ':' ? 2 : 1)
        name[length++] = (char)(*from == ':' ? '_' : *from);
    snprintf(name + length, sizeof name - length, "%s", suffix);
    return dlsym(RTLD_DEFAULT, name);
}

struct bora_test_catalog bora_test_catalog_load(char *const *paths)
{
    struct bora_test_catalog catalog = {.model = or_exit(bora_idl_create(NULL))};
    for (; *paths; paths++) {
        if (bora_idl_load(catalog.model, *paths, NULL) < 0)
            errx(EXIT_FAILURE, "%s", bora_model_error(catalog.model));
    }
    for (const struct bora_declaration *d = bora_idl_declarations(catalog.model); d; d = d->next) {
        if (d->kind != BORA_DECLARES_TYPE || !bora_is_aggregate(d->type) || d->type->nested)
            continue;
        struct bora_test_type type = {d->type, find_symbol(d->name, "_type"),
                                      find_symbol(d->type->wire_name, "_desc")};
        if (!type.bora)
            errx(EXIT_FAILURE, "%s is not linked in", d->name);
        catalog.types = or_exit(reallocarray(catalog.types, catalog.count + 1, sizeof type));
        catalog.types[catalog.count++] = type;
    }
    if (catalog.count == 0)
        errx(EXIT_FAILURE, "there are no types to test");
    return catalog;
}

void bora_test_catalog_free(struct bora_test_catalog *catalog)
{
    free(catalog->types);
    bora_model_destroy(catalog->model);
}

void *bora_test_blank(const struct bora_test_type *type)
{
    return or_exit(calloc(1, type->bora->sample_size));
}

void *bora_test_sample(const struct bora_test_type *type, uint64_t key_seed, uint64_t value_seed)
{
    void *sample = bora_test_blank(type);
    bora_test_fill(type->model, sample, key_seed, value_seed);
    return sample;
}

void bora_test_free(const struct bora_test_type *type, void *sample)
{
    if (type->bora->release)
        type->bora->release(sample);
    free(sample);
}

/* Any byte that an encoder misses shows. */
static uint8_t *dirty(size_t size)
{
    return size ? memset(or_exit(malloc(size)), 0xa5, size) : NULL;
}

struct bora_test_payload bora_test_encode_key(const bora_type *type, const void *sample,
                                              bora_representation representation)
{
    struct bora_test_payload key = {0};
    key.size = type->encode_key(sample, representation, NULL, 0, key.key_hash);
    key.bytes = dirty(key.size);
    type->encode_key(sample, representation, key.bytes, key.size, key.key_hash);
    return key;
}

struct bora_test_payload bora_test_copy_key(size_t (*copy)(const void *, size_t, void *, size_t),
                                            const void *payload, size_t size)
{
    struct bora_test_payload key = {.size = copy(payload, size, NULL, 0)};
    key.bytes = dirty(key.size);
    copy(payload, size, key.bytes, key.size);
    return key;
}

bool bora_test_same_bytes(struct bora_test_payload a, struct bora_test_payload b)
{
    return a.bytes && b.bytes && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

struct bora_test_payload bora_test_encode(const bora_type *type, const void *sample,
                                          bora_representation representation)
{
    struct bora_test_payload payload = {.size = type->measure(sample, representation)};
    if (payload.size) {
        payload.bytes = dirty(payload.size);
        type->encode(sample, representation, payload.bytes, payload.size, payload.key_hash);
    }
    return payload;
}
