/* Makes the type objects and identifiers of a model's types. */
#pragma once

#include <bora/type_objects.h>

#include "api/types/model/build.h"

/* Fills in the information of `count` structs or unions, with one library for them all. Its memory
 * is the model's. Under bora_model_try(). */
void bora_describe_types(struct bora_model *model, const struct bora_model_type *const *types,
                         size_t count, bora_type_information *informations);
