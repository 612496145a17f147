/* Whether one word could be a misspelling of another. Any thread. */
#pragma once

#include <ctype.h>
#include <stdbool.h>

static inline bool bora_same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* An edit adds, drops or changes a letter, or swaps two. Case is free. The time taken grows
 * fourfold with each edit allowed. */
static inline bool bora_within_edits(const char *a, const char *b, unsigned edits)
{
    for (; *a && bora_same_letter(*a, *b); a++)
        b++;
    if (*a == *b || edits-- == 0)
        return *a == *b;
    return (*a && bora_within_edits(a + 1, b, edits)) ||
           (*b && bora_within_edits(a, b + 1, edits)) ||
           (*a && *b &&
            (bora_within_edits(a + 1, b + 1, edits) ||
             (bora_same_letter(a[0], b[1]) && bora_same_letter(a[1], b[0]) &&
              bora_within_edits(a + 2, b + 2, edits))));
}
