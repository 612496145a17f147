/* Source text in C or C++, for any back end: indented lines, and literals. Everything runs under
 * bora_model_try(), and strings belong to the model. */
#pragma once

#include "api/types/model/build.h"

/* Text that is being written. It is empty when all but `model` is zeroed. */
struct bora_code {
    struct bora_model *model;
    char *bytes;
    size_t length;
    size_t capacity;
    unsigned indent;
};

/* Writes lines, indented as their braces and case labels say. */
void bora_code_line(struct bora_code *code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A value of a primitive, bitmask or string type. Each language names its enumerators itself. */
const char *bora_code_literal(struct bora_model *model, const struct bora_model_type *type,
                              struct bora_value value);
const char *bora_code_string(struct bora_model *model, const char *text);
