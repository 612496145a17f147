/* Rewrites a payload in another encoding, by a model's type. Any thread; it neither allocates nor
 * waits, and its time is linear in the sizes of the payload and the result. */
#pragma once

#include "api/types/model/model.h"
#include "engine/wire/encoding.h"

/* Returns the size of the result, or 0 if the payload is malformed or cannot be written in the new
 * encoding. `size` is what bora_transcoded_size() gave. Bounds and the characters of wide strings
 * are left for whoever reads the result to check. A member that is absent, where the new encoding
 * cannot say so, gets its default value. */
size_t bora_transcode(const struct bora_model_type *type, const struct bora_conversion *conversion,
                      void *result, size_t size);

static inline size_t bora_transcoded_size(const struct bora_model_type *type,
                                          const struct bora_conversion *conversion)
{
    return bora_transcode(type, conversion, NULL, 0);
}
