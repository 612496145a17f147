/* Loads a type from its type objects, which may come from anyone. Any thread. */
#pragma once

#include <bora/type_objects.h>

#include "api/types/model/model.h"

#define BORA_MAX_TYPE_OBJECTS 4096         /* for one type */
#define BORA_MAX_LOADED_MEMORY (32u << 20) /* bytes in its model */

struct bora_loaded_type {
    struct bora_model *model; /* which owns the rest; for bora_model_destroy(), even on failure */
    const struct bora_model_type *type; /* a struct or union */
    const char *unsupported;   /* if some type in it only stands in for a construct: which */
    const bora_type_id *parts; /* the other objects that it needs */
    size_t part_count;
    const bora_type_id *missing;
    size_t missing_count;
};

/* Makes a model of the type and all that it contains, which does not refer to the library. Types
 * from minimal objects get made-up names. Keys are marked and not planned.
 *
 * Fails with -ENOENT if the library lacks the objects in `missing`, with -EINVAL and the cause in
 * bora_model_error() if they are malformed or pass a limit, or with -ENOMEM. */
int bora_type_load(const bora_type_library *library, const bora_type_id *id,
                   struct bora_loaded_type *loaded);

/* The same, given the size of its wide characters on the wire. With 0, its name decides that. */
int bora_type_load_wide(const bora_type_library *library, const bora_type_id *id,
                        unsigned wchar_size, struct bora_loaded_type *loaded);
