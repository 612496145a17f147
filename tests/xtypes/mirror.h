/* Checks a walk of a payload against the C sample that it was made from. */
#pragma once

#include "api/types/model/model.h"

/* Ends the process, naming `where`, if a value differs. Returns how many there were. */
size_t bora_test_mirror(const struct bora_model_type *type, const void *payload, size_t size,
                        const void *sample, const char *where);
