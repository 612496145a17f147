/* The transcoder, for C++, which cannot include the engine's headers. */
#pragma once

#include "tests/types/support/catalog.h"

/* From XCDR1 to classic CDR, or back. `bytes` is NULL if it is no value of the type. */
struct bora_test_payload bora_test_classic(const struct bora_model_type *type,
                                           const uint8_t *payload, size_t size, bool to_classic);
