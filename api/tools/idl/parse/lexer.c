#include "api/tools/idl/parse/lexer.h"

#include <string.h>

/* Not <ctype.h>, whose answers depend on the locale of the tool that loads a model. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_word_part(text[length]))
        length++;
    return length;
}

bool bora_is_word(const char *text)
{
    return *text && !is_digit(*text) && text[word_length(text)] == '\0';
}

bool bora_token_is(const struct bora_token *token, const char *text)
{
    return (token->kind == BORA_TOKEN_WORD || token->kind == BORA_TOKEN_MARK) &&
           strcmp(token->text, text) == 0;
}

bool bora_token_is_any(const struct bora_token *token, const char *const *texts)
{
    while (*texts && !bora_token_is(token, *texts))
        texts++;
    return *texts;
}

struct bora_lexer bora_lexer_start(struct bora_model *model, const char *text,
                                   struct bora_location where)
{
    return (struct bora_lexer){model, text, where, true, NULL, NULL};
}

static void advance(struct bora_lexer *lexer, size_t length)
{
    bora_source_advance(&lexer->where, lexer->at, length);
    lexer->at += length;
}

static const char *take(struct bora_lexer *lexer, size_t length)
{
    const char *text = bora_model_copy(lexer->model, lexer->at, length);
    advance(lexer, length);
    return text;
}

/* Not strcspn() or strstr(), whose sanitized forms measure all the text that is left. */
static size_t length_before(const char *text, const char *stops)
{
    size_t length = 0;
    while (!strchr(stops, text[length]))
        length++;
    return length;
}

const char *bora_lexer_raw(struct bora_lexer *lexer, const char *stops)
{
    return take(lexer, length_before(lexer->at, stops));
}

static size_t comment_length(const struct bora_lexer *lexer)
{
    size_t length = 2;
    while (lexer->at[length] != '*' || lexer->at[length + 1] != '/') {
        if (lexer->at[length++] == '\0')
            bora_model_fail(lexer->model, lexer->where, "this comment never ends");
    }
    return length + 2;
}

static void pass_comment(struct bora_lexer *lexer)
{
    const char *at = lexer->at;
    bool is_block = at[1] == '*';
    size_t length = is_block ? comment_length(lexer) : length_before(at, "\n");
    size_t start = 2;
    while (start < length && (at[start] == ' ' || at[start] == '\t' || at[start] == '/'))
        start++;
    if (start < length && at[start] == '@') {
        struct bora_comment *comment = bora_model_allocate(lexer->model, sizeof *comment);
        comment->text =
            bora_model_copy(lexer->model, at + start, length - start - (is_block ? 2 : 0));
        comment->where = lexer->where;
        comment->is_directive = !is_block && start == 2;
        *(lexer->comments ? &lexer->last_comment->next : &lexer->comments) = comment;
        lexer->last_comment = comment;
    }
    advance(lexer, length);
}

bool bora_lexer_line_ended(struct bora_lexer *lexer)
{
    for (;;) {
        const char *at = lexer->at;
        if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v')
            advance(lexer, 1);
        else if (at[0] == '\\' && at[1] == '\n')
            advance(lexer, 2);
        else if (at[0] == '/' && (at[1] == '/' || at[1] == '*'))
            pass_comment(lexer);
        else
            return *at == '\n' || *at == '\0';
    }
}

/* As in C, this takes more than is valid, so that "1x" is one bad number. */
static size_t number_length(const char *text)
{
    bool hexadecimal = text[0] == '0' && (text[1] | 0x20) == 'x';
    size_t length = 1;
    while (is_word_part(text[length]) || text[length] == '.' ||
           (!hexadecimal && (text[length - 1] | 0x20) == 'e' &&
            (text[length] == '+' || text[length] == '-')))
        length++;
    return length;
}

static void lex_quoted(struct bora_lexer *lexer, struct bora_token *token)
{
    char quote = *lexer->at;
    advance(lexer, 1);
    size_t length = 0;
    for (const char *at = lexer->at; at[length] != quote; length++) {
        if (at[length] == '\\' && at[length + 1])
            length++;
        if (at[length] == '\n' || at[length] == '\0') {
            advance(lexer, length);
            token->kind = BORA_TOKEN_BAD;
            token->text = "the closing quote is missing";
            return;
        }
    }
    token->kind = quote == '"' ? BORA_TOKEN_STRING : BORA_TOKEN_CHAR;
    token->text = take(lexer, length);
    advance(lexer, 1);
}

/* There is no ">>", which also closes two sequences. */
static void lex_mark(struct bora_lexer *lexer, struct bora_token *token)
{
    static const char pairs[][3] = {"::", "<<", "<=", ">=", "==", "!=", "&&", "||"};
    size_t length = 1;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (lexer->at[0] == pairs[i][0] && lexer->at[1] == pairs[i][1])
            length = 2;
    }
    unsigned char first = (unsigned char)*lexer->at;
    bool is_no_break = strncmp(lexer->at, BORA_NO_BREAK_SPACE, strlen(BORA_NO_BREAK_SPACE)) == 0;
    token->kind = BORA_TOKEN_MARK;
    token->text = take(lexer, length);
    if (is_no_break) {
        token->kind = BORA_TOKEN_BAD;
        token->text = "this is a no-break space; type a plain one";
    } else if (first < ' ' || first > '~') {
        token->kind = BORA_TOKEN_BAD;
        token->text = bora_model_format(
            lexer->model, "byte 0x%02x is allowed only in a comment or between quotes", first);
    }
}

struct bora_token bora_lex(struct bora_lexer *lexer)
{
    const char *before = lexer->at;
    while (bora_lexer_line_ended(lexer) && *lexer->at) {
        advance(lexer, 1);
        lexer->starts_line = true;
    }
    const char *at = lexer->at;
    struct bora_token token = {.text = "",
                               .where = lexer->where,
                               .starts_line = lexer->starts_line,
                               .spaced = at != before};
    lexer->model->progress = lexer->where;
    lexer->starts_line = false;

    /* What a literal is used for says whether it is wide, so its L means nothing. */
    if (at[0] == 'L' && (at[1] == '"' || at[1] == '\''))
        advance(lexer, 1);
    if (*lexer->at == '"' || *lexer->at == '\'') {
        lex_quoted(lexer, &token);
    } else if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) {
        token.kind = BORA_TOKEN_NUMBER;
        token.text = take(lexer, number_length(at));
    } else if (is_word_part(*at)) {
        if (word_length(at) > BORA_MODEL_MAX_NAME)
            bora_model_fail(lexer->model, token.where, "a name is longer than %d bytes",
                            BORA_MODEL_MAX_NAME);
        token.kind = BORA_TOKEN_WORD;
        token.text = take(lexer, word_length(at));
    } else if (*at) {
        lex_mark(lexer, &token);
    }
    return token;
}
