/* Recognises misspelt names. Case, '_' and '-' are ignored. Any thread. */
#pragma once

#include <stdbool.h>

bool bora_spelt_alike(const char *word, const char *known);

/* Whether `word` is one typing mistake from `known`, or two if that is long. */
bool bora_is_misspelling(const char *word, const char *known);

/* The first of `known`, which ends with NULL, for which `test` holds. NULL if there is none. */
const char *bora_find_spelling(const char *word, const char *const *known,
                               bool (*test)(const char *word, const char *known));
