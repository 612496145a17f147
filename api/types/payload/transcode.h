/* Rewrites a payload in another encoding, by a model's type. Any thread; it neither allocates nor
 * waits, and its time is linear in the sizes of the payload and the result. */
#pragma once

#include "api/types/model/model.h"
#include "engine/wire/encoding.h"

/* The size of the result, a multiple of 4. 0 if the payload is malformed, if the result would be
 * over BORA_MAX_PAYLOAD_SIZE, or if a wchar does not fit. Bounds and the characters of wide strings
 * are left for whoever reads the result to check. */
size_t bora_transcoded_size(const struct bora_model_type *type,
                            const struct bora_conversion *conversion);

/* `size` is what measuring gave. A member that is absent, where the new encoding cannot say so,
 * gets its default value. */
void bora_transcode(const struct bora_model_type *type, const struct bora_conversion *conversion,
                    void *result, size_t size);
