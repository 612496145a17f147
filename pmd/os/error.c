#include "pmd/os/error.h"

#include <errno.h>
#include <string.h>

int bora_fail(struct bora_error *error, int code, const char *format, ...)
{
    BORA_FORMAT_INTO(error->text, sizeof error->text, format);
    return code;
}

int bora_fail_errno(struct bora_error *error, const char *format, ...)
{
    int cause = errno;
    char what[sizeof error->text];
    BORA_FORMAT_INTO(what, sizeof what, format);
    return bora_fail(error, -cause, "%s: %s", what, strerror(cause));
}
