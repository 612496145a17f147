/* Whether a reader's type is assignable from a writer's (XTypes 7.2.4), and if not, why. Any
 * thread. */
#pragma once

#include <bora/qos.h>

#include "api/types/model/model.h"

/* Beside the bits of bora_type_consistency. */
enum {
    BORA_SENT_AS_XCDR1 = 1 << 8, /* in which an inner type cannot grow */
    BORA_NO_INT8 = 1 << 9,       /* one side calls int8 char, and uint8 octet */
    /* One side checks no types, so a final type matches an appendable one if their bytes are the
     * same: in an enum, and in a struct or union that is sent as XCDR1 and has the same members. */
    BORA_BY_BYTES = 1 << 10,
};

/* Both are structs or unions, of any models. If the answer is no, `why` gets a clause that names
 * the first member that differs and both of its declarations. Types that would take too long or too
 * much memory to compare are not assignable. `capacity` may be 0. */
bool bora_is_assignable(const struct bora_model_type *writer, const struct bora_model_type *reader,
                        unsigned rules, char *why, size_t capacity);
