#include "tests/support/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *check_context;

void check_failed(const char *file, int line, const char *expression, const char *format, ...)
{
    fprintf(stderr, "%s:%d: failed: %s:", file, line, expression);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n%s%s", check_context ? check_context : "", check_context ? "\n" : "");
    abort();
}
