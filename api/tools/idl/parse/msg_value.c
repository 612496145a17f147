/* The values of constants and defaults in message files. */
#include "api/tools/idl/parse/msg.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "api/tools/idl/parse/literal.h"

struct scanner {
    struct bora_model *model;
    const char *at;
    struct bora_location where;
};

static void advance(struct scanner *scanner, size_t length)
{
    while (scanner->at[length] == ' ' || scanner->at[length] == '\t')
        length++;
    bora_source_advance(&scanner->where, scanner->at, length);
    scanner->at += length;
}

/* The only escape is that of the enclosing quote. */
static const char *scan_quoted(struct scanner *scanner)
{
    const char *from = scanner->at;
    size_t end = 1;
    for (; from[end] != from[0]; end++) {
        if (from[end] == '\0')
            bora_model_fail(scanner->model, scanner->where, "the closing quote is missing");
        end += from[end] == '\\' && from[end + 1] == from[0];
    }
    char *text = bora_model_allocate(scanner->model, end);
    for (size_t i = 1, length = 0; i < end; i++) {
        if (from[i] != '\\' || from[i + 1] != from[0])
            text[length++] = from[i];
    }
    advance(scanner, end + 1);
    return text;
}

static const char *scan_bare(struct scanner *scanner, const char *stops)
{
    size_t end = 0;
    size_t length = 0;
    for (; !strchr(stops, scanner->at[end]); end++) {
        if (scanner->at[end] != ' ' && scanner->at[end] != '\t')
            length = end + 1;
    }
    const char *text = bora_model_copy(scanner->model, scanner->at, length);
    advance(scanner, end);
    return text;
}

static struct bora_operand read_bool(const char *text, struct bora_location where)
{
    bool truth = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    bool valid = truth || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0;
    return (struct bora_operand){
        .kind = valid ? BORA_OPERAND_BOOL : BORA_OPERAND_TEXT,
        .value.integer = truth,
        .where = where,
    };
}

static struct bora_operand read_signed(struct bora_model *model, const char *text,
                                       struct bora_location where)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    struct bora_operand number = {.kind = BORA_OPERAND_REAL, .where = where};
    if (strcasecmp(text, "nan") == 0)
        number.value.real = NAN;
    else if (strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0)
        number.value.real = INFINITY;
    else
        number = bora_read_number(model, text, false, where);
    if (negative) {
        number.value.integer = -number.value.integer;
        number.value.real = -number.value.real;
    }
    return number;
}

static struct bora_value scan_value(struct scanner *scanner, const struct bora_model_type *type,
                                    const char *stops)
{
    struct bora_operand operand = {.kind = BORA_OPERAND_TEXT, .where = scanner->where};
    if (*scanner->at == '"' || *scanner->at == '\'')
        operand.value.text = scan_quoted(scanner);
    else if (bora_is_string(type))
        operand.value.text = scan_bare(scanner, stops);
    else if (type->kind == BORA_KIND_BOOL)
        operand = read_bool(scan_bare(scanner, stops), operand.where);
    else
        operand = read_signed(scanner->model, scan_bare(scanner, stops), operand.where);
    return bora_convert(scanner->model, operand, type);
}

static void expect_end(const struct scanner *scanner)
{
    if (*scanner->at && *scanner->at != '#')
        bora_model_fail(scanner->model, scanner->where, "expected nothing after the value");
}

struct bora_value bora_parse_msg_value(struct bora_model *model, const struct bora_model_type *type,
                                       const char *text, struct bora_location where)
{
    struct scanner scanner = {model, text, where};
    advance(&scanner, 0);
    struct bora_value value = scan_value(&scanner, type, "#");
    expect_end(&scanner);
    return value;
}

/* The round brackets are those of ROS 2's generated IDL. */
static void scan_list(struct scanner *scanner, const struct bora_model_type *element,
                      struct bora_member *member)
{
    if (*scanner->at != '[' && *scanner->at != '(')
        bora_model_fail(scanner->model, scanner->where, "expected a list, such as [1, 2]");
    const char *stops = *scanner->at == '[' ? "]," : "),";
    advance(scanner, 1);
    struct bora_value *values = NULL;
    while (*scanner->at != stops[0]) {
        values = bora_model_extend(scanner->model, values, member->default_count, sizeof *values);
        values[member->default_count++] = scan_value(scanner, element, stops);
        if (*scanner->at == ',')
            advance(scanner, 1);
        else if (*scanner->at != stops[0])
            bora_model_fail(scanner->model, scanner->where, "expected ',' or '%c'", stops[0]);
    }
    advance(scanner, 1);
    expect_end(scanner);
    member->defaults = values;
}

void bora_parse_msg_default(struct bora_model *model, struct bora_member *member, const char *text,
                            struct bora_location where)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    if (!bora_is_collection(type)) {
        struct bora_value *value = bora_model_allocate(model, sizeof *value);
        if (bora_is_aggregate(type))
            bora_model_fail(model, where, "a field that is a message cannot have a default");
        *value = bora_parse_msg_value(model, type, text, where);
        member->defaults = value;
        member->default_count = 1;
        return;
    }
    const struct bora_model_type *element = bora_resolve(type->element);
    if (type->dimension_count > 1 || (!bora_is_primitive(element) && !bora_is_string(element)))
        bora_model_fail(model, where, "only a list of primitives or strings can have a default");
    struct scanner scanner = {model, text, where};
    scan_list(&scanner, element, member);
    if (type->kind == BORA_KIND_ARRAY && member->default_count != type->dimensions[0])
        bora_model_fail(model, where, "expected %" PRIu32 " values, found %zu", type->dimensions[0],
                        member->default_count);
    if (type->bound && member->default_count > type->bound)
        bora_model_fail(model, where, "expected at most %" PRIu32 " values, found %zu", type->bound,
                        member->default_count);
}
