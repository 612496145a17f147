/* A payload to JSON. It is streamed, since a sample can be 64 MiB. */
#include "api/tools/cli/sample/sample.h"

#include "api/types/payload/walk.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <wchar.h>

#define MOST_BYTES_AS_NUMBERS 256

struct level {
    const struct bora_model_type *type;
    uint64_t count; /* of a collection's elements */
    uint64_t printed;
    bool as_hex;
};

struct printer {
    struct bora_visitor visitor;
    FILE *out;
    struct level *level;
    struct level levels[1 + BORA_WALK_MAX_LEVELS];
};

static void put_hex(FILE *out, const uint8_t *bytes, size_t size)
{
    char digits[4096];
    while (size) {
        size_t length = 0;
        for (; size && length < sizeof digits; size--, bytes++) {
            digits[length++] = "0123456789abcdef"[*bytes >> 4];
            digits[length++] = "0123456789abcdef"[*bytes & 15];
        }
        fwrite(digits, 1, length, out);
    }
}

void cli_print_hex(FILE *out, const void *bytes, size_t size)
{
    fputc('"', out);
    put_hex(out, bytes, size);
    fputc('"', out);
}

static void put_name(FILE *out, const char *name)
{
    cli_put_json_text(out, name, strlen(name));
}

static void put_integer(FILE *out, __int128 value)
{
    const char *quote =
        value > CLI_LARGEST_EXACT_INTEGER || value < -CLI_LARGEST_EXACT_INTEGER ? "\"" : "";
    fprintf(out, "%s%s%" PRIu64 "%s", quote, value < 0 ? "-" : "",
            (uint64_t)(value < 0 ? -value : value), quote);
}

