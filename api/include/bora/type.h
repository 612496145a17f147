/* How Bora turns a C struct into bytes and back. */
#pragma once

#include <bora/base.h>

BORA_BEGIN_DECLS

typedef enum bora_representation {
    BORA_REPRESENTATION_DEFAULT, /* follow the type */
    BORA_XCDR1,
    BORA_XCDR2,
} bora_representation;

#define BORA_KEY_HASH_SIZE 16

/* A type descriptor. It must outlive the topics that use it.
 *
 * A payload is a serialised sample, starting with its 4-byte encapsulation header. It may lie at
 * any address and come from anyone. The functions keep no state, and fail with a negative errno.
 * Only `decode` and `decode_key` may allocate, and none may wait, since workers run the others.
 *
 * A descriptor with only `name` and `keyed` set is untyped: its topics carry payloads as they are,
 * through loans and bora_write_payload(). */
typedef struct bora_type {
    const char *name; /* as announced, such as "demo::msg::SensorData" */
    bool keyed;
    size_t sample_size;      /* sizeof the C struct */
    size_t max_payload_size; /* in either representation; 0 if unbounded */

    /* What writers use unless told otherwise; zero means XCDR1. */
    bora_representation representation;
    bool xcdr2_only; /* the type rules out XCDR1 */

    /* The exact size of the sample's payload, a multiple of 4; 0 if the sample breaks a bound or is
     * otherwise not a valid value of the type. */
    size_t (*measure)(const void *sample, bora_representation representation);

    /* Writes every byte of a measured sample's payload and, for a keyed type, its key hash. */
    void (*encode)(const void *sample, bora_representation representation, void *payload,
                   size_t size, uint8_t key_hash[BORA_KEY_HASH_SIZE]);

    /* Validates a whole payload and, for a keyed type, gives its key hash. -EBADMSG if it is not a
     * valid value of the type. */
    int (*check)(const void *payload, size_t size, uint8_t key_hash[BORA_KEY_HASH_SIZE]);

    /* Like `check`, for a payload that holds only the key. Keyed types only. */
    int (*check_key)(const void *payload, size_t size, uint8_t key_hash[BORA_KEY_HASH_SIZE]);

    /* Fills `sample`, which is zeroed or was decoded into before; its storage is reused.
     * -EBADMSG or -ENOMEM. */
    int (*decode)(const void *payload, size_t size, void *sample);

    /* Frees what `decode` allocated, and leaves the sample fit to decode into. NULL if it never
     * allocates. */
    void (*release)(void *sample);

    /* Like `measure`, but a sequence of numbers may have a length and no buffer. `encode` then
     * leaves its elements unwritten. May be NULL. */
    size_t (*measure_draft)(const void *sample, bora_representation representation);

    /* Keyed types only. A key payload is the type with its other members left out, and is what a
     * dispose carries. Those that write one return its size, a multiple of 4, and write nothing
     * unless it fits in `capacity`, which may be 0. */

    /* Reads only the key members, and gives their hash too. 0 if they are not a valid value of the
     * type. */
    size_t (*encode_key)(const void *sample, bora_representation representation, void *key,
                         size_t capacity, uint8_t key_hash[BORA_KEY_HASH_SIZE]);

    /* Writes the key of a whole payload that passed `check`, in that payload's representation. */
    size_t (*extract_key)(const void *payload, size_t size, void *key, size_t capacity);

    /* Like `decode`, for what passed `check_key`. The other members get their defaults. */
    int (*decode_key)(const void *key, size_t size, void *sample);

    /* Rewrites a key from `encode_key` or `extract_key` for Cyclone DDS 0.10, which misreads the
     * standard form: members in order of id, with no struct or member headers. NULL if the two
     * forms never differ. */
    size_t (*flatten_key)(const void *key, size_t size, void *flat, size_t capacity);

    size_t max_key_size; /* in the standard form, in either representation; 0 if unbounded */

    /* The type's members, which content filters need. May be NULL. */
    const struct bora_description *description;

    /* What endpoints announce of the type, so that peers can check it against theirs. If it is
     * NULL, they match by `name` alone. */
    const struct bora_type_information *information;

    /* Private to Bora. It stands in for the functions above in a type that was loaded at run
     * time. */
    const struct bora_payload_interpreter *interpreter;

    const void *reserved[4]; /* zero */
} bora_type;

BORA_END_DECLS
