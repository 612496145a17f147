/* A type that is supplied at run time, as a language binding does for its own classes. One set of
 * functions can serve many types, since each is given its type's `context`. */
#pragma once

#include <bora/type.h>

BORA_BEGIN_DECLS

/* Each member means what that of bora_type does, and keeps to the same rules. */
typedef struct bora_type_callbacks {
    const char *name; /* copied */
    bool keyed;
    size_t sample_size; /* from one sample of an array to the next */
    size_t max_payload_size;
    size_t max_key_size;
    bora_representation representation;
    bool xcdr2_only;
    void *context;

    size_t (*measure)(void *context, const void *sample, bora_representation representation);
    void (*encode)(void *context, const void *sample, bora_representation representation,
                   void *payload, size_t size, uint8_t key_hash[BORA_KEY_HASH_SIZE]);
    int (*decode)(void *context, const void *payload, size_t size, void *sample);

    /* Keyed types only. */
    size_t (*encode_key)(void *context, const void *sample, bora_representation representation,
                         void *key, size_t capacity, uint8_t key_hash[BORA_KEY_HASH_SIZE]);
    int (*decode_key)(void *context, const void *key, size_t size, void *sample);
    size_t (*flatten_key)(const void *key, size_t size, void *flat, size_t capacity); /* or NULL */

    /* Workers run these; the last two are for keyed types. With a `description`, Bora does the work
     * of any that is NULL. */
    int (*check)(void *context, const void *payload, size_t size,
                 uint8_t key_hash[BORA_KEY_HASH_SIZE]);
    int (*check_key)(void *context, const void *payload, size_t size,
                     uint8_t key_hash[BORA_KEY_HASH_SIZE]);
    size_t (*extract_key)(void *context, const void *payload, size_t size, void *key,
                          size_t capacity);

    /* Either may be NULL. They are not copied. */
    const struct bora_description *description;
    const struct bora_type_information *information;
    bool announce_description; /* make `information` from `description` */

    uint64_t reserved[8]; /* zero */
} bora_type_callbacks;

/* Makes a descriptor for bora_topic_create(), in any engine. -EINVAL if a function is missing or
 * the description is unsound. It allocates, so it is not for inline callbacks. */
BORA_API int bora_type_create(const bora_type_callbacks *callbacks, const bora_type **type);

/* Once its topics have been deleted. NULL is ignored. */
BORA_API void bora_type_delete(const bora_type *type);

BORA_END_DECLS
