/* Whether a reader's type is assignable from a writer's (XTypes 7.2.4), and if not, why. Any
 * thread. */
#pragma once

#include <bora/qos.h>

#include "api/types/model/model.h"
#include "engine/discovery/type_system.h"

/* Both are structs or unions, of any models, and `rules` are as bora_type_system takes them. If the
 * answer is no, `why` gets a clause that names the first member that differs and both of its
 * declarations. Types that would take too long or too much memory to compare are not assignable.
 * `capacity` may be 0. */
bool bora_is_assignable(const struct bora_model_type *writer, const struct bora_model_type *reader,
                        unsigned rules, char *why, size_t capacity);
