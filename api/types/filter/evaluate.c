/* Runs a compiled filter on a payload. This is the only part that runs on a worker. */
#include "api/types/filter/program.h"

static bool read_value(bora_cdr_reader *in, const struct bora_filter_field *field,
                       struct bora_filter_value *value)
{
    const struct bora_model_type *type = field->steps[field->count - 1].part;
    value->kind = BORA_FILTER_TEXT;
    if (bora_is_string(type)) {
        /* This checks the bound, which limits the cost of a field that is used as a pattern. */
        BORA_TRY(bora_read_text(in, type, &value->text));
        if (type->kind == BORA_KIND_STRING)
            value->text.size = (uint32_t)strnlen((const char *)value->text.bytes, value->text.size);
        return true;
    }
    uint64_t bits = 0;
    uint8_t width = (uint8_t)type->width;
    BORA_TRY(bora_read_bits(in, width, &bits));
    if (type->kind == BORA_KIND_CHAR || type->kind == BORA_KIND_WCHAR) {
        value->text =
            (struct bora_text){bora_cdr_skipped(in, width), bits ? width : 0, width, in->swap};
    } else if (bora_is_real(type)) {
        value->kind = BORA_FILTER_REAL;
        value->real = bora_as_real(type, bits);
    } else {
        value->kind = BORA_FILTER_INTEGER;
        value->integer = field->bitfield ? bora_bitfield_value(field->bitfield, bits)
                                         : bora_as_integer(type, bits);
    }
    return true;
}

/* Gives what decoding the sample would. A value that is read from it is kept in `room`. */
static const struct bora_filter_value *value_of(const struct bora_filter_operand *operand,
                                                const bora_cdr_reader *sample,
                                                struct bora_filter_value *room)
{
    static const struct bora_filter_value missing = {.kind = BORA_FILTER_MISSING};
    const struct bora_filter_field *field = &operand->field;
    if (field->count == 0)
        return &operand->constant;
    bora_cdr_reader in = *sample;
    for (size_t i = 0; i < field->count; i++) {
        enum bora_presence presence = bora_take_step(&in, &field->steps[i]);
        if (presence != BORA_PART_PRESENT)
            return presence == BORA_PART_DEFAULTED ? &field->defaults[i] : &missing;
    }
    return read_value(&in, field, room) ? room : &missing;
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
