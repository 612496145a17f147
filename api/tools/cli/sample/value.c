#include "api/tools/cli/sample/value.h"

#include "api/types/cdr/utf16.h"
#include "engine/base/util.h"

#include <bora/cdr/writer.h>

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <wchar.h>

/* NULL unless it is a string with no NUL in it. */
static const char *text_in(const json_t *json)
{
    const char *text = json_string_value(json);
    return text && strlen(text) == json_string_length(json) ? text : NULL;
}

/* A real counts if it is whole, and too small to have been rounded. */
static bool get_number(const json_t *json, __int128 *value)
{
    double real = json_real_value(json);
    bool is_whole = json_is_real(json) && fabs(real) <= CLI_LARGEST_EXACT_INTEGER &&
                    real == (double)(int64_t)real;
    *value = is_whole ? (int64_t)real : json_integer_value(json);
    return is_whole || json_is_integer(json);
}

static bool get_digits(const json_t *json, __int128 *value)
{
    const char *text = text_in(json);
    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(text + (*text == '-'), &end, 10);
    *value = *text == '-' ? -*value : *value;
    return !*end && !errno;
}

/* An integer of more than 32 bits may also be given as digits in quotes. */
static bool get_integer(const json_t *json, unsigned bits, bool is_signed, __int128 *value)
{
    __int128 limit = (__int128)1 << (bits - is_signed);
    return (get_number(json, value) || (bits > 32 && get_digits(json, value))) && *value < limit &&
           *value >= (is_signed ? -limit : 0);
}

static char *read_integer(const struct bora_model_type *type, const json_t *json, __int128 *value)
{
    unsigned bits = 8 * (unsigned)type->width;
    bool is_signed = bora_is_signed(type);
    uint64_t most = UINT64_MAX >> (64 - bits + is_signed);
    return get_integer(json, bits, is_signed, value)
               ? NULL
               : cli_format("a whole number from %" PRId64 " to %" PRIu64,
                            is_signed ? -(int64_t)most - 1 : 0, most);
}

