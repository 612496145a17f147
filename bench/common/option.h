/* Command lines. A bad value gets a line on stderr that names the option and its range. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BORA_EXIT_USAGE 2

/* Exactly one of its pointers is set, and says both where the value goes and what it must be. */
struct bora_option {
    const char *name; /* as it is typed, such as "--size" */
    double least, most;
    uint64_t *integer;
    double *real;
    char **text;
    bool *flag;
};

/* Sets what the options point to, and returns the one operand. `options` ends with a zeroed one.
 * It ends the program on a mistake, and after printing `usage` for --help. */
const char *bora_options_parse(int argc, char **argv, const struct bora_option *options,
                               const char *usage);

/* Prints `usage` to stderr, and ends the program. */
_Noreturn void bora_misuse(const char *usage);

/* Each reads one value, and is false after a message. */
bool bora_option_integer(const char *name, const char *text, uint64_t least, uint64_t most,
                         uint64_t *value);
bool bora_option_real(const char *name, const char *text, double least, double most, double *value);
