/* JSON to the values that hold no others: numbers, characters, enumerators, bitmasks, bitsets and
 * strings. */
#pragma once

#include "api/tools/cli/sample/sample.h"

/* Each returns NULL, or else what was expected instead, for free(). Nothing is rounded but a real
 * number, and nothing is cut short. */

/* A string's text is for free(), as `value->text` or `value->wide_text`, whatever is returned. */
char *cli_read_value(const struct bora_model_type *resolved, const json_t *json,
                     struct bora_value *value);

/* Also takes a number in quotes, which keeps the digits that a double would lose. */
char *cli_read_long_double(const struct bora_model_type *resolved, const json_t *json,
                           long double *value);

/* `bytes` has room for half of the string's length. */
char *cli_read_hex(const json_t *string, uint8_t *bytes);
