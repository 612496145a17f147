/* A compiled filter. All its parts belong to the model that holds its type. */
#pragma once

#include "api/types/filter/field.h"
#include "api/types/filter/filter.h"

/* A field of the sample, or a constant. */
struct bora_filter_operand {
    struct bora_filter_field field; /* with no steps for a constant */
    struct bora_filter_value constant;
};

enum bora_filter_operation {
    BORA_FILTER_ALL,
    BORA_FILTER_ANY,
    BORA_FILTER_COMPARE,
    BORA_FILTER_LIKE,
};

/* There is no NOT: the parser moves it down into the predicates' outcomes. A predicate on a value
 * that a sample lacks has no outcome, so it fails either way, as in SQL. */
struct bora_filter_node {
    enum bora_filter_operation operation;
    struct bora_filter_node *children; /* of ALL and ANY */
    struct bora_filter_node *next;

    unsigned outcomes; /* those that pass */
    uint32_t escape;   /* in a pattern; 0 for none */
    struct bora_filter_operand left;
    struct bora_filter_operand right;
};

struct bora_filter {
    struct bora_model *model;
    bora_cdr_extensibility extensibility;
    const struct bora_filter_node *condition;
};
