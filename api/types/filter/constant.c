#include "api/types/filter/constant.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/types/filter/filter.h"

static struct bora_filter_value integer(__int128 value)
{
    return (struct bora_filter_value){BORA_FILTER_INTEGER, .integer = value};
}

/* A float that was set to 0.1 should equal 0.1, so a literal is rounded to a float if its field is
 * one. */
static double read_real(const char *text, bool single, char **end)
{
    /* glibc has the C locale ready made, so this cannot fail. */
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    float narrow = strtof_l(text, NULL, c_locale);
    double wide = strtod_l(text, end, c_locale);
    freelocale(c_locale);
    return single && isfinite(narrow) && narrow != 0 ? narrow : wide;
}

static struct bora_filter_value read_number(struct bora_model *model,
                                            struct bora_filter_token token, bool single)
{
    const char *digits = token.text + strspn(token.text, "+-");
    bool hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    char *end;
    errno = 0;
    __int128 magnitude = strtoull(digits, &end, hex ? 16 : 10);
    struct bora_filter_value value = integer(*token.text == '-' ? -magnitude : magnitude);
    bool too_large = errno == ERANGE;
    if (*end && !hex) {
        value.kind = BORA_FILTER_REAL;
        value.real = read_real(token.text, single, &end);
        too_large = isinf(value.real);
    }
    if (*end || too_large)
        bora_model_fail(model, token.where, "'%.60s' is %s", token.text,
                        *end ? "not a number" : "too large");
    return value;
}

static struct bora_filter_value read_enumerator(struct bora_model *model,
                                                struct bora_filter_token token,
                                                const struct bora_model_type *type)
{
    for (size_t i = 0; i < type->literal_count; i++) {
        const struct bora_literal *literal = &type->literals[i];
        if (strcmp(literal->name, token.text) == 0 || strcmp(literal->scoped_name, token.text) == 0)
            return integer(literal->value);
    }
    bora_model_fail(model, token.where, "%s has no enumerator '%.60s'", type->name, token.text);
}

bool bora_filter_is_text(const struct bora_model_type *type)
{
    return bora_is_string(type) || type->kind == BORA_KIND_CHAR || type->kind == BORA_KIND_WCHAR;
}

struct bora_filter_value bora_filter_literal(struct bora_model *model,
                                             struct bora_filter_token token,
                                             const struct bora_model_type *type)
{
    const char *wanted = "a number";
    if (bora_filter_is_text(type)) {
        struct bora_text text = {(const uint8_t *)token.text, (uint32_t)strlen(token.text),
                                 .width = 1};
        if (token.kind == BORA_FILTER_STRING)
            return (struct bora_filter_value){BORA_FILTER_TEXT, .text = text};
        wanted = "a string in single quotes";
    } else if (token.kind == BORA_FILTER_NUMBER) {
        return read_number(model, token, type->kind == BORA_KIND_FLOAT32);
    } else if (type->kind == BORA_KIND_ENUM) {
        return read_enumerator(model, token, type);
    } else if (type->kind == BORA_KIND_BOOL) {
        bool truth = bora_filter_is_keyword(token.text, "TRUE");
        if (truth || bora_filter_is_keyword(token.text, "FALSE"))
            return integer(truth);
        wanted = "TRUE or FALSE";
    }
    bora_model_fail(model, token.where, "expected %s, found %s'%.60s'", wanted,
                    token.kind == BORA_FILTER_STRING ? "the string " : "", token.text);
}

static bool is_quoted(const char *text, size_t length)
{
    return length >= 2 && (*text == '\'' || *text == '`') && text[length - 1] == '\'';
}

struct bora_filter_value bora_filter_parameter(struct bora_model *model, size_t number,
                                               const char *text, const struct bora_model_type *type)
{
    const char *name = bora_model_format(model, "filter parameter %%%zu", number);
    size_t length = strnlen(text, BORA_FILTER_MAX_LENGTH + 1);
    if (length > BORA_FILTER_MAX_LENGTH)
        bora_model_fail(model, bora_filter_scan(model, name, "").where,
                        "it is longer than %d bytes", BORA_FILTER_MAX_LENGTH);

    struct bora_filter_token token = {.kind = BORA_FILTER_STRING};
    if (bora_filter_is_text(type) && !is_quoted(text, length)) {
        token.text = bora_model_copy(model, text, length);
    } else {
        struct bora_filter_scanner scanner = bora_filter_scan(model, name, text);
        token = bora_filter_take(&scanner);
        if (scanner.token.kind != BORA_FILTER_END)
            bora_filter_expected(&scanner, "nothing after the value");
    }
    return bora_filter_literal(model, token, type);
}
