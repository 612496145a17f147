/* Bitsets. */
#include "api/tools/idl/parse/idl.h"

#include <string.h>

#include "api/tools/idl/parse/expression.h"

#define MAX_BITS 64

static void inherit(struct bora_idl_parser *parser, struct bora_model_type *type)
{
    struct bora_model *model = parser->cursor.model;
    struct bora_location where = parser->cursor.at->where;
    const char *name;
    const struct bora_symbol *symbol = bora_expect_symbol(&parser->cursor, &name);
    const struct bora_model_type *base =
        symbol->kind == BORA_SYMBOL_TYPE ? bora_resolve(symbol->type) : NULL;
    if (!base || base->kind != BORA_KIND_BITSET)
        bora_model_fail(model, where, "'%s' is not a bitset", name);
    for (size_t i = 0; i < base->bitfield_count; i++)
        bora_model_add_bitfield(model, type, base->bitfields[i]);
    type->bound = base->bound;
}

/* The type that holds a bitfield. Unless one is given, it is the smallest that has room. */
static enum bora_kind parse_holder(struct bora_idl_parser *parser, unsigned bits)
{
    struct bora_cursor *cursor = &parser->cursor;
    if (!bora_accept(cursor, ","))
        return bits == 1    ? BORA_KIND_BOOL
               : bits <= 8  ? BORA_KIND_UINT8
               : bits <= 16 ? BORA_KIND_UINT16
               : bits <= 32 ? BORA_KIND_UINT32
                            : BORA_KIND_UINT64;
    struct bora_location where = cursor->at->where;
    struct bora_annotations annotations = bora_parse_annotations(cursor);
    const struct bora_model_type *holder = bora_resolve(bora_parse_type(parser, &annotations));
    if (!bora_can_hold_bitfield(holder->kind) ||
        bits > (holder->kind == BORA_KIND_BOOL ? 1 : 8 * holder->width))
        bora_model_fail(cursor->model, where,
                        "expected a boolean, octet or integer that holds %u bits", bits);
    return holder->kind;
}

static void name_field(struct bora_cursor *cursor, struct bora_model_type *type,
                       struct bora_bitfield field)
{
    struct bora_location where = cursor->at->where;
    field.name = bora_expect_name(cursor);
    for (size_t i = 0; i < type->bitfield_count; i++) {
        if (strcmp(type->bitfields[i].name, field.name) == 0)
            bora_model_fail(cursor->model, where, "'%s' already has a field '%s'", type->name,
                            field.name);
    }
    bora_model_add_bitfield(cursor->model, type, field);
}

/* Each name is a field of that size. With no name, the bits are unused. */
static void parse_fields(struct bora_idl_parser *parser, struct bora_model_type *type)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_annotations annotations = bora_parse_annotations(cursor);
    bora_finish_data_annotations(&annotations, "a bitfield");
    bora_expect(cursor, "bitfield");
    bora_expect(cursor, "<");
    struct bora_bitfield field = {.bits = (uint8_t)bora_parse_integer(cursor, 1, MAX_BITS, true)};
    field.holder = parse_holder(parser, field.bits);
    bora_expect(cursor, ">");
    do {
        field.position = (uint8_t)type->bound;
        type->bound += field.bits;
        if (type->bound > MAX_BITS)
            bora_model_fail(cursor->model, cursor->at->where, "'%s' has more than %d bits",
                            type->name, MAX_BITS);
        if (!bora_token_is(cursor->at, ";"))
            name_field(cursor, type, field);
    } while (bora_accept(cursor, ","));
    bora_expect(cursor, ";");
}

struct bora_model_type *bora_parse_bitset(struct bora_idl_parser *parser,
                                          struct bora_annotations *annotations)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    const char *name = bora_idl_scoped(model, cursor->scope, bora_expect_name(cursor), where);
    struct bora_model_type *type = bora_model_new(model, BORA_KIND_BITSET, name, where);
    bora_take_extensibility(annotations, BORA_FINAL); /* which changes nothing on the wire */
    if (bora_accept(cursor, ":"))
        inherit(parser, type);
    bora_expect(cursor, "{");
    while (!bora_accept(cursor, "}"))
        parse_fields(parser, type);
    if (type->bitfield_count == 0)
        type->omitted = "a bitset needs a field that has a name";
    bora_idl_bind_type(model, type);
    bora_idl_define(model, type);
    return type;
}
