/* References to types, and types that have no name. */
#include "api/tools/idl/parse/idl.h"

#include <string.h>

#include "api/tools/idl/parse/expression.h"
#include "api/tools/idl/parse/omission.h"

#define MAX_BOUND INT32_MAX

static bool has_wchar32(const struct bora_model *model)
{
    return bora_idl_of(model)->options.wchar32 || bora_idl_of(model)->options.ros;
}

static bool parse_primitive(struct bora_cursor *cursor, enum bora_kind *kind)
{
    static const struct {
        const char *words[3];
        enum bora_kind kind;
    } spellings[] = {
        {{"unsigned", "long", "long"}, BORA_KIND_UINT64},
        {{"unsigned", "long"}, BORA_KIND_UINT32},
        {{"unsigned", "short"}, BORA_KIND_UINT16},
        {{"long", "long"}, BORA_KIND_INT64},
        {{"long", "double"}, BORA_KIND_FLOAT128},
        {{"long"}, BORA_KIND_INT32},
        {{"short"}, BORA_KIND_INT16},
        {{"boolean"}, BORA_KIND_BOOL},
        {{"octet"}, BORA_KIND_OCTET},
        {{"char"}, BORA_KIND_CHAR},
        {{"wchar"}, BORA_KIND_WCHAR},
        {{"int8"}, BORA_KIND_INT8},
        {{"uint8"}, BORA_KIND_UINT8},
        {{"int16"}, BORA_KIND_INT16},
        {{"uint16"}, BORA_KIND_UINT16},
        {{"int32"}, BORA_KIND_INT32},
        {{"uint32"}, BORA_KIND_UINT32},
        {{"int64"}, BORA_KIND_INT64},
        {{"uint64"}, BORA_KIND_UINT64},
        {{"float"}, BORA_KIND_FLOAT32},
        {{"double"}, BORA_KIND_FLOAT64},
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        const char *const *words = spellings[i].words;
        size_t count = 0;
        while (count < 3 && words[count] && bora_token_is(cursor->at + count, words[count]))
            count++;
        if (count == 3 || !words[count]) {
            cursor->at += count;
            *kind = spellings[i].kind;
            return true;
        }
    }
    return false;
}

static struct bora_model_type *parse_string(struct bora_cursor *cursor, enum bora_kind kind,
                                            struct bora_location where)
{
    uint32_t bound = 0;
    if (bora_accept(cursor, "<")) {
        bound = (uint32_t)bora_parse_integer(cursor, 1, MAX_BOUND, true);
        bora_expect(cursor, ">");
    }
    return bora_model_string(cursor->model, kind, bound, has_wchar32(cursor->model), where);
}

static struct bora_model_type *parse_element(struct bora_idl_parser *parser, const char *what)
{
    struct bora_annotations annotations = bora_parse_annotations(&parser->cursor);
    bora_finish_data_annotations(&annotations, what);
    return bora_parse_type(parser, &annotations);
}

/* Reads the rest, after the type of the elements. */
static struct bora_model_type *finish_sequence(struct bora_cursor *cursor,
                                               struct bora_model_type *element,
                                               struct bora_location where)
{
    uint32_t bound = 0;
    if (bora_accept(cursor, ","))
        bound = (uint32_t)bora_parse_integer(cursor, 1, MAX_BOUND, true);
    bora_expect(cursor, ">");
    return bora_model_sequence(cursor->model, element, bound, where);
}

static struct bora_model_type *parse_sequence(struct bora_idl_parser *parser,
                                              struct bora_location where)
{
    bora_expect(&parser->cursor, "<");
    return finish_sequence(&parser->cursor, parse_element(parser, "the elements of a sequence"),
                           where);
}

/* A map's entry is named for the member or typedef that comes after the last '>', and is numbered
 * if the map is inside another. */
static const char *name_entry(const struct bora_idl_parser *parser, struct bora_location where)
{
    struct bora_cursor ahead = parser->cursor;
    while (ahead.at->kind != BORA_TOKEN_END && !bora_token_is(ahead.at, ";") &&
           !(ahead.at->kind == BORA_TOKEN_WORD && bora_token_is(ahead.at - 1, ">")))
        ahead.at++;
    const char *name = bora_model_format(ahead.model, "%s_entry", bora_expect_name(&ahead));
    if (parser->maps)
        name = bora_model_format(ahead.model, "%s%u", name, parser->maps + 1);
    return bora_idl_scoped(ahead.model, ahead.scope, name, where);
}

static struct bora_model_type *parse_map(struct bora_idl_parser *parser, struct bora_location where)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_model *model = cursor->model;
    bora_expect(cursor, "map");
    bora_expect(cursor, "<");
    parser->maps++;
    struct bora_model_type *key = parse_element(parser, "the keys of a map");
    if (!bora_resolve(key)->width) {
        bora_unsupported(model, "a map's keys must be numbers, enums or strings");
        key = bora_model_primitive(model, BORA_KIND_OCTET, false);
    }
    bora_expect(cursor, ",");
    struct bora_model_type *value = parse_element(parser, "the values of a map");
    parser->maps--;

    const char *name = name_entry(parser, where);
    struct bora_model_type *entry = bora_model_map_entry(model, name, key, value, where);
    if (value->defined)
        bora_model_define(model, entry);
    bora_idl_declare(model, value->defined ? BORA_DECLARES_TYPE : BORA_DECLARES_FORWARD, name,
                     entry, where);
    return finish_sequence(cursor, entry, where);
}

