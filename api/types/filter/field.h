/* From a field's name, such as joints[2].angle, to the steps that find it. */
#pragma once

#include "api/types/filter/locate.h"
#include "api/types/filter/scanner.h"

/* Whether a field of this struct or union can start with the word. */
bool bora_filter_has_member(const struct bora_model_type *type, const char *word);

/* The field ends at a primitive, string, enum or bitmask. */
struct bora_filter_field bora_filter_parse_field(struct bora_filter_scanner *scanner,
                                                 const struct bora_model_type *type);
