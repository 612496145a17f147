#include "api/tools/idl/parse/preprocessor.h"

#include <string.h>

#include "api/tools/idl/parse/comment.h"
#include "api/tools/idl/parse/expression.h"
#include "api/tools/idl/parse/spelling.h"

struct tokens {
    struct bora_token *items;
    size_t count;
};

struct macro {
    struct tokens body;
    bool has_parameters;
    bool expanding;
};

struct conditional {
    struct bora_location where;
    bool settled; /* no later branch may be taken */
    bool active;
    bool seen_else;
};

struct preprocessor {
    struct bora_model *model;
    struct tokens output;
    size_t handled; /* tokens read or expanded */
    size_t open_braces;
    unsigned include_depth;
};

/* The state of one file. */
struct unit {
    struct preprocessor *shared;
    struct bora_model *model;
    struct bora_lexer lexer;
    struct conditional conditionals[BORA_MODEL_MAX_DEPTH];
    size_t depth;
    size_t written; /* the length of the output after its last token that was in no directive */
};

static void read_file(struct preprocessor *shared, struct bora_matched_writer source);

static void count_token(struct preprocessor *shared, struct bora_location where)
{
    if (++shared->handled > BORA_IDL_MAX_TOKENS)
        bora_model_fail(shared->model, where, "there are more than %u tokens", BORA_IDL_MAX_TOKENS);
}

static struct bora_token lex(struct unit *unit)
{
    struct bora_token token = bora_lex(&unit->lexer);
    count_token(unit->shared, token.where);
    return token;
}

static void append(struct bora_model *model, struct tokens *tokens, struct bora_token token)
{
    if (token.kind == BORA_TOKEN_BAD)
        bora_model_fail(model, token.where, "%s", token.text);
    tokens->items = bora_model_extend(model, tokens->items, tokens->count, sizeof token);
    tokens->items[tokens->count++] = token;
}

static void expand(struct preprocessor *shared, struct tokens *to, struct bora_token token,
                   unsigned depth)
{
    struct bora_model *model = shared->model;
    struct macro *macro = token.kind == BORA_TOKEN_WORD
                              ? bora_table_get(&bora_idl_of(model)->macros, token.text)
                              : NULL;
    if (!macro || macro->expanding) {
        append(model, to, token);
        return;
    }
    if (macro->has_parameters)
        bora_model_fail(model, token.where, "macros with parameters are not supported");
    bora_model_check_depth(model, token.where, depth + 1, "macros");
    macro->expanding = true;
    for (size_t i = 0; i < macro->body.count; i++) {
        struct bora_token part = macro->body.items[i];
        part.where = token.where;
        count_token(shared, token.where);
        expand(shared, to, part, depth + 1);
    }
    macro->expanding = false;
}

/* The next token of a directive, or else BORA_TOKEN_END. */
static struct bora_token lex_in_line(struct unit *unit)
{
    if (bora_lexer_line_ended(&unit->lexer))
        return (struct bora_token){.text = "", .where = unit->lexer.where};
    return lex(unit);
}

static const char *macro_name(struct unit *unit, struct bora_token token)
{
    if (token.kind != BORA_TOKEN_WORD)
        bora_model_fail(unit->model, token.where, "expected the name of a macro");
    return token.text;
}

static bool is_defined(struct unit *unit, struct bora_token token)
{
    return bora_table_get(&bora_idl_of(unit->model)->macros, macro_name(unit, token));
}

static void define(struct unit *unit)
{
    const char *name = macro_name(unit, lex_in_line(unit));
    struct macro *macro = bora_model_allocate(unit->model, sizeof *macro);
    macro->has_parameters = *unit->lexer.at == '(';
    for (struct bora_token token; (token = lex_in_line(unit)).kind != BORA_TOKEN_END;)
        append(unit->model, &macro->body, token);
    *bora_table_slot(unit->model, &bora_idl_of(unit->model)->macros, name) = macro;
}

/* Reads what follows "defined", and makes the token its answer. */
static void answer_defined(struct unit *unit, struct bora_token *token)
{
    struct bora_token name = lex_in_line(unit);
    if (bora_token_is(&name, "(")) {
        name = lex_in_line(unit);
        struct bora_token close = lex_in_line(unit);
        if (!bora_token_is(&close, ")"))
            bora_model_fail(unit->model, close.where, "expected ')'");
    }
    token->kind = BORA_TOKEN_NUMBER;
    token->text = is_defined(unit, name) ? "1" : "0";
}