/* Whether the next word is one of these keywords. Older IDL may use it as a type's name. */
static bool is_keyword(const struct bora_cursor *cursor, const char *const *words)
{
    struct bora_cursor ahead = *cursor;
    const char *name;
    return bora_token_is_any(cursor->at, words) && !bora_token_is(cursor->at + 1, "::") &&
           !bora_find_symbol(&ahead, &name);
}

/* Passes a type that cannot be supported, if one is next. */
static bool parse_unsupported(struct bora_cursor *cursor)
{
    static const char *const words[] = {"any", "fixed", "Object", "ValueBase", NULL};
    const char *name = cursor->at->text;
    if (!is_keyword(cursor, words))
        return false;
    cursor->at++;
    for (size_t open = bora_accept(cursor, "<"); open; cursor->at++) {
        if (cursor->at->kind == BORA_TOKEN_END || bora_token_is(cursor->at, ";"))
            bora_expected(cursor, "'>'");
        open += bora_token_is(cursor->at, "<");
        open -= bora_token_is(cursor->at, ">");
    }
    bora_unsupported(cursor->model, "'%s' is not supported", name);
    return true;
}

static struct bora_model_type *parse_reference(struct bora_cursor *cursor)
{
    struct bora_location where = cursor->at->where;
    if (cursor->at->kind != BORA_TOKEN_WORD && !bora_token_is(cursor->at, "::"))
        bora_expected(cursor, "a type");
    if (bora_accept(cursor, "unsigned"))
        bora_expected(cursor, "'short' or 'long'");
    const char *name;
    const struct bora_symbol *symbol = bora_expect_symbol(cursor, &name);
    if (symbol->kind != BORA_SYMBOL_TYPE)
        bora_model_fail(cursor->model, where, "'%s' is not a type", name);
    if (symbol->type->omitted)
        bora_unsupported(cursor->model, "it uses '%s'", symbol->type->name);
    return symbol->type;
}

static struct bora_model_type *parse_any_type(struct bora_idl_parser *parser,
                                              struct bora_annotations *annotations)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_location where = cursor->at->where;
    /* Any type can stand in, since what holds it is left out. */
    if (parse_unsupported(cursor))
        return bora_model_primitive(cursor->model, BORA_KIND_OCTET, false);
    enum bora_kind kind;
    bool sized_name = strpbrk(cursor->at->text, "136");
    if (parse_primitive(cursor, &kind))
        return bora_model_primitive(
            cursor->model, kind, kind == BORA_KIND_WCHAR ? has_wchar32(cursor->model) : sized_name);
    if (bora_accept(cursor, "string"))
        return parse_string(cursor, BORA_KIND_STRING, where);
    if (bora_accept(cursor, "wstring"))
        return parse_string(cursor, BORA_KIND_WSTRING, where);
    /* OpenSplice takes it in any case. */
    if (strcasecmp(cursor->at->text, "sequence") == 0 && cursor->at->kind == BORA_TOKEN_WORD &&
        bora_token_is(cursor->at + 1, "<")) {
        cursor->at++;
        return parse_sequence(parser, where);
    }
    if (bora_token_is(cursor->at, "map") && bora_token_is(cursor->at + 1, "<"))
        return parse_map(parser, where);
    if (is_keyword(cursor, (const char *const[]){"bitset", NULL})) {
        cursor->at++;
        return bora_parse_bitset(parser, annotations);
    }
    if (bora_token_is(cursor->at, "struct") || bora_starts_struct_value(cursor)) {
        cursor->at++;
        return bora_parse_aggregate(parser, BORA_KIND_STRUCT, annotations);
    }
    if (bora_accept(cursor, "union"))
        return bora_parse_aggregate(parser, BORA_KIND_UNION, annotations);
    if (bora_accept(cursor, "enum"))
        return bora_parse_enumeration(parser, BORA_KIND_ENUM, annotations);
    if (bora_accept(cursor, "bitmask"))
        return bora_parse_enumeration(parser, BORA_KIND_BITMASK, annotations);
    return parse_reference(cursor);
}

struct bora_model_type *bora_parse_type(struct bora_idl_parser *parser,
                                        struct bora_annotations *annotations)
{
    bora_descend(&parser->cursor, "modules and types");
    struct bora_model_type *type = parse_any_type(parser, annotations);
    bora_ascend(&parser->cursor);
    return type;
}

const char *bora_parse_declarator(struct bora_idl_parser *parser, struct bora_model_type **type)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_location where = cursor->at->where;
    const char *name = bora_expect_name(cursor);
    uint32_t *dimensions = NULL;
    size_t count = 0;
    while (bora_accept(cursor, "[")) {
        dimensions = bora_model_extend(cursor->model, dimensions, count, sizeof *dimensions);
        dimensions[count++] = (uint32_t)bora_parse_integer(cursor, 1, MAX_BOUND, false);
        bora_expect(cursor, "]");
    }
    if (count)
        *type = bora_model_array(cursor->model, *type, dimensions, count, where);
    return name;
}
