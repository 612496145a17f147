/* The values that a filter compares. Any thread; nothing here allocates. */
#pragma once

#include "api/types/cdr/utf16.h"

enum bora_filter_kind {
    BORA_FILTER_MISSING,
    BORA_FILTER_INTEGER,
    BORA_FILTER_REAL,
    BORA_FILTER_TEXT,
};

struct bora_filter_value {
    enum bora_filter_kind kind;
    union {
        __int128 integer; /* of at most 64 bits and a sign */
        double real;
        struct bora_text text; /* UTF-8 if it is narrow; it holds no NUL */
    };
};

enum bora_filter_outcome {
    BORA_FILTER_LESS = 1,
    BORA_FILTER_EQUAL = 2,
    BORA_FILTER_GREATER = 4,
    BORA_FILTER_UNORDERED = 8, /* with a NaN, or unlike a pattern */
};

/* Two numbers, with no rounding, or two texts. */
enum bora_filter_outcome bora_filter_compare(const struct bora_filter_value *a,
                                             const struct bora_filter_value *b);

/* SQL's LIKE. Takes at most the product of the two sizes in steps. */
bool bora_filter_like(struct bora_text text, struct bora_text pattern, uint32_t escape);

/* Removes the first character and returns its code point, or 0 if there is none. A byte that is not
 * UTF-8 is a character of its own, after all others. */
uint32_t bora_filter_next_character(struct bora_text *text);
