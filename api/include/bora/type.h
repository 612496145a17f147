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
 * `check` and `check_key` run on workers, so they must not allocate or wait.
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
    bool xcdr2_only; /* the type has no XCDR1 form */

    /* The exact size of the sample's payload, a multiple of 4; 0 if the sample breaks a bound or is
     * otherwise no value of the type. */
    size_t (*measure)(const void *sample, bora_representation representation);

    /* Writes every byte of a measured sample's payload and, for a keyed type, its key hash. */
    void (*encode)(const void *sample, bora_representation representation, void *payload,
                   size_t size, uint8_t key_hash[BORA_KEY_HASH_SIZE]);

    /* Validates a whole payload and, for a keyed type, gives its key hash. -EBADMSG if it is no
     * value of the type. */
    int (*check)(const void *payload, size_t size, uint8_t key_hash[BORA_KEY_HASH_SIZE]);

    /* The same for a payload that holds only the key. Keyed types only. */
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

    const void *reserved[4]; /* zero */
} bora_type;

BORA_END_DECLS
