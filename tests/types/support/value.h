/* Samples of any type, made and compared through the model and not by generated code. Cyclone's
 * structs have the same layout, so these serve both. */
#pragma once

#include "api/types/model/model.h"

/* Fills a zeroed sample, from the heap where it needs to. Its key depends on `key_seed` alone. */
void bora_test_fill(const struct bora_model_type *type, void *sample, uint64_t key_seed,
                    uint64_t value_seed);

/* The member of a union that is in use, or NULL. */
const struct bora_member *bora_test_selected(const struct bora_model_type *type,
                                             const char *sample);

/* The name of the first member that differs, or NULL if none does. */
const char *bora_test_difference(const struct bora_model_type *type, const void *a, const void *b);
