/* Key hashes (XTypes 7.6.8) and key payloads, by a model's type whose key is planned. Apart from
 * planning, any thread may call these, and they neither allocate nor wait. */
#pragma once

#include "api/types/payload/walk.h"

/* Validates the value that `in` is at, and hashes its key: as the standard says, or else as the
 * BORA_HASH_FORMS of `encoding` do. */
bool bora_hash_key(bora_cdr_reader *in, const struct bora_model_type *type, unsigned encoding,
                   uint8_t hash[BORA_KEY_HASH_SIZE]);

/* Validates and hashes a payload that holds only a key, in the standard form or the flat one. */
bool bora_hash_key_payload(bora_cdr_reader in, const struct bora_model_type *type,
                           uint8_t hash[BORA_KEY_HASH_SIZE]);

/* Writes the key payload of the sample that `in` is at. With a NULL `key` it only measures, which
 * gives `size`. Returns that size, or 0 if the sample is malformed. */
size_t bora_copy_key(bora_cdr_reader in, const struct bora_model_type *type, void *key,
                     size_t size);

/* The same for the flat form (see bora_type) of the standard key payload that `in` is at. */
size_t bora_copy_flat_key(bora_cdr_reader in, const struct bora_model_type *type, void *flat,
                          size_t size);

/* The BORA_HASH_FORMS that give the hashes of a peer whose encoding has BORA_HASH_FAST_DDS, or 0 if
 * those are the standard's. `peer` is its own type, or NULL. That is the better guide to the key's
 * size, since an inner struct that is final here may be appendable there. */
unsigned bora_key_hash_forms(const struct bora_model_type *type, const struct bora_model_type *peer,
                             unsigned encoding);

/* Plans a struct's key for these calls. Under bora_model_try(), and it fails if a struct has more
 * than BORA_WALK_MAX_KEYS key members. */
void bora_plan_hashed_key(struct bora_model *model, struct bora_model_type *type);
