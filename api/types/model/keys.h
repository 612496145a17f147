/* Which members make up a struct's key, in what order, and how long the key can be. */
#pragma once

#include <bora/type.h>

#include "api/types/model/build.h"

/* Why a member cannot be part of a key, such as "a union"; or NULL if it can. */
const char *bora_key_obstacle(const struct bora_member *member);

/* Checks a struct's key members, and sets its key order and extent. Under bora_model_try(). */
void bora_plan_key(struct bora_model *model, struct bora_model_type *type);

/* Whether a planned key can be too long to be its own hash, which is then its MD5. */
static inline bool bora_key_is_digested(const struct bora_model_type *type)
{
    return type->key_extent.from[0] > BORA_KEY_HASH_SIZE;
}
