/* Values of command-line options. A bad one gets a line on stderr that names the option and its
 * range, and the result is false. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `name` is as the user typed it, such as "--size". */
bool bora_option_integer(const char *name, const char *text, uint64_t least, uint64_t most,
                         uint64_t *value);
bool bora_option_real(const char *name, const char *text, double least, double most, double *value);
