#include "api/types/filter/field.h"

#include <inttypes.h>
#include <stdlib.h>

/* As in IDL, an underscore lets a name be a keyword. */
static const struct bora_member *find_member(const struct bora_model_type *type, const char *word)
{
    word += *word == '_';
    return bora_find_member(type, word, strlen(word));
}

static bool is_discriminator(const struct bora_model_type *type, const char *word)
{
    return type->kind == BORA_KIND_UNION && strcmp(word, "_d") == 0;
}

bool bora_filter_has_member(const struct bora_model_type *type, const char *word)
{
    return is_discriminator(type, word) || find_member(type, word);
}

static void parse_member(struct bora_filter_scanner *scanner, struct bora_step *step)
{
    if (scanner->token.kind != BORA_FILTER_WORD)
        bora_filter_expected(scanner, "a member's name");
    struct bora_filter_token name = bora_filter_take(scanner);
    if (is_discriminator(step->whole, name.text)) {
        step->part = bora_resolve(step->whole->element);
        return;
    }
    step->member = find_member(step->whole, name.text);
    if (!step->member)
        bora_model_fail(scanner->model, name.where, "%s has no member '%.60s'", step->whole->name,
                        name.text);
    step->part = bora_resolve(step->member->type);
}

static const struct bora_bitfield *parse_bitfield(struct bora_filter_scanner *scanner,
                                                  const struct bora_model_type *type)
{
    if (!bora_filter_accept(scanner, ".") || scanner->token.kind != BORA_FILTER_WORD)
        bora_filter_expected(
            scanner, bora_model_format(scanner->model, "'.' and a field of %s", type->name));
    struct bora_filter_token name = bora_filter_take(scanner);
    for (size_t i = 0; i < type->bitfield_count; i++) {
        if (strcmp(type->bitfields[i].name, name.text + (*name.text == '_')) == 0)
            return &type->bitfields[i];
    }
    bora_model_fail(scanner->model, name.where, "%s has no field '%.60s'", type->name, name.text);
}

static uint64_t parse_subscript(struct bora_filter_scanner *scanner, uint32_t length)
{
    if (!bora_filter_accept(scanner, "["))
        bora_filter_expected(scanner, "'[' and the index of an element");
    const char *text = scanner->token.text;
    uint64_t index = strtoull(text, NULL, 10);
    if (scanner->token.kind != BORA_FILTER_NUMBER || text[strspn(text, "0123456789")] ||
        index >= length)
        bora_filter_expected(
            scanner, bora_model_format(scanner->model, "an index from 0 to %" PRIu32, length - 1));
    bora_filter_take(scanner);
    bora_filter_expect(scanner, "]");
    return index;
}

static void parse_element(struct bora_filter_scanner *scanner, struct bora_step *step)
{
    const struct bora_model_type *type = step->whole;
    if (type->kind == BORA_KIND_SEQUENCE) {
        step->index = parse_subscript(scanner, bora_cdr_bound(type));
        step->part = bora_resolve(type->element);
        return;
    }
    for (; type->kind == BORA_KIND_ARRAY; type = bora_resolve(type->element)) {
        for (size_t i = 0; i < type->dimension_count; i++)
            step->index =
                step->index * type->dimensions[i] + parse_subscript(scanner, type->dimensions[i]);
    }
    step->part = type;
}

static struct bora_filter_value
as_value(struct bora_model *model, const struct bora_model_type *type, struct bora_value value)
{
    struct bora_text text = {.width = 1};
    switch (type->kind) {
    case BORA_KIND_FLOAT32:
        return (struct bora_filter_value){BORA_FILTER_REAL, .real = (float)value.real};
    case BORA_KIND_FLOAT64:
        return (struct bora_filter_value){BORA_FILTER_REAL, .real = value.real};
    case BORA_KIND_STRING:
    case BORA_KIND_WSTRING:
        text = bora_constant_text(type, &value);
        break;
    case BORA_KIND_CHAR:
    case BORA_KIND_WCHAR:
        text.width = (uint8_t)type->layout.size;
        text.bytes = memcpy(bora_model_allocate(model, text.width), &value.integer, text.width);
        text.size = value.integer ? text.width : 0;
        break;
    default:
        return (struct bora_filter_value){BORA_FILTER_INTEGER, .integer = value.integer};
    }
    return (struct bora_filter_value){BORA_FILTER_TEXT, .text = text};
}

/* The field's value if the part that `step` leads to has its default value. */
static struct bora_filter_value find_default(struct bora_model *model, const struct bora_step *step,
                                             const struct bora_step *last)
{
    static const struct bora_filter_value missing = {.kind = BORA_FILTER_MISSING};
    for (; step <= last; step++) {
        const struct bora_model_type *whole = step->whole;
        const struct bora_member *member = step->member;
        if (whole->kind == BORA_KIND_SEQUENCE || (member && member->optional))
            return missing;
        if (member && whole->kind == BORA_KIND_UNION &&
            member != bora_select(whole, bora_resolve(whole->element)->default_literal))
            return missing;
        if (member && member->defaults)
            return last->index < member->default_count
                       ? as_value(model, last->part, member->defaults[last->index])
                       : missing;
    }
    return as_value(model, last->part, (struct bora_value){.integer = last->part->default_literal});
}

struct bora_filter_field bora_filter_parse_field(struct bora_filter_scanner *scanner,
                                                 const struct bora_model_type *type)
{
    struct bora_model *model = scanner->model;
    struct bora_filter_field field = {0};
    struct bora_location start = scanner->token.where;
    do {
        bora_model_check_depth(model, scanner->token.where, field.count + 1, "a field's parts");
        field.steps = bora_model_extend(model, field.steps, field.count, sizeof *field.steps);
        struct bora_step *step = &field.steps[field.count++];
        step->whole = type;
        if (bora_is_collection(type))
            parse_element(scanner, step);
        else if (field.count == 1 || bora_filter_accept(scanner, "."))
            parse_member(scanner, step);
        else
            bora_filter_expected(scanner,
                                 bora_model_format(model, "'.' and a member of %s", type->name));
        bora_plan_step(step);
        type = step->part;
    } while (bora_is_aggregate(type) || bora_is_collection(type));

    if (type->kind == BORA_KIND_FLOAT128)
        bora_model_fail(model, start, "this field is a long double, which a filter cannot compare");
    if (type->kind == BORA_KIND_BITSET)
        field.bitfield = parse_bitfield(scanner, type);
    struct bora_location where = scanner->token.where;
    if (bora_filter_accept(scanner, ".") || bora_filter_accept(scanner, "["))
        bora_model_fail(model, where, "this field has no members or elements");
    field.defaults = bora_model_allocate(model, field.count * sizeof *field.defaults);
    for (size_t i = 0; i < field.count; i++)
        field.defaults[i] = find_default(model, &field.steps[i], &field.steps[field.count - 1]);
    return field;
}
