#include "bench/common/option.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_OPTIONS 32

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

void bora_misuse(const char *usage)
{
    fputs(usage, stderr);
    exit(BORA_EXIT_USAGE);
}

static bool store(const struct bora_option *option, char *text)
{
    if (option->integer)
        return bora_option_integer(option->name, text, (uint64_t)option->least,
                                   (uint64_t)option->most, option->integer);
    if (option->real)
        return bora_option_real(option->name, text, option->least, option->most, option->real);
    if (option->text)
        *option->text = text;
    else
        *option->flag = true;
    return true;
}

const char *bora_options_parse(int argc, char **argv, const struct bora_option *options,
                               const char *usage)
{
    /* getopt_long() returns 0 for --help, and otherwise one more than the option's index. */
    struct option known[1 + MOST_OPTIONS + 1] = {{"help"}};
    for (int i = 0; i < MOST_OPTIONS && options[i].name; i++)
        known[i + 1] = (struct option){options[i].name + 2, !options[i].flag, NULL, i + 1};
    for (int code; (code = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (code == 0)
            exit(fputs(usage, stdout) == EOF);
        if (code == '?' || !store(&options[code - 1], optarg))
            exit(BORA_EXIT_USAGE);
    }
    if (optind != argc - 1)
        bora_misuse(usage);
    return argv[optind];
}
