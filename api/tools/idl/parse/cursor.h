/* A place in a list of tokens, and in the scopes that they open. */
#pragma once

#include "api/tools/idl/parse/lexer.h"

struct bora_cursor {
    struct bora_model *model;
    const struct bora_token *at; /* never passes the BORA_TOKEN_END that ends the list */
    const char *scope;           /* such as "demo::msg"; "" at the top */
    unsigned depth;
};

/* Passes a word or mark, if it is next. */
bool bora_accept(struct bora_cursor *cursor, const char *text);
void bora_expect(struct bora_cursor *cursor, const char *text);
_Noreturn void bora_expected(struct bora_cursor *cursor, const char *what);

/* A name, less the underscore that lets it be a keyword. */
const char *bora_expect_name(struct bora_cursor *cursor);

/* Reads a scoped name and finds it, from the innermost scope outwards. */
const struct bora_symbol *bora_expect_symbol(struct bora_cursor *cursor, const char **name);
/* The same, but gives NULL if it is not declared. */
const struct bora_symbol *bora_find_symbol(struct bora_cursor *cursor, const char **name);

/* Lets the names in one interface be found from another, which derives from it. */
void bora_inherit_scope(struct bora_cursor *cursor, const char *derived, const char *base);

/* Passes all up to the next `mark` that is outside any brackets or braces. */
void bora_skip_to(struct bora_cursor *cursor, const char *mark);

/* Bracket whatever recurses. */
void bora_descend(struct bora_cursor *cursor, const char *what);
void bora_ascend(struct bora_cursor *cursor);