static bool evaluate(struct unit *unit, const char *directive)
{
    if (strcmp(directive, "ifdef") == 0 || strcmp(directive, "ifndef") == 0)
        return is_defined(unit, lex_in_line(unit)) == (strcmp(directive, "ifdef") == 0);
    struct tokens line = {0};
    struct bora_token token;
    do {
        token = lex_in_line(unit);
        if (bora_token_is(&token, "defined"))
            answer_defined(unit, &token);
        expand(unit->shared, &line, token, 0);
    } while (token.kind != BORA_TOKEN_END);

    struct bora_cursor cursor = {unit->model, line.items, "", 0};
    bool holds = bora_parse_condition(&cursor);
    if (cursor.at->kind != BORA_TOKEN_END)
        bora_expected(&cursor, "the end of the line");
    return holds;
}

static bool is_active(const struct unit *unit)
{
    return unit->depth == 0 || unit->conditionals[unit->depth - 1].active;
}

/* False if the directive is of another kind. */
static bool follow_conditional(struct unit *unit, const struct bora_token *name)
{
    bool is_else = bora_token_is(name, "else");
    if (bora_token_is(name, "if") || bora_token_is(name, "ifdef") ||
        bora_token_is(name, "ifndef")) {
        bora_model_check_depth(unit->model, name->where, unit->depth + 1, "conditionals");
        struct conditional opened = {.where = name->where, .settled = !is_active(unit)};
        unit->conditionals[unit->depth++] = opened;
    } else if (!is_else && !bora_token_is(name, "elif") && !bora_token_is(name, "endif")) {
        return false;
    } else if (unit->depth == 0) {
        bora_model_fail(unit->model, name->where, "#%s without #if", name->text);
    } else if (bora_token_is(name, "endif")) {
        unit->depth--;
        return true;
    }
    struct conditional *conditional = &unit->conditionals[unit->depth - 1];
    if (conditional->seen_else)
        bora_model_fail(unit->model, name->where, "#%s after #else", name->text);
    conditional->seen_else = is_else;
    conditional->active = !conditional->settled && (is_else || evaluate(unit, name->text));
    conditional->settled |= conditional->active;
    return true;
}

static void include(struct unit *unit)
{
    struct bora_model *model = unit->model;
    struct bora_token open = lex_in_line(unit);
    const char *name = open.text;
    const char *beside = NULL;
    if (open.kind == BORA_TOKEN_STRING) {
        beside = bora_source_directory(model, open.where.file->path);
    } else {
        name = bora_lexer_raw(&unit->lexer, ">\n");
        if (!bora_token_is(&open, "<") || *unit->lexer.at != '>')
            bora_model_fail(model, open.where, "expected \"FILE\" or <FILE>");
    }
    /* Its own generated header would give its types other names. */
    if (unit->shared->open_braces)
        bora_model_fail(model, open.where, "#include inside a module or type is not supported");
    if (bora_source_ros_kind(name))
        bora_model_fail(model, open.where, "IDL cannot include a .%s file",
                        bora_source_ros_kind(name));
    const char *path = bora_source_search(model, beside, name);
    if (!path)
        bora_model_fail(model, open.where, "cannot find %s; name its directory with -I", name);

    bora_model_check_depth(model, open.where, ++unit->shared->include_depth, "includes");
    struct bora_matched_writer source = bora_source_read(model, path, open.where);
    if (source.text)
        read_file(unit->shared, source);
    unit->shared->include_depth--;
}

/* OpenDDS puts the type and the key in one string, which may be given in pieces. */
static void append_words(struct unit *unit, struct bora_token token)
{
    struct bora_lexer lexer = bora_lexer_start(unit->model, token.text, token.where);
    lexer.where.column++;
    while ((token = bora_lex(&lexer)).kind != BORA_TOKEN_END) {
        count_token(unit->shared, token.where);
        append(unit->model, &unit->shared->output, token);
    }
}

static void append_key_list(struct unit *unit, struct bora_token token)
{
    struct tokens *output = &unit->shared->output;
    token.kind = BORA_TOKEN_KEYLIST;
    for (; token.kind != BORA_TOKEN_END; token = lex_in_line(unit)) {
        if (token.kind == BORA_TOKEN_STRING)
            append_words(unit, token);
        else if (!bora_token_is(&token, ";"))
            append(unit->model, output, token);
    }
    token.kind = BORA_TOKEN_MARK;
    token.text = ";";
    append(unit->model, output, token);
}

