/* Finds one field in a payload, reading as little of the rest as it can. Unlike bora_walk() it
 * validates nothing that it passes, and so can jump by size headers and fixed extents. */
#pragma once

#include "api/types/filter/value.h"
#include "api/types/model/wire.h"

/* From a struct, union, array or sequence to one of its parts. No type here is an alias. */
struct bora_filter_step {
    const struct bora_model_type *whole;
    const struct bora_model_type *part;
    const struct bora_member *member;     /* NULL for an element or a discriminator */
    const struct bora_bitfield *bitfield; /* of a part that is a bitset */
    uint64_t index;                       /* of an element, with an array's dimensions flattened */
    bool delimited;                       /* XCDR2 prefixes the whole with its size */

    /* A struct's first members may be passed in one jump, in XCDR1 and in XCDR2. */
    size_t fixed_count;
    struct bora_extent fixed[2];

    /* The field's value when the writer's type lacks this member. */
    struct bora_filter_value fallback;
};

struct bora_filter_field {
    struct bora_filter_step *steps;
    size_t count;
};

/* Whether every value of the type takes exactly its extent. */
bool bora_filter_is_fixed(const struct bora_model_type *resolved);

/* `in` is at the start of a sample. Gives what decoding would, if the sample is valid, and is safe
 * if it is not. A text points into the payload. */
void bora_filter_locate(const struct bora_filter_field *field, bora_cdr_reader in,
                        struct bora_filter_value *value);
