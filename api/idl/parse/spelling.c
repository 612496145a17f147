#include "api/idl/parse/spelling.h"

#include <string.h>

/* Longer than any known word, so that one which is cut short resembles none. */
#define MAX_LETTERS 48

static size_t fold(char letters[static MAX_LETTERS + 1], const char *word)
{
    size_t length = 0;
    for (; *word && length < MAX_LETTERS; word++) {
        if (*word != '_' && *word != '-')
            letters[length++] = (char)(*word >= 'A' && *word <= 'Z' ? *word | 0x20 : *word);
    }
    letters[length] = '\0';
    return length;
}

/* A mistake adds, drops or changes a letter, or swaps two. */
static bool is_within(const char *a, const char *b, unsigned mistakes)
{
    for (; *a && *a == *b; a++)
        b++;
    if (*a == *b || mistakes-- == 0)
        return *a == *b;
    return (*a && is_within(a + 1, b, mistakes)) || (*b && is_within(a, b + 1, mistakes)) ||
           (*a && *b &&
            (is_within(a + 1, b + 1, mistakes) ||
             (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, mistakes))));
}

bool bora_spelt_alike(const char *word, const char *known)
{
    char a[MAX_LETTERS + 1], b[MAX_LETTERS + 1];
    return fold(a, word) == fold(b, known) && strcmp(a, b) == 0;
}

bool bora_is_misspelling(const char *word, const char *known)
{
    char a[MAX_LETTERS + 1], b[MAX_LETTERS + 1];
    fold(a, word);
    size_t length = fold(b, known);
    /* Too many words are one letter from one of two letters, unless they have no others. */
    if (length <= 2 && (strlen(a) < length || a[strspn(a, b)]))
        return false;
    return is_within(a, b, length > 8 ? 2 : 1);
}

const char *bora_find_spelling(const char *word, const char *const *known,
                               bool (*test)(const char *word, const char *known))
{
    while (*known && !test(word, *known))
        known++;
    return *known;
}
