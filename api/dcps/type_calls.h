/* Calls a type's functions on samples, whether they are compiled or are callbacks. Hot paths call
 * compiled ones directly. Any thread. */
#pragma once

#include "engine/history/payload.h"

#include <bora/type_callbacks.h>

/* NULL unless the descriptor is from bora_type_create(). */
static inline const bora_type_callbacks *bora_callbacks_of(const bora_type *type)
{
    return type->interpreter ? type->interpreter->callbacks : NULL;
}

/* False for a type whose topics carry only payloads. The rest needs it to be true. */
static inline bool bora_type_has_samples(const bora_type *type)
{
    return type->decode || bora_callbacks_of(type);
}

#define BORA_TYPE_CALL(type, function, ...)                                                 \
    (bora_callbacks_of(type)                                                                \
         ? bora_callbacks_of(type)->function(bora_callbacks_of(type)->context, __VA_ARGS__) \
         : (type)->function(__VA_ARGS__))