static char *read_real(const struct bora_model_type *type, const json_t *json, double *value)
{
    static const struct {
        const char *name;
        double value;
    } specials[] = {{"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}};
    for (size_t i = 0; text_in(json) && i < BORA_LENGTH(specials); i++) {
        *value = specials[i].value;
        if (strcmp(text_in(json), specials[i].name) == 0)
            return NULL;
    }
    *value = json_number_value(json);
    if (!json_is_number(json))
        return cli_format("a number, \"NaN\", \"Infinity\" or \"-Infinity\"");
    return type->kind == BORA_KIND_FLOAT32 && isinf((float)*value)
               ? cli_format("a number from %.9g to %.9g", -FLT_MAX, FLT_MAX)
               : NULL;
}

char *cli_read_long_double(const struct bora_model_type *resolved, const json_t *json,
                           long double *value)
{
    const char *text = text_in(json);
    if (text && isdigit((unsigned char)text[*text == '-'])) {
        char *end;
        *value = strtold(text, &end);
        if (!*end && isfinite(*value))
            return NULL;
    }
    double real;
    char *expected = read_real(resolved, json, &real);
    *value = json_is_integer(json) ? (long double)json_integer_value(json) : real;
    return expected;
}

static char *read_character(const struct bora_model_type *type, const json_t *json, __int128 *value)
{
    unsigned bits = 8 * (unsigned)type->width;
    size_t size = json_string_length(json);
    wchar_t character = 0;
    if (size == 1 || (size && type->kind == BORA_KIND_WCHAR)) {
        size_t used = mbrtowc(&character, json_string_value(json), size, &(mbstate_t){0});
        *value = character;
        if ((size == 1 || used == size) && *value >> bits == 0)
            return NULL;
    }
    return get_integer(json, bits, false, value)
               ? NULL
               : cli_format("one %scharacter, or a code from 0 to %" PRIu64,
                            type->kind == BORA_KIND_CHAR ? "ASCII " : "",
                            (UINT64_C(1) << bits) - 1);
}

static const struct bora_literal *literal_named(const struct bora_model_type *type,
                                                const json_t *json)
{
    for (size_t i = 0; text_in(json) && i < type->literal_count; i++)
        if (strcmp(text_in(json), type->literals[i].name) == 0)
            return &type->literals[i];
    return NULL;
}

static char *list_literals(const char *before, const struct bora_model_type *type)
{
    CLI_AUTO char *names = NULL;
    for (size_t i = 0; i < type->literal_count; i++)
        cli_append_choice(&names, i, type->literals[i].name);
    return cli_format("%s %s", before, names ? names : "nothing");
}

static char *read_enum(const struct bora_model_type *type, const json_t *json, __int128 *value)
{
    const struct bora_literal *literal = get_integer(json, 32, true, value)
                                             ? bora_find_literal(type, (int32_t)*value)
                                             : literal_named(type, json);
    *value = literal ? literal->value : 0;
    return literal ? NULL : list_literals("one of", type);
}

static char *read_bitmask(const struct bora_model_type *type, const json_t *json, __int128 *value)
{
    bool valid = json_is_array(json);
    *value = 0;
    for (size_t i = 0; valid && i < json_array_size(json); i++) {
        const struct bora_literal *flag = literal_named(type, json_array_get(json, i));
        if ((valid = flag != NULL))
            *value |= UINT64_C(1) << (flag->value & 63);
    }
    return valid || get_integer(json, type->bound, false, value)
               ? NULL
               : list_literals("a number that fits it, or an array of names from", type);
}

static bool get_bitfield(const struct bora_bitfield *field, const json_t *json, __int128 *value)
{
    *value = json_is_true(json);
    return (field->holder == BORA_KIND_BOOL && json_is_boolean(json)) ||
           get_integer(json, field->bits, bora_is_signed_kind(field->holder), value);
}

static char *read_bitset(const struct bora_model_type *type, const json_t *json, __int128 *value)
{
    if (get_integer(json, 8 * (unsigned)type->width, false, value))
        return NULL;
    *value = 0;
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        __int128 part;
        if (!get_bitfield(field, json_object_get(json, field->name), &part))
            return cli_format("an object with %s as %s number of %u bit%s", field->name,
                              bora_is_signed_kind(field->holder) ? "a signed" : "an unsigned",
                              field->bits, cli_plural(field->bits));
        *value |= (uint64_t)part << field->position & bora_bitfield_mask(field);
    }
    return json_object_size(json) == type->bitfield_count
               ? NULL
               : cli_format("an object with only the fields of %s", type->name);
}

/* Text that is not Unicode is an array of its codes. NULL if it is neither. */
static wchar_t *get_codes(const json_t *json, __int128 highest)
{
    wchar_t *codes = cli_need(calloc(json_array_size(json) + 1, sizeof *codes));
    bool valid = json_is_array(json);
    for (size_t i = 0; valid && i < json_array_size(json); i++) {
        __int128 code;
        valid = get_number(json_array_get(json, i), &code) && code > 0 && code <= highest;
        codes[i] = (wchar_t)code;
    }
    if (!valid)
        free(codes);
    return valid ? codes : NULL;
}

static char *get_text(const json_t *json)
{
    if (text_in(json))
        return cli_need(strdup(text_in(json)));
    wchar_t *codes = get_codes(json, UINT8_MAX);
    char *text = codes ? cli_need(calloc(json_array_size(json) + 1, 1)) : NULL;
    for (size_t i = 0; text && codes[i]; i++)
        text[i] = (char)codes[i];
    free(codes);
    return text;
}

static wchar_t *get_wide_text(const json_t *json)
{
    if (!text_in(json))
        return get_codes(json, BORA_LAST_CODE_POINT);
    size_t size = json_string_length(json) + 1;
    wchar_t *text = cli_need(calloc(size, sizeof *text));
    if (mbstowcs(text, text_in(json), size) != (size_t)-1)
        return text;
    free(text);
    return NULL;
}

static char *read_string(const struct bora_model_type *type, const json_t *json,
                         struct bora_value *value)
{
    bool wide = type->kind == BORA_KIND_WSTRING;
    if (wide ? !(value->wide_text = get_wide_text(json)) : !(value->text = get_text(json)))
        return cli_format("a string%s", json_is_string(json) ? " with no NUL in it" : "");
    bora_cdr_writer measurer = bora_cdr_measuring(true, false);
    bool fits = !type->bound ||
                (wide ? bora_cdr_put_wstring(&measurer, value->wide_text, type->bound, type->width)
                      : strlen(value->text) <= type->bound);
    return fits ? NULL
                : cli_format("a string of at most %" PRIu32 " %s", type->bound,
                             wide ? "UTF-16 units" : "bytes");
}

char *cli_read_value(const struct bora_model_type *resolved, const json_t *json,
                     struct bora_value *value)
{
    *value = (struct bora_value){0};
    switch (resolved->kind) {
    case BORA_KIND_BOOL:
        value->integer = json_is_true(json);
        return json_is_boolean(json) ? NULL : cli_format("true or false");
    case BORA_KIND_CHAR:
    case BORA_KIND_WCHAR:
        return read_character(resolved, json, &value->integer);
    case BORA_KIND_FLOAT32:
    case BORA_KIND_FLOAT64:
        return read_real(resolved, json, &value->real);
    case BORA_KIND_STRING:
    case BORA_KIND_WSTRING:
        return read_string(resolved, json, value);
    case BORA_KIND_ENUM:
        return read_enum(resolved, json, &value->integer);
    case BORA_KIND_BITMASK:
        return read_bitmask(resolved, json, &value->integer);
    case BORA_KIND_BITSET:
        return read_bitset(resolved, json, &value->integer);
    default:
        return read_integer(resolved, json, &value->integer);
    }
}

static unsigned digit_value(char digit)
{
    return (unsigned)(isdigit((unsigned char)digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
}

char *cli_read_hex(const json_t *string, uint8_t *bytes)
{
    const char *digits = json_string_value(string);
    size_t length = json_string_length(string);
    if (length % 2 || strspn(digits, "0123456789abcdefABCDEF") != length)
        return cli_format("two hexadecimal digits for each byte");
    for (size_t i = 0; i < length / 2; i++)
        bytes[i] = (uint8_t)(digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1]));
    return NULL;
}
