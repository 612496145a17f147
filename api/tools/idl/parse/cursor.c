#include "api/tools/idl/parse/cursor.h"

#include <stdio.h>
#include <string.h>

#include "api/tools/idl/parse/ros.h"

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

/* The interfaces that one derives from, directly or not. */
struct bases {
    const char *names[BORA_MODEL_MAX_DEPTH];
    size_t count;
};

static void add_base(struct bora_cursor *cursor, struct bases *bases, const char *base)
{
    for (size_t i = 0; i < bases->count; i++) {
        if (bases->names[i] == base)
            return;
    }
    bora_model_check_depth(cursor->model, cursor->at->where, bases->count + 1, "interfaces");
    bases->names[bases->count++] = base;
}

void bora_inherit_scope(struct bora_cursor *cursor, const char *derived, const char *base)
{
    struct bora_model *model = cursor->model;
    void **bases = bora_table_slot(model, &bora_idl_of(model)->bases, derived);
    if (!*bases)
        *bases = bora_model_allocate(model, sizeof(struct bases));
    add_base(cursor, *bases, base);
    const struct bases *further = bora_table_get(&bora_idl_of(model)->bases, base);
    for (size_t i = 0; further && i < further->count; i++)
        add_base(cursor, *bases, further->names[i]);
}

static const struct bora_symbol *find_in(const struct bora_model *model, const char *scope,
                                         const char *name)
{
    char candidate[2 * BORA_MODEL_MAX_NAME + sizeof "::"];
    snprintf(candidate, sizeof candidate, "%s%s%s", scope, *scope ? "::" : "", name);
    return bora_table_get(&bora_idl_of(model)->symbols, candidate);
}

const struct bora_symbol *bora_find_symbol(struct bora_cursor *cursor, const char **name)
{
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    size_t scope = bora_accept(cursor, "::") ? 0 : strlen(cursor->scope);
    *name = "";
    do
        *name = bora_idl_scoped(model, *name, bora_expect_name(cursor), where);
    while (bora_accept(cursor, "::"));

    for (;;) {
        char enclosing[BORA_MODEL_MAX_NAME + 1];
        snprintf(enclosing, sizeof enclosing, "%.*s", (int)scope, cursor->scope);
        const struct bora_symbol *symbol = find_in(model, enclosing, *name);
        const struct bases *bases = bora_table_get(&bora_idl_of(model)->bases, enclosing);
        for (size_t i = 0; !symbol && bases && i < bases->count; i++)
            symbol = find_in(model, bases->names[i], *name);
        if (symbol || scope == 0)
            return symbol;
        const char *colon = memrchr(cursor->scope, ':', scope);
        scope = colon ? (size_t)(colon - 1 - cursor->scope) : 0;
    }
}

const struct bora_symbol *bora_expect_symbol(struct bora_cursor *cursor, const char **name)
{
    struct bora_location where = cursor->at->where;
    const struct bora_symbol *symbol = bora_find_symbol(cursor, name);
    /* ROS 2 finds a message whether or not its file is included. */
    if (!symbol && bora_idl_of(cursor->model)->options.ros) {
        bora_load_ros_idl(cursor->model, *name, where);
        symbol = bora_table_get(&bora_idl_of(cursor->model)->symbols, *name);
    }
    if (!symbol)
        bora_model_fail(cursor->model, where, "'%s' is not declared", *name);
    return symbol;
}

void bora_skip_to(struct bora_cursor *cursor, const char *mark)
{
    for (size_t open = 0; open || !bora_token_is(cursor->at, mark); cursor->at++) {
        bool closes = bora_token_is(cursor->at, ")") || bora_token_is(cursor->at, "}");
        if (cursor->at->kind == BORA_TOKEN_END || (closes && !open))
            bora_expected(cursor, bora_model_format(cursor->model, "'%s'", mark));
        open += bora_token_is(cursor->at, "(") || bora_token_is(cursor->at, "{");
        open -= closes;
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
