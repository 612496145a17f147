/* Moves a reader to one part of a payload, such as joints[2].angle, reading as little of the rest
 * as it can. It is safe on any bytes, but its answer means something only for a valid payload.
 * Any thread; it neither allocates nor waits. */
#pragma once

#include "api/types/payload/walk.h"

/* From a struct, union, array or sequence to one of its parts. No type here is an alias. */
struct bora_step {
    const struct bora_model_type *whole;
    const struct bora_model_type *part;
    const struct bora_member *member; /* NULL for an element or a discriminator */
    uint64_t index;                   /* of an element, with an array's dimensions flattened */

    /* Set by bora_plan_step(). */
    bool delimited;              /* XCDR2 prefixes the whole with its size */
    size_t fixed_count;          /* how many of a struct's first members one jump passes */
    struct bora_extent fixed[2]; /* and how far that is, in XCDR1 and in XCDR2 */
};

enum bora_presence {
    BORA_PART_PRESENT,
    BORA_PART_DEFAULTED, /* the writer's type lacks the member */
    BORA_PART_ABSENT,    /* an optional member, a union's other member, or an index past the end */
};

void bora_plan_step(struct bora_step *step);

/* Goes from the start of the whole to the start of the part. The reader cannot come back out. */
enum bora_presence bora_take_step(bora_cdr_reader *in, const struct bora_step *step);
