/* The tokens of a filter expression or parameter. All of it runs under bora_model_try(). */
#pragma once

#include "api/types/model/build.h"

enum bora_filter_token_kind {
    BORA_FILTER_END,
    BORA_FILTER_WORD,
    BORA_FILTER_NUMBER, /* anything that starts like one */
    BORA_FILTER_STRING,
    BORA_FILTER_PARAMETER,
    BORA_FILTER_MARK,
};

struct bora_filter_token {
    enum bora_filter_token_kind kind;
    const char *text; /* a string's has no quotes */
    struct bora_location where;
};

struct bora_filter_scanner {
    struct bora_model *model;
    const char *rest;
    struct bora_location where;     /* of `rest` */
    struct bora_filter_token token; /* the next one to be taken */
};

/* Messages about the text start with `name`. */
struct bora_filter_scanner bora_filter_scan(struct bora_model *model, const char *name,
                                            const char *text);

/* Passes the next token and returns it. */
struct bora_filter_token bora_filter_take(struct bora_filter_scanner *scanner);

/* Passes a mark, or a keyword in any case, if it is next. */
bool bora_filter_accept(struct bora_filter_scanner *scanner, const char *text);
void bora_filter_expect(struct bora_filter_scanner *scanner, const char *text);
_Noreturn void bora_filter_expected(const struct bora_filter_scanner *scanner, const char *what);

/* `keyword` is in upper case. */
bool bora_filter_is_keyword(const char *word, const char *keyword);
