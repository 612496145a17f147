/* Random conditions, each with what it says of a decoded struct. This shares no code with the
 * filters: it reads memory, and computes in long double and three-valued logic. */
#pragma once

#include "tests/types/support/catalog.h"

/* Compiles a seeded condition and exits unless it judges the payload as the oracle judges the
 * decoded sample. One that is not valid is judged too, for the sanitizers to watch. Returns the
 * verdict. */
bool bora_test_filter(const struct bora_test_type *type, const uint8_t *payload, size_t size,
                      uint64_t seed);
