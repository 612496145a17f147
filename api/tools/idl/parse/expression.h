/* Constant expressions. Integers are exact from -2^63 to 2^64 - 1, and anything else is refused. */
#pragma once

#include "api/tools/idl/parse/cursor.h"

/* An IDL expression, as a value of `type`. `in_brackets`: it stands between < and >, so >> is no
 * shift. */
struct bora_value bora_parse_value(struct bora_cursor *cursor, const struct bora_model_type *type,
                                   bool in_brackets);

/* An integer expression, which must be from `least` to `most`. */
int64_t bora_parse_integer(struct bora_cursor *cursor, int64_t least, int64_t most,
                           bool in_brackets);

/* The condition of an #if, with C's comparisons and logic, and 0 for any name. */
bool bora_parse_condition(struct bora_cursor *cursor);
