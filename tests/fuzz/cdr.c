/* Any bytes, given to the generated code of any type in the corpus. An input's first byte picks
 * the type, and the rest is the payload. */
#include <stdlib.h>
#include <string.h>

#include "corpus.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/types/support/catalog.h"

/* No element in the corpus takes more memory than this for each of its bytes on the wire. */
#define MEMORY_PER_BYTE 32
#define MEMORY_FOR_DEFAULTS 256

static struct bora_test_catalog catalog;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    catalog =
        bora_test_catalog_load((char *[]){IDL_DIR "/corpus.idl", IDL_DIR "/extras.idl", NULL});
    return 0;
}

/* Now and then it starts afresh from a valid sample, so that it needs no files of seeds. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (seed % 16)
        return LLVMFuzzerMutate(data, size, max_size);
    uint8_t choice = (uint8_t)(seed / 32 % catalog.count);
    const struct bora_test_type *type = &catalog.types[choice];
    void *sample = bora_test_sample(type, seed, seed);
    struct bora_test_payload payload =
        bora_test_encode(type->bora, sample, seed / 16 % 2 ? BORA_XCDR1 : BORA_XCDR2);
    if (payload.size < max_size) {
        data[0] = choice;
        memcpy(data + 1, payload.bytes, payload.size);
        size = 1 + payload.size;
    }
    free(payload.bytes);
    bora_test_free(type, sample);
    return size;
}

/* What was decoded is a value: it encodes, with the same key, to bytes that decode to itself. */
static void encode_again(const struct bora_test_type *type, void *sample, const uint8_t *hash)
{
    struct bora_test_payload first = bora_test_encode(type->bora, sample, BORA_XCDR2);
    BORA_FUZZ_REQUIRE(first.bytes && memcmp(first.key_hash, hash, BORA_KEY_HASH_SIZE) == 0);
    BORA_FUZZ_REQUIRE(type->bora->decode(first.bytes, first.size, sample) == 0);
    struct bora_test_payload second = bora_test_encode(type->bora, sample, BORA_XCDR2);
    BORA_FUZZ_REQUIRE(second.size == first.size &&
                      memcmp(second.bytes, first.bytes, first.size) == 0);
    free(second.bytes);
    free(first.bytes);
}

/* A view of a type with every kind of accessor gives what decoding gives. */
static void compare_view(const uint8_t *payload, size_t size, const corpus_Collections *sample)
{
    corpus_Collections_view view;
    BORA_FUZZ_REQUIRE(corpus_Collections_view_open(&view, payload, size) == 0);
    BORA_FUZZ_REQUIRE(strcmp(corpus_Collections_get_text(&view), sample->text) == 0);
    bora_span bad = corpus_Collections_get_bad(&view);
    BORA_FUZZ_REQUIRE(bad.length == sample->bad._length);
    for (uint32_t i = 0; i < bad.length; i++) {
        corpus_Faults faults;
        BORA_FUZZ_REQUIRE(bora_span_read(bad, i, 1, &faults) == 0 &&
                          faults == sample->bad._buffer[i]);
    }
    bora_elements texts = corpus_Collections_get_texts(&view);
    for (uint32_t i = 0; i < sample->texts._length; i++)
        BORA_FUZZ_REQUIRE(strcmp(bora_next_string(&texts), sample->texts._buffer[i]) == 0);
    bora_elements padded = corpus_Collections_get_padded(&view);
    for (uint32_t i = 0; i < sample->padded._length; i++) {
        corpus_Ragged_view ragged;
        BORA_FUZZ_REQUIRE(corpus_Ragged_view_next(&padded, &ragged));
        BORA_FUZZ_REQUIRE(corpus_Ragged_get_last(&ragged) == sample->padded._buffer[i].last);
    }
}

/* What passes for a key decodes to one with the same hash. */
static bool try_key(const struct bora_test_type *type, const uint8_t *key, size_t size,
                    uint8_t *hash)
{
    void *sample = bora_test_blank(type);
    bool valid = type->bora->check_key(key, size, hash) == 0;
    BORA_FUZZ_REQUIRE(valid == (type->bora->decode_key(key, size, sample) == 0));
    uint8_t again[BORA_KEY_HASH_SIZE];
    BORA_FUZZ_REQUIRE(!valid || (type->bora->encode_key(sample, BORA_XCDR2, NULL, 0, again) &&
                                 memcmp(again, hash, sizeof again) == 0));
    bora_test_free(type, sample);
    return valid;
}

static void extract_key(const struct bora_test_type *type, const uint8_t *payload, size_t size,
                        const uint8_t *hash)
{
    struct bora_test_payload key = bora_test_copy_key(type->bora->extract_key, payload, size);
    BORA_FUZZ_REQUIRE(try_key(type, key.bytes, key.size, key.key_hash) &&
                      memcmp(key.key_hash, hash, BORA_KEY_HASH_SIZE) == 0);
    free(key.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size-- == 0)
        return 0;
    const struct bora_test_type *type = &catalog.types[*data++ % catalog.count];
    uint8_t hash[BORA_KEY_HASH_SIZE] = {0};
    if (type->bora->keyed)
        try_key(type, data, size, hash);
    bool valid = type->bora->check(data, size, hash) == 0;

    void *sample = bora_test_blank(type);
    size_t before = __sanitizer_get_current_allocated_bytes();
    bool decoded = type->bora->decode(data, size, sample) == 0;
    BORA_FUZZ_REQUIRE(__sanitizer_get_current_allocated_bytes() <=
                      before + MEMORY_FOR_DEFAULTS + MEMORY_PER_BYTE * size);
    /* Only the check insists on a whole key. */
    BORA_FUZZ_REQUIRE(valid == decoded || (decoded && type->bora->keyed));
    if (valid && type->bora == &corpus_Collections_type)
        compare_view(data, size, sample);
    if (valid && type->bora->keyed)
        extract_key(type, data, size, hash);
    if (valid)
        encode_again(type, sample, hash);
    bora_test_free(type, sample);
    return 0;
}
