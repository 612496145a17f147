/* Values as they are written, and their conversion to the type that they are for. */
#pragma once

#include "api/tools/idl/parse/symbols.h"

enum bora_operand_kind {
    BORA_OPERAND_INTEGER,
    BORA_OPERAND_REAL,
    BORA_OPERAND_BOOL,
    BORA_OPERAND_CHAR,
    BORA_OPERAND_TEXT,
    BORA_OPERAND_ENUMERATOR,
};

struct bora_operand {
    enum bora_operand_kind kind;
    struct bora_value value;
    const struct bora_model_type *type; /* an enumerator's */
    struct bora_location where;
};

/* An unsigned number. `octal`: a leading zero means base 8. */
struct bora_operand bora_read_number(struct bora_model *model, const char *text, bool octal,
                                     struct bora_location where);

/* Resolves IDL's escapes. `wide`: a numeric escape is a code point, to be written as UTF-8. */
const char *bora_unescape(struct bora_model *model, const char *text, bool wide,
                          struct bora_location where);

/* Fails unless the operand is a value of the type. */
struct bora_value bora_convert(struct bora_model *model, struct bora_operand operand,
                               const struct bora_model_type *type);

/* False if the type is no integer, octet or bitmask. */
bool bora_integer_range(const struct bora_model_type *type, __int128 *least, __int128 *most);
