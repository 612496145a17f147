/* Splits IDL text into tokens, which belong to the model. Under bora_model_try(). */
#pragma once

#include "api/tools/idl/parse/source.h"

/* It comes with text copied from a web page, and looks like a space. */
#define BORA_NO_BREAK_SPACE "\xc2\xa0"

enum bora_token_kind {
    BORA_TOKEN_END,
    BORA_TOKEN_WORD, /* keywords too: only their place tells them from names */
    BORA_TOKEN_NUMBER,
    BORA_TOKEN_CHAR,   /* `text` is what stands between the quotes, escapes and all */
    BORA_TOKEN_STRING, /* likewise */
    BORA_TOKEN_MARK,
    BORA_TOKEN_BAD,     /* `text` says why; an error unless a conditional skips it */
    BORA_TOKEN_KEYLIST, /* from a pragma: a type's name follows, then its keys, then a ';' */
};

/* An annotation from a comment, as tokens that end with a BORA_TOKEN_END. */
struct bora_comment_annotation {
    const struct bora_token *tokens;
    const struct bora_comment_annotation *next;
};

struct bora_token {
    const char *text;
    struct bora_location where;
    const struct bora_comment_annotation *comment_annotations; /* from the comments after it */
    enum bora_token_kind kind;
    bool starts_line;
    bool spaced; /* from the token before */
};

/* A comment whose text starts with '@'. */
struct bora_comment {
    const char *text; /* from there on */
    struct bora_location where;
    bool is_directive; /* it is written "//@" */
    struct bora_comment *next;
};

struct bora_lexer {
    struct bora_model *model;
    const char *at;
    struct bora_location where;
    bool starts_line;
    struct bora_comment *comments, *last_comment; /* passed since `comments` was set to NULL */
};

struct bora_lexer bora_lexer_start(struct bora_model *model, const char *text,
                                   struct bora_location where);
struct bora_token bora_lex(struct bora_lexer *lexer);

/* Skips blanks and comments, and says whether the line has ended. */
bool bora_lexer_line_ended(struct bora_lexer *lexer);

/* Takes the text up to the first of `stops`, or the end, as it stands. */
const char *bora_lexer_raw(struct bora_lexer *lexer, const char *stops);

bool bora_token_is(const struct bora_token *token, const char *text);
/* `texts` ends with NULL. */
bool bora_token_is_any(const struct bora_token *token, const char *const *texts);

/* Whether text has the form of a name. */
bool bora_is_word(const char *text);
