#include "api/types/filter/program.h"

static const struct bora_filter_value *value_of(const struct bora_filter_operand *operand,
                                                const bora_cdr_reader *sample,
                                                struct bora_filter_value *room)
{
    if (operand->field.count == 0)
        return &operand->constant;
    bora_filter_locate(&operand->field, *sample, room);
    return room;
}

static bool predicate_holds(const struct bora_filter_node *node, const bora_cdr_reader *sample)
{
    struct bora_filter_value room[2];
    const struct bora_filter_value *left = value_of(&node->left, sample, &room[0]);
    const struct bora_filter_value *right = value_of(&node->right, sample, &room[1]);
    if (left->kind == BORA_FILTER_MISSING || right->kind == BORA_FILTER_MISSING)
        return false;
    if (node->operation == BORA_FILTER_COMPARE)
        return node->outcomes & bora_filter_compare(left, right);
    bool alike = bora_filter_like(left->text, right->text, node->escape);
    return node->outcomes & (alike ? BORA_FILTER_EQUAL : BORA_FILTER_UNORDERED);
}

static bool holds(const struct bora_filter_node *node, const bora_cdr_reader *sample)
{
    if (!node->children)
        return predicate_holds(node, sample);
    bool decisive = node->operation == BORA_FILTER_ANY;
    for (node = node->children; node; node = node->next) {
        if (holds(node, sample) == decisive)
            return decisive;
    }
    return !decisive;
}

bool bora_filter_accepts(const struct bora_filter *filter, const uint8_t *serialised, size_t size)
{
    bora_cdr_reader sample;
    return bora_cdr_begin(&sample, serialised, size, filter->extensibility, false) &&
           holds(filter->condition, &sample);
}