static void pragma(struct unit *unit)
{
    static const char *const key_lists[] = {"keylist", "DCPS_DATA_KEY", "DCPS_DATA_TYPE", NULL};
    static const char *const storage[] = {"cats", "stac", NULL};
    struct bora_model *model = unit->model;
    struct bora_token name = lex_in_line(unit);
    if (bora_find_spelling(name.text, key_lists, bora_spelt_alike)) {
        append_key_list(unit, name);
        return;
    }
    const char *meant = bora_find_spelling(name.text, key_lists, bora_is_misspelling);
    if (meant || strcasestr(name.text, "key"))
        bora_model_fail(model, name.where, "unknown #pragma %.60s; did you mean %s?", name.text,
                        meant ? meant : key_lists[0]);
    if (bora_token_is_any(&name, storage))
        bora_idl_warn(model, name.where,
                      "#pragma %s is for OpenSplice's own storage; Bora sends the members as they "
                      "are declared",
                      name.text);
}

static void run_directive(struct unit *unit, const struct bora_token *name)
{
    struct bora_model *model = unit->model;
    if (bora_token_is(name, "include"))
        include(unit);
    else if (bora_token_is(name, "define"))
        define(unit);
    else if (bora_token_is(name, "undef"))
        *bora_table_slot(model, &bora_idl_of(model)->macros, macro_name(unit, lex_in_line(unit))) =
            NULL;
    else if (bora_token_is(name, "pragma"))
        pragma(unit);
    else if (bora_token_is(name, "error"))
        bora_model_fail(model, name->where, "#error%.200s", bora_lexer_raw(&unit->lexer, "\n"));
    else if (name->kind != BORA_TOKEN_END && !bora_token_is(name, "warning") &&
             !bora_token_is(name, "line"))
        bora_model_fail(model, name->where, "unknown directive #%.60s", name->text);
}

static void take_comments(struct unit *unit, const struct bora_token *after)
{
    struct bora_token *before =
        unit->written ? &unit->shared->output.items[unit->written - 1] : NULL;
    if (is_active(unit))
        bora_attach_comments(unit->model, unit->lexer.comments, before, after);
    unit->lexer.comments = NULL;
}

static void read_file(struct preprocessor *shared, struct bora_matched_writer source)
{
    struct bora_model *model = shared->model;
    struct unit unit = {
        .shared = shared,
        .model = model,
        .lexer = bora_lexer_start(model, source.text, (struct bora_location){source.file, 1, 1}),
    };
    struct bora_token token;
    while ((token = lex(&unit)).kind != BORA_TOKEN_END) {
        take_comments(&unit, &token);
        if (token.starts_line && bora_token_is(&token, "#")) {
            struct bora_token name = lex_in_line(&unit);
            if (!follow_conditional(&unit, &name) && is_active(&unit))
                run_directive(&unit, &name);
            while (!bora_lexer_line_ended(&unit.lexer))
                lex(&unit);
            unit.lexer.comments = NULL;
        } else if (is_active(&unit)) {
            shared->open_braces += bora_token_is(&token, "{");
            shared->open_braces -= shared->open_braces && bora_token_is(&token, "}");
            size_t before = shared->output.count;
            expand(shared, &shared->output, token, 0);
            if (shared->output.count > before)
                unit.written = shared->output.count;
        }
    }
    take_comments(&unit, &token);
    if (unit.depth)
        bora_model_fail(model, unit.conditionals[unit.depth - 1].where, "#if without #endif");
    if (shared->include_depth && shared->open_braces)
        bora_model_fail(model, token.where, "expected '}', but nothing follows");
    if (shared->include_depth == 0)
        append(model, &shared->output, token);
}

static void predefine(struct preprocessor *shared, const char *option)
{
    struct bora_model *model = shared->model;
    int length = (int)strcspn(option, "=");
    const char *text = bora_model_format(model, "%.*s %s", length, option,
                                         option[length] ? option + length + 1 : "1");
    struct bora_model_file *file = bora_model_allocate(model, sizeof *file);
    file->path = bora_model_format(model, "-D%s", option);
    struct unit unit = {
        .shared = shared,
        .model = model,
        .lexer = bora_lexer_start(model, text, (struct bora_location){file, 1, 1}),
    };
    define(&unit);
}

const struct bora_token *bora_preprocess(struct bora_model *model,
                                         struct bora_matched_writer source)
{
    struct preprocessor shared = {.model = model};
    for (size_t i = 0; i < bora_idl_of(model)->options.macro_count; i++)
        predefine(&shared, bora_idl_of(model)->options.macros[i]);
    read_file(&shared, source);
    return shared.output.items;
}
