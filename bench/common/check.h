/* For programs that cannot go on after a call to Bora has failed. */
#pragma once

#include <bora/bora.h>
#include <err.h>
#include <stdlib.h>

/* Returns the call's result, or ends the program with the cause of its failure. */
static inline int check(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", bora_last_error());
    return result;
}
