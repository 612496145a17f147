/* Definitions: modules, constants, typedefs and key lists. */
#include "api/idl/parse/idl.h"

#include <string.h>

#include "api/idl/parse/expression.h"
#include "api/idl/parse/preprocessor.h"

static void parse_definition(struct bora_idl_parser *parser);

static void parse_module(struct bora_idl_parser *parser, struct bora_annotations *annotations)
{
    struct bora_idl_parser inner = *parser;
    struct bora_cursor *cursor = &inner.cursor;
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    cursor->scope = bora_model_scoped(model, cursor->scope, bora_expect_name(cursor), where);
    const struct bora_symbol *earlier = bora_table_get(&model->symbols, cursor->scope);
    if (!earlier || earlier->kind != BORA_SYMBOL_MODULE)
        bora_model_bind(model, cursor->scope,
                        (struct bora_symbol){.kind = BORA_SYMBOL_MODULE, .where = where});
    inner.hash_ids = bora_take_autoid(annotations, parser->hash_ids);
    bora_finish_annotations(annotations, "a module");

    bora_descend(cursor, "modules");
    bora_expect(cursor, "{");
    while (!bora_accept(cursor, "}"))
        parse_definition(&inner);
    parser->cursor.at = cursor->at;
}

static void parse_constant(struct bora_idl_parser *parser, struct bora_annotations *annotations)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_model *model = cursor->model;
    bora_finish_annotations(annotations, "a constant");
    struct bora_symbol symbol = {.kind = BORA_SYMBOL_CONSTANT};
    symbol.type = bora_parse_type(parser, annotations);
    symbol.where = cursor->at->where;
    const char *name =
        bora_model_scoped(model, cursor->scope, bora_expect_name(cursor), symbol.where);
    bora_expect(cursor, "=");
    symbol.value = bora_parse_value(cursor, symbol.type, false);
    bora_model_bind(model, name, symbol);
    bora_model_declare(model, BORA_DECLARES_CONSTANT, name, symbol.type, symbol.where)->value =
        symbol.value;
}

static bool same_type(const struct bora_model_type *a, const struct bora_model_type *b)
{
    if (a->name || b->name)
        return a == b;
    if (a->kind != b->kind || a->bound != b->bound || a->dimension_count != b->dimension_count)
        return false;
    for (size_t i = 0; i < a->dimension_count; i++) {
        if (a->dimensions[i] != b->dimensions[i])
            return false;
    }
    return !a->element || same_type(a->element, b->element);
}

/* ROS 2's generated files each repeat the typedefs that they use. */
static void define_alias(struct bora_model *model, const char *name, struct bora_model_type *target,
                         struct bora_location where)
{
    const struct bora_symbol *earlier = bora_table_get(&model->symbols, name);
    struct bora_model_type *alias = earlier ? earlier->type : NULL;
    if (!earlier || earlier->kind != BORA_SYMBOL_TYPE || alias->kind != BORA_KIND_ALIAS ||
        !same_type(alias->element, target)) {
        alias = bora_model_new(model, BORA_KIND_ALIAS, name, where);
        alias->element = target;
        bora_model_bind(model, name,
                        (struct bora_symbol){.kind = BORA_SYMBOL_TYPE,
                                             .type = bora_model_define(model, alias),
                                             .where = where});
    }
    bora_model_declare(model, BORA_DECLARES_TYPE, name, alias, where);
}

static void parse_typedef(struct bora_idl_parser *parser, struct bora_annotations *annotations)
{
    struct bora_cursor *cursor = &parser->cursor;
    bora_parse_more_annotations(cursor, annotations);
    struct bora_model_type *common = bora_parse_type(parser, annotations);
    bora_finish_annotations(annotations, "a typedef");
    do {
        struct bora_location where = cursor->at->where;
        struct bora_model_type *type = common;
        const char *name = bora_parse_declarator(parser, &type);
        define_alias(cursor->model, bora_model_scoped(cursor->model, cursor->scope, name, where),
                     type, where);
    } while (bora_accept(cursor, ","));
}

static void parse_keylist(struct bora_cursor *cursor)
{
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    const char *name;
    const struct bora_symbol *symbol = bora_expect_symbol(cursor, &name);
    if (symbol->kind != BORA_SYMBOL_TYPE || bora_resolve(symbol->type)->kind != BORA_KIND_STRUCT ||
        !symbol->type->defined)
        bora_model_fail(model, where, "'%s' is not a struct that has been defined", name);
    struct bora_model_type *type = bora_resolve(symbol->type);
    if (type->where.file != where.file)
        bora_model_fail(model, where, "a key list must be in the same file as its struct");
    while (!bora_token_is(cursor->at, ";")) {
        where = cursor->at->where;
        const char *path = bora_expect_name(cursor);
        for (size_t depth = 1; bora_accept(cursor, "."); depth++) {
            bora_model_check_depth(model, where, depth, "keys");
            path = bora_model_format(model, "%s.%s", path, bora_expect_name(cursor));
        }
        bora_model_add_key(model, type, path, where);
        bora_accept(cursor, ",");
    }
}

static void skip_annotation_declaration(struct bora_cursor *cursor)
{
    bora_expect(cursor, "annotation");
    bora_expect_name(cursor);
    bora_expect(cursor, "{");
    for (size_t open = 1; open; cursor->at++) {
        if (cursor->at->kind == BORA_TOKEN_END)
            bora_expected(cursor, "'}'");
        open += bora_token_is(cursor->at, "{");
        open -= bora_token_is(cursor->at, "}");
    }
}

static bool is_any(const struct bora_token *token, const char *const *words)
{
    while (*words && !bora_token_is(token, *words))
        words++;
    return *words;
}

static void parse_definition(struct bora_idl_parser *parser)
{
    static const char *const types[] = {"struct", "union", "enum", "bitmask", NULL};
    static const char *const unsupported[] = {
        "bitset", "interface", "exception", "valuetype", "native",    "abstract",
        "local",  "custom",    "import",    "component", "eventtype", NULL,
    };
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_annotations annotations = bora_parse_annotations(cursor);
    if (cursor->at->kind == BORA_TOKEN_KEYLIST) {
        bora_finish_annotations(&annotations, "a pragma");
        cursor->at++;
        parse_keylist(cursor);
    } else if (bora_accept(cursor, "module")) {
        parse_module(parser, &annotations);
    } else if (bora_accept(cursor, "const")) {
        parse_constant(parser, &annotations);
    } else if (bora_accept(cursor, "typedef")) {
        parse_typedef(parser, &annotations);
    } else if (bora_accept(cursor, "@")) {
        skip_annotation_declaration(cursor);
    } else if (is_any(cursor->at, types)) {
        bora_parse_type(parser, &annotations);
        bora_finish_annotations(&annotations, "a type of this kind");
    } else if (is_any(cursor->at, unsupported)) {
        bora_model_fail(cursor->model, cursor->at->where, "'%s' is not supported",
                        cursor->at->text);
    } else {
        bora_expected(cursor, *cursor->scope ? "a definition or '}'" : "a definition");
    }
    bora_expect(cursor, ";");
}

void bora_parse_idl(struct bora_model *model, struct bora_source source)
{
    struct bora_idl_parser parser = {.cursor = {model, bora_preprocess(model, source), "", 0}};
    while (parser.cursor.at->kind != BORA_TOKEN_END)
        parse_definition(&parser);
}
