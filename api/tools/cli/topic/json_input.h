/* JSON values from the user: one in an argument, or any number on stdin. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct cli_json_input {
    unsigned long line; /* on which the last value began */
    bool failed;

    unsigned long newlines;
    size_t value_size;
    size_t at, size;
    bool begun;
    char buffer[65536];
};

/* NULL after a message. */
json_t *cli_parse_json(const char *text);

/* `input` starts zeroed. Values may span lines, and each is given as soon as it is whole. NULL at
 * the end, if the command should stop, or after a message and with `failed` set. */
json_t *cli_read_json(struct cli_json_input *input);
