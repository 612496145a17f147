/* The transcoder and the loader, for C++, which cannot include the engine's headers. */
#pragma once

#include <bora/type_objects.h>

#include "tests/types/support/catalog.h"

/* From XCDR1 to classic CDR, or back. `bytes` is NULL if it is no value of the type. */
struct bora_test_payload bora_test_classic(const struct bora_model_type *type,
                                           const uint8_t *payload, size_t size, bool to_classic);

/* Gives the type object with this hash as little-endian XCDR2, which lasts until the next call. */
typedef const uint8_t *bora_test_object_source(const bora_type_id *id, size_t *size);

/* Loads a peer's type, and exits unless it and `type` are assignable both ways. */
void bora_test_require_assignable(const struct bora_model_type *type, bora_type_id id,
                                  bora_test_object_source *source);
