#include "api/tools/cli/base/output.h"

#include "api/types/cdr/utf16.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#define MOST_CHOICES_LISTED 16

static const char *command_name;
static bool coloured;
static int output_error;

void *cli_need(void *memory)
{
    if (!memory) {
        fputs("bora: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static void *allocate(size_t size)
{
    return cli_need(malloc(size));
}

void cli_output_start(const char *command)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    command_name = command;
    coloured = isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
               !(terminal && strcmp(terminal, "dumb") == 0);
    setlocale(LC_CTYPE, "C.UTF-8");
    json_set_alloc_funcs(allocate, free);
}

bool cli_flush(void)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && !output_error)
        output_error = errno ? errno : EIO;
    return !output_error;
}

int cli_output_finish(int status)
{
    if (cli_flush() || output_error == EPIPE)
        return status;
    return cli_fail("cannot write the output: %s", strerror(output_error));
}

/* The bytes in the character that starts `text`, or 0 if none does. */
static size_t decode(const char *text, size_t size, wchar_t *character)
{
    *character = (unsigned char)*text;
    if (*character < 0x80)
        return 1;
    size_t length = mbrtowc(character, text, size, &(mbstate_t){0});
    return length <= size && (uint32_t)*character <= BORA_LAST_CODE_POINT ? length : 0;
}

bool cli_is_utf8(const char *text, size_t size)
{
    for (size_t length; size; text += length, size -= length)
        if (!(length = decode(text, size, &(wchar_t){0})))
            return false;
    return true;
}

/* The C library counts as printable the marks that are invisible or that reorder a line. */
static bool is_printable(wchar_t character)
{
    return iswprint((wint_t)character) && character != 0x061c && character != 0xfeff &&
           !(character >= 0x200b && character <= 0x200f) &&
           !(character >= 0x2028 && character <= 0x202e) &&
           !(character >= 0x2060 && character <= 0x206f);
}

void cli_put_text(FILE *stream, const char *text, size_t size, const char *special)
{
    for (size_t length; size; text += length, size -= length) {
        wchar_t character;
        length = decode(text, size, &character);
        if (length && is_printable(character)) {
            if (strchr(special, *text))
                fputc('\\', stream);
            fwrite(text, 1, length, stream);
        } else {
            fprintf(stream, "%s\\x%02x", strchr(special, '\\') ? "\\" : "", (unsigned char)*text);
            length = 1;
        }
    }
}

static char *format_list(const char *format, va_list values)
{
    char *text;
    return cli_need(vasprintf(&text, format, values) < 0 ? NULL : text);
}

char *cli_format(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_list(format, values);
    va_end(values);
    return text;
}

void cli_append_item(char **list, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *item = format_list(format, values), *before = *list;
    va_end(values);
    *list = cli_format("%s%s%s", before ? before : "", before ? ", " : "", item);
    free(before);
    free(item);
}

void cli_append_choice(char **list, size_t index, const char *name)
{
    if (index <= MOST_CHOICES_LISTED)
        cli_append_item(list, "%s", index < MOST_CHOICES_LISTED ? name : "...");
}

void cli_print(enum cli_style style, const char *format, ...)
{
    static const char *const codes[] = {[CLI_BOLD] = "1",
                                        [CLI_FAINT] = "2",
                                        [CLI_GOOD] = "32",
                                        [CLI_WARNING] = "33",
                                        [CLI_BAD] = "1;31"};
    va_list values;
    va_start(values, format);
    char *text = format_list(format, values);
    va_end(values);
    bool ends_line = *format && format[strlen(format) - 1] == '\n';
    if (coloured && style != CLI_PLAIN)
        printf("\033[%sm", codes[style]);
    cli_put_text(stdout, text, strlen(text) - ends_line, "");
    if (coloured && style != CLI_PLAIN)
        fputs("\033[m", stdout);
    if (ends_line)
        putchar('\n');
    free(text);
}

/* The line is written whole, since other processes may share the stream. */
int cli_report(int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_list(format, values), *line;
    va_end(values);
    size_t size;
    FILE *stream = cli_need(open_memstream(&line, &size));
    fprintf(stream, "bora%s%s: ", command_name ? " " : "", command_name ? command_name : "");
    cli_put_text(stream, text, strlen(text), "");
    fputc('\n', stream);
    fclose(stream);
    fputs(cli_need(line), stderr);
    free(line);
    free(text);
    return status;
}

json_t *cli_json_bytes(const void *bytes, size_t size)
{
    char *valid = allocate(4 * size + 1), *end = valid;
    for (const char *text = bytes; size;) {
        wchar_t character;
        size_t length = decode(text, size, &character);
        end = length ? mempcpy(end, text, length)
                     : end + sprintf(end, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
        size -= length ? length : 1;
    }
    json_t *string = json_stringn(valid, (size_t)(end - valid));
    free(valid);
    return string;
}

json_t *cli_json_text(const char *text)
{
    return cli_json_bytes(text, strlen(text));
}

json_t *cli_json_format_list(const char *format, va_list values)
{
    char *text = format_list(format, values);
    json_t *string = cli_json_text(text);
    free(text);
    return string;
}

const char *cli_text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* JSON lets any character but the first 32 stand for itself, and a terminal obeys some of those. */
static void put_json(FILE *stream, const char *text, size_t size, const char *special)
{
    for (size_t length; size; text += length, size -= length) {
        wchar_t character;
        if (!(length = decode(text, size, &character))) {
            length = 1;
            fputs("\\ufffd", stream);
        } else if (is_printable(character)) {
            if (strchr(special, *text))
                fputc('\\', stream);
            fwrite(text, 1, length, stream);
        } else if (character == '\n' || character == '\t') {
            fputs(character == '\n' ? "\\n" : "\\t", stream);
        } else if (character < 0x10000) {
            fprintf(stream, "\\u%04x", (unsigned)character);
        } else {
            fprintf(stream, "\\u%04x\\u%04x", 0xd7c0 + ((unsigned)character >> 10),
                    0xdc00 + ((unsigned)character & 0x3ff));
        }
    }
}

void cli_put_json_text(FILE *stream, const char *text, size_t size)
{
    fputc('"', stream);
    put_json(stream, text, size, "\"\\");
    fputc('"', stream);
}

void cli_print_json(json_t *value)
{
    char *text = cli_need(json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    put_json(stdout, text, strlen(text), "");
    putchar('\n');
    free(text);
    json_decref(value);
}
