/* The constant tables that a generated source holds for its topic types, in any language: their
 * description (<bora/description.h>) and their type objects (<bora/type_objects.h>).
 *
 * Each call writes one of them, and returns a map from each type's address to an expression that
 * points to its entry. `count` is at least 1. Under bora_model_try(). */
#pragma once

#include "api/tools/idl/backend/code.h"

struct bora_table bora_write_descriptions(struct bora_code *code,
                                          const struct bora_model_type *const *types, size_t count);
struct bora_table bora_write_type_objects(struct bora_code *code,
                                          const struct bora_model_type *const *types, size_t count);
