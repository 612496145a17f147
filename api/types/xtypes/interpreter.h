/* Descriptors for types that exist only in a model. */
#pragma once

#include <bora/type.h>

#include "api/types/model/model.h"

/* Makes a descriptor for a struct or union, which lasts as long as the model. Its endpoints
 * announce the type and carry payloads, as untyped ones do, but also validate them and
 * tell instances apart. bora_walk() reads a loan.
 *
 * It adds to the model, which no other thread may be using. Fails with -ENOMEM, or with -EINVAL and
 * the cause in bora_model_error(): a construct that Bora lacks, a key that it cannot have, or more
 * than BORA_WALK_MAX_KEYS key members in one struct. */
int bora_interpret_type(struct bora_model *model, const struct bora_model_type *type,
                        const bora_type **descriptor);

/* The type behind such a descriptor's `interpreter`. */
const struct bora_model_type *
bora_interpreted_type(const struct bora_payload_interpreter *interpreter);

/* For any bora_type, generated or interpreted: whether its keys have a flat form that differs from
 * the standard one, and its `flatten_key`, which gives 0 if they have none. Any thread. */
bool bora_has_flat_keys(const bora_type *type);
size_t bora_flatten_key(const void *descriptor, const void *key, size_t size, void *flat,
                        size_t capacity);
