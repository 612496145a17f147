/* From a field's name, such as joints[2].angle, to the steps that find it. The calls run under
 * bora_model_try(), and the field belongs to the scanner's model. */
#pragma once

#include "api/types/filter/scanner.h"
#include "api/types/filter/value.h"
#include "api/types/payload/locate.h"

struct bora_filter_field {
    struct bora_step *steps;
    size_t count;
    struct bora_filter_value *defaults; /* for each step: the value if the writer lacks its part */
    const struct bora_bitfield *bitfield; /* if the last part is a bitset */
};

/* Whether a field of this struct or union can start with the word. */
bool bora_filter_has_member(const struct bora_model_type *type, const char *word);

/* The field ends at a primitive, string, enum or bitmask. */
struct bora_filter_field bora_filter_parse_field(struct bora_filter_scanner *scanner,
                                                 const struct bora_model_type *type);
