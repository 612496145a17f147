/* Literals and parameters. What one means depends on the field that it is compared with. */
#pragma once

#include "api/types/filter/scanner.h"
#include "api/types/filter/value.h"

bool bora_filter_is_text(const struct bora_model_type *type);

/* The value of a word, number or string, to compare with a field of this type. */
struct bora_filter_value bora_filter_literal(struct bora_model *model,
                                             struct bora_filter_token token,
                                             const struct bora_model_type *type);

/* The same for a parameter's text, which is always one value and never part of the expression. */
struct bora_filter_value bora_filter_parameter(struct bora_model *model, size_t number,
                                               const char *text,
                                               const struct bora_model_type *type);
