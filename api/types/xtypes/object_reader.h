/* Parses one TypeObject, which may come from anyone, into a type of the model. It uses the CDR
 * primitives and not the walk, since no model exists until it has run. */
#pragma once

#include "api/types/model/build.h"
#include "api/types/xtypes/identifier.h"

struct bora_object_reader {
    /* Set by the owner. */
    struct bora_model *model;
    struct bora_location where;
    unsigned wchar_size; /* or 0, to go by the type's name */
    /* The type that an identifier names, which may be filled in later. */
    struct bora_model_type *(*refer)(struct bora_object_reader *reader, const bora_type_id *id);

    const char *unsupported; /* the first such construct in any object, or NULL */
    unsigned objects;        /* so far */
    bool complete;
    bora_cdr_reader in;
};

/* Fills in `type` with its own members, and defines neither it nor its anonymous collections.
 * Names become IDL identifiers, whatever they were. Under bora_model_try(). */
void bora_type_object_get(struct bora_object_reader *reader, const bora_type_library *library,
                          const bora_type_object *object, struct bora_model_type *type);
