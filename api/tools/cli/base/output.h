/* What the bora program prints. Names come from the network, so whatever goes through these calls
 * stays text: it cannot move a cursor, start a line, reorder what follows or end a string. */
#pragma once

#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CLI_EXIT_USAGE 2

#define CLI_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

/* Marks a pointer that goes to free() at the end of its scope, as json_auto_t does for JSON. */
#define CLI_AUTO __attribute__((cleanup(cli_free_variable)))

static inline void cli_free_variable(void *variable)
{
    free(*(void **)variable);
}

enum cli_style {
    CLI_PLAIN,
    CLI_BOLD,
    CLI_FAINT,
    CLI_GOOD,
    CLI_WARNING,
    CLI_BAD,
};

/* Before any other call. Errors will start with "bora COMMAND: ", or "bora: " for NULL. */
void cli_output_start(const char *command);

/* Flushes stdout. False once that has failed, and a command that streams should then stop. */
bool cli_flush(void);

/* Returns `status`, or a failure if output was lost. A pipe that its reader closed is no
 * failure. */
int cli_output_finish(int status);

/* To stdout, in colour if that is a terminal and NO_COLOR is not set. Every byte that is not part
 * of a printable character becomes \xNN, but for a newline that ends `format` itself. */
void cli_print(enum cli_style style, const char *format, ...) CLI_FORMAT(2);

/* One line to stderr, kept as text in the same way. Any thread. Returns `status`. */
int cli_report(int status, const char *format, ...) CLI_FORMAT(2);
#define cli_note(...) cli_report(EXIT_SUCCESS, __VA_ARGS__)
#define cli_fail(...) cli_report(EXIT_FAILURE, __VA_ARGS__)
#define cli_misuse(...) cli_report(CLI_EXIT_USAGE, __VA_ARGS__)

/* Writes bytes as cli_print() would, with a backslash before each byte that is in `special`. With
 * the backslash and the double quote, that is the inside of a string in DOT, or of a Prometheus
 * label. */
void cli_put_text(FILE *stream, const char *text, size_t size, const char *special);

/* A JSON string of any bytes. Those that are not UTF-8 become the four characters \xNN. */
json_t *cli_json_text(const char *text);
json_t *cli_json_bytes(const void *bytes, size_t size);
json_t *cli_json_format_list(const char *format, va_list values)
    __attribute__((format(printf, 1, 0)));

/* A member that is a string, or else "". */
const char *cli_text_of(const json_t *object, const char *key);

bool cli_is_utf8(const char *text, size_t size);

/* Writes a JSON string that holds this UTF-8. */
void cli_put_json_text(FILE *stream, const char *text, size_t size);

/* Prints `value` on one line of stdout, and releases it. */
void cli_print_json(json_t *value);

/* Returns `memory`, or ends the program with a message if it is NULL. Jansson's calls do likewise.
 */
void *cli_need(void *memory) __attribute__((returns_nonnull));

/* A new string, for free(). */
char *cli_format(const char *format, ...) CLI_FORMAT(1) __attribute__((returns_nonnull));

/* Adds to a list that is for free(), or NULL at first, with ", " between. */
void cli_append_item(char **list, const char *format, ...) CLI_FORMAT(2);

/* Adds the `index`th choice to such a list. Choices after the first 16 are left out. */
void cli_append_choice(char **list, size_t index, const char *name);

static inline const char *cli_plural(size_t count)
{
    return count == 1 ? "" : "s";
}
