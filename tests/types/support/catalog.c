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
    struct bora_test_catalog catalog = {.model = or_exit(bora_model_create(NULL))};
    for (; *paths; paths++) {
        if (bora_model_load(catalog.model, *paths, NULL) < 0)
            errx(EXIT_FAILURE, "%s", bora_model_error(catalog.model));
    }
    for (const struct bora_declaration *d = bora_model_declarations(catalog.model); d;
         d = d->next) {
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

struct bora_test_payload bora_test_encode(const bora_type *type, const void *sample,
                                          bora_representation representation)
{
    struct bora_test_payload payload = {.size = type->measure(sample, representation)};
    if (payload.size) {
        /* Any byte that the encoder missed shows. */
        payload.bytes = memset(or_exit(malloc(payload.size)), 0xa5, payload.size);
        type->encode(sample, representation, payload.bytes, payload.size, payload.key_hash);
    }
    return payload;
}
