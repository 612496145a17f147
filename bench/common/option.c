#include "bench/common/option.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

bool bora_option_integer(const char *name, const char *text, uint64_t least, uint64_t most,
                         uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *value >= least && *value <= most)
        return true;
    warnx("%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, least, most,
          text);
    return false;
}

bool bora_option_real(const char *name, const char *text, double least, double most, double *value)
{
    char *end;
    *value = strtod(text, &end);
    if (end != text && !*end && *value >= least && *value <= most)
        return true;
    warnx("%s must be a number from %g to %g, not '%s'", name, least, most, text);
    return false;
}
