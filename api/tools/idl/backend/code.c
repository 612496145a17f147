#include "api/tools/idl/backend/code.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#define INDENT 4

/* Room for `length` more bytes and a terminator. */
static char *room(struct bora_code *code, size_t length)
{
    if (length >= code->capacity - code->length) {
        code->capacity = 2 * (code->length + length) + 1;
        char *bytes = bora_model_allocate(code->model, code->capacity);
        code->bytes = code->length ? memcpy(bytes, code->bytes, code->length) : bytes;
    }
    return code->bytes + code->length;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void put_line(struct bora_code *code, const char *line, size_t length)
{
    code->indent -= *line == '}';
    bool is_label = starts_with(line, "case ") || starts_with(line, "default:") ||
                    starts_with(line, "public:") || starts_with(line, "private:");
    size_t margin = length && *line != '#' ? INDENT * (code->indent - is_label) : 0;
    char *to = room(code, margin + length + 1);
    memset(to, ' ', margin);
    memcpy(to + margin, line, length);
    to[margin + length] = '\n';
    code->length += margin + length + 1;
    code->indent += length && line[length - 1] == '{';
}

void bora_code_line(struct bora_code *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = bora_model_vformat(code->model, format, arguments);
    va_end(arguments);
    for (char *end;; line = end + 1) {
        end = strchrnul(line, '\n');
        put_line(code, line, (size_t)(end - line));
        if (!*end)
            break;
    }
}

/* Escapes all but plain ASCII. A question mark could start a trigraph. */
static char *put_character(char *to, uint32_t code)
{
    if (code >= ' ' && code <= '~' && !strchr("\"'\\?", (int)code))
        return to + sprintf(to, "%c", (int)code);
    if (code >= ' ' && code <= '~')
        return to + sprintf(to, "\\%c", (int)code);
    return to + sprintf(to, code <= UINT8_MAX ? "\\%03o" : "\\U%08x", code);
}

static const char *string_literal(struct bora_model *model, struct bora_value value, bool wide)
{
    const char *text = value.text ? value.text : "";
    const wchar_t *wide_text = wide ? value.wide_text : NULL;
    size_t length = wide_text ? wcslen(wide_text) : strlen(text);
    char *literal = bora_model_allocate(model, length * strlen("\\U00000000") + sizeof "L\"\"");
    char *to = stpcpy(literal, wide ? "L\"" : "\"");
    for (size_t i = 0; i < length; i++)
        to = put_character(to, wide_text ? (uint32_t)wide_text[i] : (unsigned char)text[i]);
    *to = '"';
    return literal;
}

static const char *real_literal(struct bora_model *model, double real, bool single)
{
    const char *suffix = single ? "f" : "";
    if (isnan(real))
        return bora_model_format(model, "__builtin_nan%s(\"\")", suffix);
    if (isinf(real))
        return bora_model_format(model, "%s__builtin_inf%s()", real < 0 ? "-" : "", suffix);
    const char *digits =
        bora_model_format(model, "%.*g", single ? 9 : 17, single ? (float)real : real);
    return bora_model_format(model, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", suffix);
}

static const char *integer_literal(struct bora_model *model, __int128 integer)
{
    if (integer == INT64_MIN)
        return "INT64_MIN";
    if (integer > INT64_MAX)
        return bora_model_format(model, "%" PRIu64 "u", (uint64_t)integer);
    return bora_model_format(model, "%" PRId64, (int64_t)integer);
}

const char *bora_code_literal(struct bora_model *model, const struct bora_model_type *type,
                              struct bora_value value)
{
    type = bora_resolve(type);
    char character[sizeof "\\U00000000"];
    switch (type->kind) {
    case BORA_KIND_BOOL:
        return value.integer ? "true" : "false";
    case BORA_KIND_CHAR:
    case BORA_KIND_WCHAR:
        put_character(character, (uint32_t)value.integer);
        return bora_model_format(model, "%s'%s'", type->kind == BORA_KIND_WCHAR ? "L" : "",
                                 character);
    case BORA_KIND_FLOAT32:
    case BORA_KIND_FLOAT64:
    case BORA_KIND_FLOAT128:
        return real_literal(model, value.real, type->kind == BORA_KIND_FLOAT32);
    case BORA_KIND_STRING:
    case BORA_KIND_WSTRING:
        return string_literal(model, value, type->kind == BORA_KIND_WSTRING);
    default:
        return integer_literal(model, value.integer);
    }
}

const char *bora_code_string(struct bora_model *model, const char *text)
{
    return string_literal(model, (struct bora_value){.text = text}, false);
}
