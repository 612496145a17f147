#include "api/tools/cli/topic/json_input.h"

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define FLAGS (JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LONGEST_VALUE (160u << 20) /* room for the largest sample, in hexadecimal */

static const char *advice_for(const json_error_t *error)
{
    return json_error_code(error) == json_error_numeric_overflow && strstr(error->text, "integer")
               ? "; an integer past 63 bits goes in quotes"
               : "";
}

json_t *cli_parse_json(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, FLAGS, &error);
    if (!value)
        cli_fail("the sample is not JSON: column %d: %s%s", error.column, error.text,
                 advice_for(&error));
    return value;
}

/* The next byte, which it leaves there, or EOF. */
static int peek(struct cli_json_input *input)
{
    while (input->at == input->size) {
        if (input->failed || !cli_wait(STDIN_FILENO, BORA_NEVER))
            return EOF;
        ssize_t size = read(STDIN_FILENO, input->buffer, sizeof input->buffer);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            input->failed = cli_fail("cannot read the input: %m");
        if (size == 0)
            return EOF;
        input->size = size < 0 ? 0 : (size_t)size;
        input->at =
            !input->begun && size >= 3 && memcmp(input->buffer, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
        input->begun |= size > 0;
    }
    return (unsigned char)input->buffer[input->at];
}

static char next(struct cli_json_input *input)
{
    input->newlines += input->buffer[input->at] == '\n';
    return input->buffer[input->at++];
}

/* A byte at a time, since Jansson would discard whatever followed the value. */
static size_t supply(void *buffer, size_t capacity, void *argument)
{
    (void)capacity;
    struct cli_json_input *input = argument;
    if (++input->value_size > LONGEST_VALUE && !input->failed)
        input->failed = cli_fail("line %lu: the sample is over 160 MiB of JSON", input->line);
    if (input->failed || peek(input) == EOF)
        return 0;
    *(char *)buffer = next(input);
    return 1;
}

json_t *cli_read_json(struct cli_json_input *input)
{
    int first;
    while ((first = peek(input)) == ' ' || first == '\t' || first == '\r' || first == '\n')
        next(input);
    if (first == EOF)
        return NULL;
    input->line = input->newlines + 1;
    input->value_size = 0;
    json_error_t error;
    json_t *value = json_load_callback(supply, input, FLAGS | JSON_DISABLE_EOF_CHECK, &error);
    if (!value && !input->failed && !cli_stopping())
        input->failed =
            cli_fail("line %lu is not JSON in UTF-8: %s%s",
                     input->line + (unsigned long)error.line - 1, error.text, advice_for(&error));
    return value;
}
