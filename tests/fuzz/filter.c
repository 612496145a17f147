/* Any text as a filter, and any bytes as a sample. An input is a seed, a payload's size in two
 * bytes, the payload, and then an expression and its parameters, with a NUL between each two. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/types/filter/filter.h"
#include "tests/filter/oracle.h"
#include "tests/fuzz/fuzzer.h"

#define PARAMETERS 3

struct prefix {
    uint16_t seed; /* picks the type too */
    uint16_t payload_size;
};

static struct bora_test_catalog catalog;
static _Thread_local size_t allocations;

static void count_allocation(const volatile void *memory, size_t size)
{
    (void)memory;
    (void)size;
    allocations++;
}

static void ignore_free(const volatile void *memory)
{
    (void)memory;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    catalog = bora_test_catalog_load((char *[]){FILTER_IDL, NULL});
    BORA_FUZZ_REQUIRE(__sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_free));
    return 0;
}

/* Now and then it starts afresh from a valid input, so that it needs no files of seeds. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static const char texts[][128] = {
        "name LIKE '%a_!%' ESCAPE '!' OR title like pattern OR NOT (gait = WALK AND name > "
        "%0)\0'é'",
        "rope.links[0].weight NOT BETWEEN -0x1 AND %1 OR aim._d <> 'FAULT' AND title >= "
        "%0\0b\0001e3",
        "hand.name LIKE %0 AND (gain < .5 OR steps[1] != limit)\0_%é%",
    };
    if (seed % 16)
        return LLVMFuzzerMutate(data, size, max_size);
    struct prefix prefix = {.seed = (uint16_t)(seed / 32)};
    size_t choice = prefix.seed % catalog.count;
    const struct bora_test_type *type = &catalog.types[choice];
    void *sample = bora_test_sample(type, seed, seed);
    struct bora_test_payload payload =
        bora_test_encode(type->bora, sample, seed / 16 % 2 ? BORA_XCDR1 : BORA_XCDR2);
    if (sizeof prefix + payload.size + sizeof *texts <= max_size) {
        prefix.payload_size = (uint16_t)payload.size;
        uint8_t *end = mempcpy(mempcpy(data, &prefix, sizeof prefix), payload.bytes, payload.size);
        memcpy(end, texts[choice % (sizeof texts / sizeof *texts)], sizeof *texts);
        size = (size_t)(end - data) + sizeof *texts;
    }
    free(payload.bytes);
    bora_test_free(type, sample);
    return size;
}

static void try_text(const bora_type *type, const char *text, size_t length, const uint8_t *payload,
                     size_t size)
{
    char *texts[1 + PARAMETERS] = {0};
    for (size_t i = 0, at = 0; i <= PARAMETERS && at <= length; i++) {
        texts[i] = strndup(text + at, length - at);
        at += strlen(texts[i]) + 1;
    }
    struct bora_filter *filter = NULL;
    struct bora_error error;
    int result =
        bora_filter_compile(type, texts[0], (const char **)texts + 1, PARAMETERS, &filter, &error);
    for (size_t i = 0; i <= PARAMETERS; i++)
        free(texts[i]);
    if (result < 0) {
        char cause = 0;
        BORA_FUZZ_REQUIRE(sscanf(error.text, "filter%*[^:]: %c", &cause) == 1 ||
                          length > BORA_FILTER_MAX_LENGTH);
        return;
    }
    size_t before = allocations;
    bora_filter_accepts(filter, payload, size);
    BORA_FUZZ_REQUIRE(allocations == before);
    bora_filter_free(filter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct prefix prefix;
    if (size < sizeof prefix)
        return 0;
    memcpy(&prefix, data, sizeof prefix);
    data += sizeof prefix;
    size -= sizeof prefix;
    size_t payload_size = prefix.payload_size < size ? prefix.payload_size : size;
    if (payload_size == 0)
        return 0;

    /* In a block of its own, so that reading past it is caught. */
    uint8_t *payload = malloc(payload_size);
    memcpy(payload, data, payload_size);
    const struct bora_test_type *type = &catalog.types[prefix.seed % catalog.count];
    bora_test_filter(type, payload, payload_size, prefix.seed);
    try_text(type->bora, (const char *)data + payload_size, size - payload_size, payload,
             payload_size);
    free(payload);
    return 0;
}
