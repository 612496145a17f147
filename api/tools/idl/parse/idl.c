/* Definitions: modules, constants and typedefs. */
#include "api/tools/idl/parse/idl.h"

#include <string.h>

#include "api/tools/idl/parse/expression.h"
#include "api/tools/idl/parse/omission.h"
#include "api/tools/idl/parse/preprocessor.h"

static void parse_definition(struct bora_idl_parser *parser);

/* `inner` is after the first name of "module M<typename T> {...}" or "module M<long> N". */
static void parse_template_module(struct bora_idl_parser *parser, struct bora_cursor *inner,
                                  struct bora_location where)
{
    if (!bora_token_is(inner->at, "<") && !bora_token_is(inner->at, "::"))
        bora_expected(inner, "'{'");
    bora_skip_to(inner, ";");
    bora_idl_warn(inner->model, where, "'%s' is left out: template modules are not supported",
                  inner->scope);
    parser->cursor.at = inner->at;
}

static void parse_module(struct bora_idl_parser *parser, struct bora_annotations *annotations)
{
    struct bora_idl_parser inner = *parser;
    struct bora_cursor *cursor = &inner.cursor;
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    cursor->scope = bora_idl_scoped(model, cursor->scope, bora_expect_name(cursor), where);
    if (!bora_token_is(cursor->at, "{")) {
        parse_template_module(parser, cursor, where);
        return;
    }
    const struct bora_symbol *earlier = bora_table_get(&bora_idl_of(model)->symbols, cursor->scope);
    if (!earlier || earlier->kind != BORA_SYMBOL_MODULE)
        bora_idl_bind(model, cursor->scope,
                      (struct bora_symbol){.kind = BORA_SYMBOL_MODULE, .where = where});
    inner.hash_ids = bora_take_autoid(annotations, parser->hash_ids);
    if (annotations->names[BORA_AT_DEFAULT_NESTED])
        inner.nested = bora_take_flag(annotations, BORA_AT_DEFAULT_NESTED);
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
    const char *outer = bora_begin_definition(model);
    symbol.type = bora_parse_type(parser, annotations);
    const char *omitted = bora_end_definition(model, outer);
    symbol.where = cursor->at->where;
    const char *name =
        bora_idl_scoped(model, cursor->scope, bora_expect_name(cursor), symbol.where);
    bora_expect(cursor, "=");
    if (omitted) {
        bora_declare_omitted(model, name, omitted, symbol.where);
        bora_skip_to(cursor, ";");
        return;
    }
    symbol.value = bora_parse_value(cursor, symbol.type, false);
    bora_idl_bind(model, name, symbol);
    bora_idl_declare(model, BORA_DECLARES_CONSTANT, name, symbol.type, symbol.where)->value =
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
    const struct bora_symbol *earlier = bora_table_get(&bora_idl_of(model)->symbols, name);
    struct bora_model_type *alias = earlier ? earlier->type : NULL;
    if (!earlier || earlier->kind != BORA_SYMBOL_TYPE || alias->kind != BORA_KIND_ALIAS ||
        !same_type(alias->element, target)) {
        alias = bora_model_new(model, BORA_KIND_ALIAS, name, where);
        alias->element = target;
        alias->omitted = bora_idl_of(model)->unsupported;
        bora_idl_bind_type(model, bora_model_define(model, alias));
    }
    bora_idl_declare(model, BORA_DECLARES_TYPE, name, alias, where);
}

static void parse_typedef(struct bora_idl_parser *parser, struct bora_annotations *annotations)
{
    struct bora_cursor *cursor = &parser->cursor;
    const char *outer = bora_begin_definition(cursor->model);
    bora_parse_more_annotations(cursor, annotations);
    struct bora_model_type *common = bora_parse_type(parser, annotations);
    bora_finish_data_annotations(annotations, "a typedef");
    do {
        struct bora_location where = cursor->at->where;
        struct bora_model_type *type = common;
        const char *name = bora_parse_declarator(parser, &type);
        define_alias(cursor->model, bora_idl_scoped(cursor->model, cursor->scope, name, where),
                     type, where);
    } while (bora_accept(cursor, ","));
    bora_end_definition(cursor->model, outer);
}

/* Reads one that an interface can hold too, up to its ';'. False if none is next. */
static bool parse_common_definition(struct bora_idl_parser *parser,
                                    struct bora_annotations *annotations)
{
    static const char *const types[] = {"struct", "union", "enum", "bitmask", "bitset", NULL};
    struct bora_cursor *cursor = &parser->cursor;
    if (bora_accept(cursor, "const")) {
        parse_constant(parser, annotations);
    } else if (bora_accept(cursor, "typedef")) {
        parse_typedef(parser, annotations);
    } else if (bora_token_is_any(cursor->at, types) || bora_starts_struct_value(cursor)) {
        const char *outer = bora_begin_definition(cursor->model);
        bora_parse_type(parser, annotations);
        bora_end_definition(cursor->model, outer);
        bora_finish_annotations(annotations, "a type of this kind");
    } else {
        return bora_parse_interface(parser);
    }
    return true;
}

bool bora_parse_inner_definition(struct bora_idl_parser *parser)
{
    if (bora_parse_key_pragma(parser))
        return true;
    const struct bora_token *start = parser->cursor.at;
    struct bora_annotations annotations = bora_parse_all_annotations(&parser->cursor, ";");
    bool found = parse_common_definition(parser, &annotations);
    if (found)
        bora_expect(&parser->cursor, ";");
    else
        parser->cursor.at = start;
    return found;
}

static void parse_definition(struct bora_idl_parser *parser)
{
    struct bora_cursor *cursor = &parser->cursor;
    if (bora_parse_key_pragma(parser) || bora_accept(cursor, ";"))
        return;
    struct bora_annotations annotations = bora_parse_all_annotations(cursor, ";");
    if (bora_accept(cursor, "module"))
        parse_module(parser, &annotations);
    else if (!bora_parse_annotation_declaration(cursor) &&
             !parse_common_definition(parser, &annotations))
        bora_expected(cursor, *cursor->scope ? "a definition or '}'" : "a definition");
    bora_expect(cursor, ";");
}

void bora_parse_idl(struct bora_model *model, struct bora_matched_writer source)
{
    struct bora_key_pragmas pragmas = {0};
    struct bora_idl_parser parser = {.cursor = {model, bora_preprocess(model, source), "", 0},
                                     .nested = bora_idl_of(model)->options.nested,
                                     .pragmas = &pragmas};
    while (parser.cursor.at->kind != BORA_TOKEN_END)
        parse_definition(&parser);
    bora_finish_key_pragmas(&parser);
}