/* With no more digits than it takes to read the same number back. */
static void put_real(FILE *out, double value, bool single)
{
    if (!isfinite(value)) {
        put_name(out, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        return;
    }
    char text[40];
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (single ? (float)strtod(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    fputs(strcmp(text, "-0") == 0 ? "-0.0" : text, out);
}

/* A value that a double cannot hold is quoted, since JSON's readers would round it. */
static void put_long_double(FILE *out, long double value)
{
    char text[64];
    if (!isfinite(value) || (fabsl(value) <= DBL_MAX && (double)value == value)) {
        put_real(out, (double)value, false);
        return;
    }
    for (int digits = LDBL_DIG; digits <= LDBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, value);
        if (strtold(text, NULL) == value)
            break;
    }
    put_name(out, text);
}

/* False, with nothing printed, if it is not Unicode. */
static bool put_wide_text(FILE *out, const wchar_t *text)
{
    size_t size = wcstombs(NULL, text, 0);
    if (size == (size_t)-1)
        return false;
    char *bytes = cli_need(malloc(size + 1));
    wcstombs(bytes, text, size + 1);
    bool valid = cli_is_utf8(bytes, size);
    if (valid)
        cli_put_json_text(out, bytes, size);
    free(bytes);
    return valid;
}

static void put_wide_string(FILE *out, struct bora_text units)
{
    wchar_t *text = cli_need(calloc(units.size / units.width + 1, sizeof *text));
    for (size_t i = 0; units.size; i++)
        text[i] = (wchar_t)bora_utf16_next(&units);
    if (!put_wide_text(out, text)) {
        for (size_t i = 0; text[i]; i++)
            fprintf(out, "%c%u", i ? ',' : '[', (unsigned)text[i]);
        fputc(']', out);
    }
    free(text);
}

static void put_string(FILE *out, struct bora_text text)
{
    if (cli_is_utf8((const char *)text.bytes, text.size)) {
        cli_put_json_text(out, (const char *)text.bytes, text.size);
        return;
    }
    for (size_t i = 0; i < text.size; i++)
        fprintf(out, "%c%u", i ? ',' : '[', text.bytes[i]);
    fputc(']', out);
}

static void put_character(FILE *out, const struct bora_model_type *type, __int128 code)
{
    if (code < 0x80)
        cli_put_json_text(out, &(char){(char)code}, 1);
    else if (type->kind == BORA_KIND_CHAR || !put_wide_text(out, (wchar_t[]){(wchar_t)code, 0}))
        put_integer(out, code);
}

static void put_bitmask(FILE *out, const struct bora_model_type *type, uint64_t bits)
{
    uint64_t unnamed = bits;
    for (size_t i = 0; i < type->literal_count; i++)
        unnamed &= ~(UINT64_C(1) << (type->literals[i].value & 63));
    if (unnamed) {
        put_integer(out, bits);
        return;
    }
    fputc('[', out);
    for (size_t i = 0, printed = 0; i < type->literal_count; i++) {
        if (bits >> (type->literals[i].value & 63) & 1) {
            fputs(printed++ ? "," : "", out);
            put_name(out, type->literals[i].name);
        }
    }
    fputc(']', out);
}

static void put_bitset(FILE *out, const struct bora_model_type *type, uint64_t bits)
{
    uint64_t unnamed = bits;
    for (size_t i = 0; i < type->bitfield_count; i++)
        unnamed &= ~bora_bitfield_mask(&type->bitfields[i]);
    if (unnamed) {
        put_integer(out, bits);
        return;
    }
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        __int128 value = bora_bitfield_value(field, bits);
        fputc(i ? ',' : '{', out);
        put_name(out, field->name);
        fputc(':', out);
        if (field->holder == BORA_KIND_BOOL && field->bits == 1)
            fputs(value ? "true" : "false", out);
        else
            put_integer(out, value);
    }
    fputc('}', out);
}

/* An array of any rank is walked as one run. This is how many of its inner arrays start at an
 * element: at the first, all of them. */
static unsigned rows_starting(const struct level *level, uint64_t index)
{
    unsigned rows = 0;
    uint64_t size = level->count;
    for (const struct bora_model_type *type = level->type; type->kind == BORA_KIND_ARRAY;
         type = bora_resolve(type->element)) {
        for (size_t i = 0; i < type->dimension_count; size /= type->dimensions[i++])
            rows += (type != level->type || i > 0) && index % size == 0;
    }
    return rows;
}

static void repeat(FILE *out, char character, unsigned count)
{
    while (count--)
        fputc(character, out);
}

/* Prints what comes before a value in the level that is open. */
static void put_separator_and_name(struct printer *printer, const struct bora_member *member)
{
    struct level *level = printer->level;
    if (!level->type)
        return;
    unsigned rows = rows_starting(level, level->printed);
    if (level->printed++) {
        repeat(printer->out, ']', rows);
        fputc(',', printer->out);
    }
    repeat(printer->out, '[', rows);
    if (bora_is_aggregate(level->type)) {
        put_name(printer->out, member ? member->name : CLI_DISCRIMINATOR);
        fputc(':', printer->out);
    }
}

static void begin(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, uint64_t count)
{
    struct printer *printer = (struct printer *)visitor;
    put_separator_and_name(printer, member);
    bool as_hex = count > MOST_BYTES_AS_NUMBERS && type->dimension_count <= 1 &&
                  bora_is_byte(bora_resolve(type->element));
    *++printer->level = (struct level){type, count, 0, as_hex};
    fputc(as_hex ? '"' : bora_is_aggregate(type) ? '{' : '[', printer->out);
}

static void end(struct bora_visitor *visitor)
{
    struct printer *printer = (struct printer *)visitor;
    const struct level *level = printer->level--;
    repeat(printer->out, ']', level->printed ? rows_starting(level, 0) : 0);
    fputc(level->as_hex ? '"' : bora_is_aggregate(level->type) ? '}' : ']', printer->out);
}

static bool visit_bytes(struct bora_visitor *visitor, const uint8_t *bytes, size_t count)
{
    struct printer *printer = (struct printer *)visitor;
    if (printer->level->as_hex)
        put_hex(printer->out, bytes, count);
    return printer->level->as_hex;
}

static void visit(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, const struct bora_walked_value *value)
{
    struct printer *printer = (struct printer *)visitor;
    FILE *out = printer->out;
    put_separator_and_name(printer, member);
    switch (type->kind) {
    case BORA_KIND_BOOL:
        fputs(value->integer ? "true" : "false", out);
        break;
    case BORA_KIND_CHAR:
    case BORA_KIND_WCHAR:
        put_character(out, type, value->integer);
        break;
    case BORA_KIND_FLOAT32:
    case BORA_KIND_FLOAT64:
        put_real(out, value->real, type->kind == BORA_KIND_FLOAT32);
        break;
    case BORA_KIND_FLOAT128:
        put_long_double(out, value->long_real);
        break;
    case BORA_KIND_BITSET:
        put_bitset(out, type, (uint64_t)value->integer);
        break;
    case BORA_KIND_STRING:
        put_string(out, value->text);
        break;
    case BORA_KIND_WSTRING:
        put_wide_string(out, value->text);
        break;
    case BORA_KIND_ENUM:
        put_name(out, bora_find_literal(type, (int32_t)value->integer)->name);
        break;
    case BORA_KIND_BITMASK:
        put_bitmask(out, type, (uint64_t)value->integer);
        break;
    default:
        put_integer(out, value->integer);
    }
}

bool cli_print_sample(FILE *out, const struct bora_model_type *type, const void *payload,
                      size_t size, bool key_only)
{
    struct printer printer;
    printer.visitor = (struct bora_visitor){begin, end, visit, visit_bytes};
    printer.out = out;
    printer.level = printer.levels;
    printer.levels[0] = (struct level){0};
    return bora_walk(type, payload, size, key_only, NULL) &&
           bora_walk(type, payload, size, key_only, &printer.visitor);
}
