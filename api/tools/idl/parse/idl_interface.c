/* What IDL has for remote calls and components. None of it is data, so it is left out, but the
 * types and constants that are declared inside it are kept. */
#include "api/tools/idl/parse/idl.h"

#include "api/tools/idl/parse/omission.h"

static const char *const qualifiers[] = {"abstract", "local", "custom", NULL};

/* A name in a base may be used without its scope. */
static void parse_bases(struct bora_cursor *cursor, const char *name)
{
    do {
        bora_accept(cursor, "truncatable");
        const char *written;
        const struct bora_symbol *base = bora_find_symbol(cursor, &written);
        if (base && base->kind == BORA_SYMBOL_TYPE)
            bora_inherit_scope(cursor, name, base->type->name);
    } while (bora_accept(cursor, ","));
}

static void parse_body(struct bora_idl_parser *parser, const char *name)
{
    struct bora_idl_parser inner = *parser;
    struct bora_cursor *cursor = &inner.cursor;
    cursor->scope = name;
    bora_descend(cursor, "modules");
    while (!bora_accept(cursor, "}")) {
        if (!bora_parse_inner_definition(&inner)) {
            bora_skip_to(cursor, ";");
            bora_expect(cursor, ";");
        }
    }
    parser->cursor.at = cursor->at;
}

bool bora_starts_struct_value(const struct bora_cursor *cursor)
{
    const struct bora_token *at = cursor->at;
    return bora_token_is(at, "valuetype") && at[1].kind == BORA_TOKEN_WORD &&
           (bora_token_is(at + 2, "{") || bora_token_is(at + 2, ":") ||
            bora_token_is(at + 2, ";") || bora_token_is(at + 2, "supports"));
}

bool bora_parse_interface(struct bora_idl_parser *parser)
{
    static const char *const remarks[] = {"import", "typeid", "typeprefix", NULL};
    static const char *const kinds[] = {"interface", "exception", "native", "valuetype",
                                        "eventtype", "component", "home",   "porttype",
                                        "connector", NULL};
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_model *model = cursor->model;
    if (bora_token_is_any(cursor->at, remarks)) {
        bora_skip_to(cursor, ";");
        return true;
    }
    const char *qualifier = bora_token_is_any(cursor->at, qualifiers) ? cursor->at->text : NULL;
    const struct bora_token *kind = cursor->at + (qualifier != NULL);
    if (!bora_token_is_any(kind, kinds))
        return false;
    cursor->at = kind + 1;
    struct bora_location where = cursor->at->where;
    const char *name = bora_idl_scoped(model, cursor->scope, bora_expect_name(cursor), where);
    const char *cause = bora_token_is(kind, "valuetype")
                            ? bora_model_format(model, "%s valuetypes are not supported",
                                                qualifier ? qualifier : "boxed")
                            : bora_model_format(model, "'%s' is not supported", kind->text);
    bora_declare_omitted(model, name, cause, where);
    if (bora_token_is(kind, "interface")) {
        if (bora_accept(cursor, ":"))
            parse_bases(cursor, name);
        if (bora_accept(cursor, "{")) {
            parse_body(parser, name);
            return true;
        }
    }
    bora_skip_to(cursor, ";");
    return true;
}
