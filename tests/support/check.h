/* Assertions that cost nothing when they hold, and work on any thread, with or without Criterion. A
 * failure prints its place and aborts the process. */
#pragma once

#include <bora/base.h>

#include <string.h>

/* Printed with a failure, if set: what would replay it. */
extern const char *check_context;

_Noreturn void check_failed(const char *file, int line, const char *expression, const char *format,
                            ...) __attribute__((format(printf, 4, 5)));

/* A format and its arguments may follow the condition. */
#define CHECK(condition, ...) \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition, " " __VA_ARGS__))

/* For a Bora call that must succeed. */
#define MUST(call) CHECK((call) >= 0, "%s", bora_last_error())

#define ASSERT_CONTAINS(text, part) CHECK(strstr(text, part), "%s", text)
