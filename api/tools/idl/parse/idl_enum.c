/* Enums and bitmasks. */
#include "api/tools/idl/parse/idl.h"

#include <inttypes.h>
#include <sys/param.h>

#include "api/tools/idl/parse/expression.h"

/* A name belongs to the enclosing scope, and may also be written with that of its type. */
static void bind_literal(struct bora_model *model, struct bora_model_type *type,
                         const struct bora_literal *literal)
{
    struct bora_symbol symbol = {
        .kind = BORA_SYMBOL_CONSTANT,
        .type = type,
        .value.integer =
            type->kind == BORA_KIND_ENUM ? literal->value : (__int128)1 << literal->value,
        .where = literal->where,
    };
    bora_idl_bind(model, literal->scoped_name, symbol);
    bora_idl_bind(model, bora_idl_scoped(model, type->name, literal->name, literal->where), symbol);
}

static struct bora_literal parse_literal(struct bora_cursor *cursor, struct bora_model_type *type,
                                         int64_t value, bool *is_default)
{
    bool is_enum = type->kind == BORA_KIND_ENUM;
    int64_t least = is_enum ? -((int64_t)1 << (type->bound - 1)) : 0;
    int64_t most = is_enum ? MIN(((int64_t)1 << type->bound) - 1, INT32_MAX) : type->bound - 1;
    struct bora_annotations annotations = bora_parse_all_annotations(cursor, ",");
    bora_take_integer(&annotations, is_enum ? BORA_AT_VALUE : BORA_AT_POSITION, least, most,
                      &value);
    if (!is_enum)
        bora_take_integer(&annotations, BORA_AT_VALUE, least, most, &value);
    *is_default = is_enum && bora_take_flag(&annotations, BORA_AT_DEFAULT_LITERAL);
    bora_finish_annotations(&annotations, is_enum ? "an enumerator" : "a flag");

    struct bora_literal literal = {.where = cursor->at->where};
    literal.name = bora_expect_name(cursor);
    literal.scoped_name =
        bora_idl_scoped(cursor->model, cursor->scope, literal.name, literal.where);
    if (is_enum && bora_accept(cursor, "="))
        value = bora_parse_integer(cursor, least, most, false);
    if (value > most)
        bora_model_fail(cursor->model, literal.where, "'%s' does not fit in %u bits", literal.name,
                        type->bound);
    if (value < 0 && type->bound < 32)
        type->omitted = "only an enum of 32 bits can have a negative value";
    literal.value = (int32_t)value;
    return literal;
}

struct bora_model_type *bora_parse_enumeration(struct bora_idl_parser *parser, enum bora_kind kind,
                                               struct bora_annotations *annotations)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    const char *name = bora_idl_scoped(model, cursor->scope, bora_expect_name(cursor), where);
    /* XTypes 1.1 writes a bitmask as an enum, whose values are positions. */
    if (bora_take_flag(annotations, BORA_AT_BIT_SET))
        kind = BORA_KIND_BITMASK;
    struct bora_model_type *type = bora_model_new(model, kind, name, where);
    bora_idl_bind_type(model, type);
    int64_t bits = 32;
    bora_take_integer(annotations, BORA_AT_BIT_BOUND, 1, kind == BORA_KIND_ENUM ? 32 : 64, &bits);
    type->bound = (uint32_t)bits;
    bool appendable =
        kind == BORA_KIND_ENUM && bora_idl_of(model)->options.extensibility == BORA_APPENDABLE;
    type->extensibility =
        bora_take_extensibility(annotations, appendable ? BORA_APPENDABLE : BORA_FINAL);

    struct bora_literal *literals = NULL;
    struct bora_table values = {0};
    bool has_default = false;
    int64_t next = 0;
    bora_expect(cursor, "{");
    do {
        bool is_default;
        struct bora_literal literal = parse_literal(cursor, type, next, &is_default);
        void **owner =
            bora_table_slot(model, &values, bora_model_format(model, "%" PRId32, literal.value));
        if (*owner)
            bora_model_fail(model, literal.where, "'%s' has the same value as '%s'", literal.name,
                            (const char *)*owner);
        *owner = (void *)literal.name;
        if (is_default && has_default)
            bora_model_fail(model, literal.where, "'%s' already has a default literal", name);
        has_default |= is_default;
        if (kind == BORA_KIND_ENUM && (is_default || !literals))
            type->default_literal = literal.value;

        if (type->literal_count == BORA_MODEL_MAX_MEMBERS)
            bora_model_fail(model, literal.where, "'%s' has more than %d enumerators", name,
                            BORA_MODEL_MAX_MEMBERS);
        bind_literal(model, type, &literal);
        literals = bora_model_extend(model, literals, type->literal_count, sizeof literal);
        literals[type->literal_count++] = literal;
        next = (int64_t)literal.value + 1;
    } while (bora_accept(cursor, ",") && !bora_token_is(cursor->at, "}"));
    bora_expect(cursor, "}");

    type->literals = literals;
    bora_idl_define(model, type);
    return type;
}
