/* The message that goes with a negative errno from a set-up call. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

/* snprintf() of a variadic function's own arguments, of which `format` is the last with a name. */
#define BORA_FORMAT_INTO(text, capacity, format)      \
    do {                                              \
        va_list arguments;                            \
        va_start(arguments, format);                  \
        vsnprintf(text, capacity, format, arguments); \
        va_end(arguments);                            \
    } while (0)

struct bora_error {
    char text[512];
};

/* Formats the cause into `error` and returns `code`, a negative errno. Not for workers. */
int bora_fail(struct bora_error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for a call that has just set errno: appends errno's text and returns it negated. */
int bora_fail_errno(struct bora_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
