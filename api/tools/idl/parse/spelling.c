#include "api/tools/idl/parse/spelling.h"

#include "engine/base/edit_distance.h"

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
    /* Many words are one edit from a two-letter name, so require that they use only its letters. */
    if (length <= 2 && (strlen(a) < length || a[strspn(a, b)]))
        return false;
    return bora_within_edits(a, b, length > 8 ? 2 : 1);
}

const char *bora_find_spelling(const char *word, const char *const *known,
                               bool (*test)(const char *word, const char *known))
{
    while (*known && !test(word, *known))
        known++;
    return *known;
}
