/* Key hashes by a model's type, whose key is planned. Any thread; it neither allocates nor waits.
 */
#pragma once

#include "api/types/payload/walk.h"

/* Validates the value that `in` is at, and hashes its key: as the standard says, or else as the
 * BORA_HASH_FORMS of `encoding` do. */
bool bora_hash_key(bora_cdr_reader *in, const struct bora_model_type *type, unsigned encoding,
                   uint8_t hash[BORA_KEY_HASH_SIZE]);

/* Plans a struct's key for that. Under bora_model_try(), and it fails if a struct has more than
 * BORA_WALK_MAX_KEYS key members. */
void bora_plan_hashed_key(struct bora_model *model, struct bora_model_type *type);

/* Validates a scalar, or a collection of them, and leaves the reader at the first. */
bool bora_open_scalars(bora_cdr_reader *in, const struct bora_model_type *type,
                       const struct bora_model_type **element, uint64_t *count);

/* Where a key member comes in order of id. */
static inline size_t bora_key_rank(const struct bora_model_type *type, size_t index)
{
    size_t rank = 0;
    while (type->key_order[rank] != index)
        rank++;
    return rank;
}
