/* What the engine needs of a type. These run on workers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The functions below, for a type that has no code of its own. */
struct bora_payload_interpreter {
    int (*check)(const struct bora_payload_interpreter *interpreter, const void *payload,
                 size_t size, uint8_t key_hash[16]);
    int (*check_key)(const struct bora_payload_interpreter *interpreter, const void *payload,
                     size_t size, uint8_t key_hash[16]);
    size_t (*extract_key)(const struct bora_payload_interpreter *interpreter, const void *payload,
                          size_t size, void *key, size_t capacity);
    const struct bora_type_callbacks *callbacks; /* the API's, if the application supplied them */
};

/* All are NULL for an untyped topic, and those about keys for a keyless one. */
struct bora_payload_functions {
    /* Each validates a payload and gives its key hash, or fails with a negative errno. */
    int (*check)(const void *payload, size_t size, uint8_t key_hash[16]);
    int (*check_key)(const void *payload, size_t size, uint8_t key_hash[16]);
    /* The size of a checked payload's key, which it writes if that fits. */
    size_t (*extract_key)(const void *payload, size_t size, void *key, size_t capacity);
    const struct bora_payload_interpreter *interpreter;
};

/* These pass anything that the type cannot judge. */
static inline bool bora_payload_is_valid(const struct bora_payload_functions *type,
                                         const void *payload, size_t size, uint8_t key_hash[16])
{
    if (__builtin_expect(type->check != NULL, 1))
        return type->check(payload, size, key_hash) == 0;
    return !type->interpreter ||
           type->interpreter->check(type->interpreter, payload, size, key_hash) == 0;
}

static inline bool bora_key_is_valid(const struct bora_payload_functions *type, const void *key,
                                     size_t size, uint8_t key_hash[16])
{
    if (type->interpreter && type->interpreter->check_key)
        return type->interpreter->check_key(type->interpreter, key, size, key_hash) == 0;
    return !type->check_key || type->check_key(key, size, key_hash) == 0;
}

static inline bool bora_extracts_keys(const struct bora_payload_functions *type)
{
    return type->extract_key || (type->interpreter && type->interpreter->extract_key);
}

static inline size_t bora_extract_key(const struct bora_payload_functions *type,
                                      const void *payload, size_t size, void *key, size_t capacity)
{
    return type->extract_key
               ? type->extract_key(payload, size, key, capacity)
               : type->interpreter->extract_key(type->interpreter, payload, size, key, capacity);
}
