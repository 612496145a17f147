#include "api/idl/parse/cursor.h"

#include <stdio.h>
#include <string.h>

bool bora_accept(struct bora_cursor *cursor, const char *text)
{
    if (!bora_token_is(cursor->at, text))
        return false;
    cursor->model->progress = cursor->at->where;
    cursor->at++;
    return true;
}

void bora_expected(struct bora_cursor *cursor, const char *what)
{
    const struct bora_token *token = cursor->at;
    if (token->kind == BORA_TOKEN_END)
        bora_model_fail(cursor->model, token->where, "expected %s, but nothing follows", what);
    bora_model_fail(cursor->model, token->where, "expected %s, found '%.60s'", what, token->text);
}

void bora_expect(struct bora_cursor *cursor, const char *text)
{
    if (!bora_accept(cursor, text))
        bora_expected(cursor, bora_model_format(cursor->model, "'%s'", text));
}

const char *bora_expect_name(struct bora_cursor *cursor)
{
    const char *name = cursor->at->text;
    if (cursor->at->kind != BORA_TOKEN_WORD)
        bora_expected(cursor, "a name");
    if (*name == '_')
        name++;
    if (*name == '_' || !bora_is_word(name))
        bora_expected(cursor, "a name that starts with a letter");
    cursor->at++;
    return name;
}

const struct bora_symbol *bora_expect_symbol(struct bora_cursor *cursor, const char **name)
{
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    size_t scope = bora_accept(cursor, "::") ? 0 : strlen(cursor->scope);
    *name = "";
    do
        *name = bora_model_scoped(model, *name, bora_expect_name(cursor), where);
    while (bora_accept(cursor, "::"));

    for (;;) {
        char candidate[2 * BORA_MODEL_MAX_NAME + sizeof "::"];
        snprintf(candidate, sizeof candidate, "%.*s%s%s", (int)scope, cursor->scope,
                 scope ? "::" : "", *name);
        const struct bora_symbol *symbol = bora_table_get(&model->symbols, candidate);
        if (symbol)
            return symbol;
        if (scope == 0)
            bora_model_fail(model, where, "'%s' is not declared", *name);
        const char *colon = memrchr(cursor->scope, ':', scope);
        scope = colon ? (size_t)(colon - 1 - cursor->scope) : 0;
    }
}

void bora_descend(struct bora_cursor *cursor, const char *what)
{
    bora_model_check_depth(cursor->model, cursor->at->where, ++cursor->depth, what);
}

void bora_ascend(struct bora_cursor *cursor)
{
    cursor->depth--;
}
