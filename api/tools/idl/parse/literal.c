#include "api/tools/idl/parse/literal.h"

#include <errno.h>
#include <float.h>
#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static double read_real(const char *text, char **end)
{
    /* A tool that loads a model may have a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double real = strtod_l(text, end, plain);
    freelocale(plain);
    return real;
}

struct bora_operand bora_read_number(struct bora_model *model, const char *text, bool octal,
                                     struct bora_location where)
{
    struct bora_operand number = {.where = where};
    bool hexadecimal = text[0] == '0' && (text[1] | 0x20) == 'x';
    char *end = NULL;
    bool fits;
    if (!hexadecimal && strpbrk(text, ".eE")) {
        number.kind = BORA_OPERAND_REAL;
        number.value.real = read_real(text, &end);
        fits = isfinite(number.value.real);
        end += (*end | 0x20) == 'f';
    } else {
        errno = 0;
        number.value.integer = strtoull(text, &end, hexadecimal || octal ? 0 : 10);
        fits = errno == 0;
        end += strspn(end, "uUlL");
    }
    if (*end || !*text || !strchr("0123456789.", *text))
        bora_model_fail(model, where, "'%.60s' is not a number", text);
    if (!fits)
        bora_model_fail(model, where, "%.60s is too large", text);
    return number;
}

static char *put_utf8(char *to, unsigned long point)
{
    if (point < 0x80) {
        *to++ = (char)point;
    } else if (point < 0x800) {
        *to++ = (char)(0xc0 | point >> 6);
    } else {
        *to++ = (char)(0xe0 | point >> 12);
        *to++ = (char)(0x80 | (point >> 6 & 0x3f));
    }
    if (point >= 0x80)
        *to++ = (char)(0x80 | (point & 0x3f));
    return to;
}

/* Reads up to `most` digits. Returns -1 if there are none. */
static long read_digits(const char **text, size_t most, int base)
{
    char digits[5] = {0};
    size_t count = 0;
    for (const char *valid = base == 8 ? "01234567" : "0123456789abcdefABCDEF";
         count < most && **text && strchr(valid, **text); (*text)++)
        digits[count++] = **text;
    return count ? strtol(digits, NULL, base) : -1;
}

const char *bora_unescape(struct bora_model *model, const char *text, bool wide,
                          struct bora_location where)
{
    static const char letters[] = "ntvbrfa\\?'\"";
    static const char meanings[] = "\n\t\v\b\r\f\a\\?'\"";
    char *result = bora_model_allocate(model, strlen(text) + 1);
    char *to = result;
    while (*text) {
        if (*text != '\\') {
            *to++ = *text++;
            continue;
        }
        char letter = *++text;
        const char *simple = letter ? strchr(letters, letter) : NULL;
        if (simple || letter == 'x' || letter == 'u')
            text++;
        long code = simple          ? meanings[simple - letters]
                    : letter == 'x' ? read_digits(&text, 2, 16)
                    : letter == 'u' ? read_digits(&text, 4, 16)
                                    : read_digits(&text, 3, 8);
        if (code < 0 || (letter != 'u' && code > UINT8_MAX))
            bora_model_fail(model, where, "'\\%c' starts no valid escape", letter);
        if (code == 0 && (*text || to != result))
            bora_model_fail(model, where, "a string cannot hold a NUL");
        if (wide || letter == 'u')
            to = put_utf8(to, code);
        else
            *to++ = (char)code;
    }
    return result;
}

static const wchar_t *widen(struct bora_model *model, struct bora_operand operand)
{
    char *from = (char *)operand.value.text;
    size_t left = strlen(from);
    size_t room = left * sizeof(wchar_t);
    wchar_t *wide = bora_model_allocate(model, room + sizeof *wide);
    char *to = (char *)wide;
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    size_t converted = iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (converted == (size_t)-1)
        bora_model_fail(model, operand.where, "this text is not UTF-8");
    return wide;
}

bool bora_integer_range(const struct bora_model_type *type, __int128 *least, __int128 *most)
{
    if (type->kind == BORA_KIND_FLOAT128)
        return false; /* and too wide for the shift */
    __int128 values = (__int128)1 << 8 * type->width;
    switch (type->kind) {
    case BORA_KIND_INT8:
    case BORA_KIND_INT16:
    case BORA_KIND_INT32:
    case BORA_KIND_INT64:
        *least = -values / 2;
        break;
    case BORA_KIND_OCTET:
    case BORA_KIND_UINT8:
    case BORA_KIND_UINT16:
    case BORA_KIND_UINT32:
    case BORA_KIND_UINT64:
    case BORA_KIND_BITMASK:
        *least = 0;
        break;
    default:
        return false;
    }
    *most = *least + values - 1;
    return true;
}

static void require(struct bora_model *model, struct bora_operand operand, bool met,
                    const char *what)
{
    if (!met)
        bora_model_fail(model, operand.where, "expected %s", what);
}

static struct bora_value to_string(struct bora_model *model, struct bora_operand operand,
                                   const struct bora_model_type *type)
{
    require(model, operand, operand.kind == BORA_OPERAND_TEXT, "a string");
    size_t length = strlen(operand.value.text);
    if (type->kind == BORA_KIND_WSTRING) {
        operand.value.wide_text = widen(model, operand);
        length = 0;
        for (const wchar_t *c = operand.value.wide_text; *c; c++)
            length += *c > UINT16_MAX ? 2 : 1;
    }
    if (type->bound && length > type->bound)
        bora_model_fail(model, operand.where, "this string is longer than its bound, %u",
                        type->bound);
    return operand.value;
}

/* A character literal has text; a character constant has only its code. */
static struct bora_value to_character(struct bora_model *model, struct bora_operand operand,
                                      bool wide)
{
    bool is_code = operand.kind == BORA_OPERAND_INTEGER && operand.value.integer >= 0;
    require(model, operand, operand.kind == BORA_OPERAND_CHAR || is_code, "a character");
    __int128 code = operand.value.integer;
    size_t length = 1;
    if (operand.value.text && wide) {
        const wchar_t *text = widen(model, operand);
        code = *text;
        length = wcslen(text);
    } else if (operand.value.text) {
        code = (unsigned char)*operand.value.text;
        length = strlen(operand.value.text);
    }
    require(model, operand, length <= 1 && code <= (wide ? UINT16_MAX : UINT8_MAX),
            wide ? "one 16-bit character" : "one 8-bit character");
    return (struct bora_value){.integer = code};
}

static struct bora_value to_real(struct bora_model *model, struct bora_operand operand, bool single)
{
    if (operand.kind == BORA_OPERAND_INTEGER)
        return (struct bora_value){.real = (double)operand.value.integer};
    require(model, operand, operand.kind == BORA_OPERAND_REAL, "a number");
    require(model, operand,
            !single || !isfinite(operand.value.real) || isfinite((float)operand.value.real),
            "a number that fits in a float");
    return operand.value;
}

struct bora_value bora_convert(struct bora_model *model, struct bora_operand operand,
                               const struct bora_model_type *type)
{
    type = bora_resolve(type);
    __int128 least;
    __int128 most;
    if (bora_integer_range(type, &least, &most)) {
        if (operand.kind != BORA_OPERAND_INTEGER || operand.value.integer < least ||
            operand.value.integer > most)
            bora_model_fail(model, operand.where, "expected an integer from %lld to %llu",
                            (long long)least, (unsigned long long)most);
        return operand.value;
    }
    switch (type->kind) {
    case BORA_KIND_BOOL:
        require(model, operand, operand.kind == BORA_OPERAND_BOOL, "true or false");
        return operand.value;
    case BORA_KIND_CHAR:
    case BORA_KIND_WCHAR:
        return to_character(model, operand, type->kind == BORA_KIND_WCHAR);
    case BORA_KIND_FLOAT32:
    case BORA_KIND_FLOAT64:
    case BORA_KIND_FLOAT128:
        return to_real(model, operand, type->kind == BORA_KIND_FLOAT32);
    case BORA_KIND_STRING:
    case BORA_KIND_WSTRING:
        return to_string(model, operand, type);
    case BORA_KIND_ENUM:
        if (operand.kind != BORA_OPERAND_ENUMERATOR || operand.type != type)
            bora_model_fail(model, operand.where, "expected an enumerator of '%s'", type->name);
        return operand.value;
    default:
        bora_model_fail(model, operand.where, "no value can be written for a type of this kind");
    }
}
