/* Assertions for test programs that run over a list of types. */
#pragma once

#include <err.h>
#include <stdlib.h>

/* `where` is a string that says which case this is. */
#define BORA_REQUIRE(condition, where)                                                  \
    do {                                                                                \
        if (!(condition))                                                               \
            errx(EXIT_FAILURE, "%s:%d: %s: %s", __FILE__, __LINE__, where, #condition); \
    } while (0)

#define BORA_REQUIRE_EQUAL(type, a, b, where)                                                 \
    do {                                                                                      \
        const char *member = bora_test_difference((type)->model, a, b);                       \
        if (member)                                                                           \
            errx(EXIT_FAILURE, "%s:%d: %s: '%s' differs", __FILE__, __LINE__, where, member); \
    } while (0)

/* BORA_TEST_ROUNDS asks for a longer run than usual. */
static inline unsigned bora_test_rounds(unsigned usual)
{
    const char *text = getenv("BORA_TEST_ROUNDS");
    return text ? (unsigned)strtoul(text, NULL, 10) : usual;
}
