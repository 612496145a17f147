#include "api/tools/idl/parse/expression.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "api/tools/idl/parse/literal.h"

struct expression {
    struct bora_cursor *cursor;
    const struct bora_model_type *type; /* resolved; NULL in a condition */
    bool in_brackets;
};

/* Codes for the operators of two characters. Any other's code is its character. */
enum {
    OR = 256,
    AND,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    LEFT,
    RIGHT
};

static const struct operation {
    const char *text;
    int code;
    int precedence;
    bool conditions_only;
} operations[] = {
    {"||", OR, 1, true},      {"&&", AND, 2, true},      {"|", '|', 3, false},
    {"^", '^', 4, false},     {"&", '&', 5, false},      {"==", EQUAL, 6, true},
    {"!=", UNEQUAL, 6, true}, {"<", '<', 7, true},       {">", '>', 7, true},
    {"<=", AT_MOST, 7, true}, {">=", AT_LEAST, 7, true}, {"<<", LEFT, 8, false},
    {">>", RIGHT, 8, false},  {"+", '+', 9, false},      {"-", '-', 9, false},
    {"*", '*', 10, false},    {"/", '/', 10, false},     {"%", '%', 10, false},
};

static const struct operation *next_operation(const struct expression *e)
{
    const struct bora_token *token = e->cursor->at;
    if (token->kind != BORA_TOKEN_MARK)
        return NULL;
    const char *text = token->text;
    if (!e->in_brackets && bora_token_is(token, ">") && bora_token_is(token + 1, ">"))
        text = ">>";
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        if (strcmp(operations[i].text, text) == 0 && !(e->type && operations[i].conditions_only))
            return &operations[i];
    }
    return NULL;
}

static _Noreturn void overflow(struct bora_model *model, struct bora_location where)
{
    bora_model_fail(model, where, "the result is too large");
}

static __int128 on_integers(struct bora_model *model, int code, __int128 a, __int128 b,
                            struct bora_location where)
{
    if ((code == '/' || code == '%') && b == 0)
        bora_model_fail(model, where, "division by zero");
    if ((code == LEFT || code == RIGHT) && (b < 0 || b > 63))
        bora_model_fail(model, where, "a shift must be by 0 to 63 bits");
    switch (code) {
    case OR:
        return a || b;
    case AND:
        return a && b;
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case EQUAL:
        return a == b;
    case UNEQUAL:
        return a != b;
    case '<':
        return a < b;
    case '>':
        return a > b;
    case AT_MOST:
        return a <= b;
    case AT_LEAST:
        return a >= b;
    case LEFT:
        return a * ((__int128)1 << b);
    case RIGHT:
        return a >> b;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '/':
        return a / b;
    case '%':
        return a % b;
    default:
        if (fabs((double)a * (double)b) > 0x1p100)
            overflow(model, where);
        return a * b;
    }
}

static double real_of(struct bora_operand operand)
{
    return operand.kind == BORA_OPERAND_REAL ? operand.value.real : (double)operand.value.integer;
}

static struct bora_operand apply(struct bora_model *model, int code, struct bora_operand left,
                                 struct bora_operand right, struct bora_location where)
{
    if (left.kind > BORA_OPERAND_REAL || right.kind > BORA_OPERAND_REAL)
        bora_model_fail(model, where, "this operator needs numbers");
    if (left.kind == BORA_OPERAND_INTEGER && right.kind == BORA_OPERAND_INTEGER) {
        left.value.integer =
            on_integers(model, code, left.value.integer, right.value.integer, where);
        if (left.value.integer < INT64_MIN || left.value.integer > UINT64_MAX)
            overflow(model, where);
        return left;
    }
    if (code != '+' && code != '-' && code != '*' && code != '/')
        bora_model_fail(model, where, "this operator needs integers");
    double a = real_of(left);
    double b = real_of(right);
    if (code == '/' && b == 0)
        bora_model_fail(model, where, "division by zero");
    left.kind = BORA_OPERAND_REAL;
    left.value.real = code == '+' ? a + b : code == '-' ? a - b : code == '*' ? a * b : a / b;
    if (!isfinite(left.value.real))
        overflow(model, where);
    return left;
}

static struct bora_operand parse_quoted(const struct expression *e)
{
    struct bora_cursor *cursor = e->cursor;
    const struct bora_token *first = cursor->at++;
    bool wide = e->type->kind == BORA_KIND_WCHAR || e->type->kind == BORA_KIND_WSTRING;
    size_t length = strlen(first->text);
    if (first->kind == BORA_TOKEN_CHAR && length == 0)
        bora_model_fail(cursor->model, first->where, "expected a character between the quotes");
    while (first->kind == BORA_TOKEN_STRING && cursor->at->kind == BORA_TOKEN_STRING)
        length += strlen(cursor->at++->text);

    char *text = bora_model_allocate(cursor->model, length + 1);
    char *end = text;
    for (const struct bora_token *part = first; part != cursor->at; part++)
        end = stpcpy(end, bora_unescape(cursor->model, part->text, wide, part->where));
    return (struct bora_operand){
        .kind = first->kind == BORA_TOKEN_CHAR ? BORA_OPERAND_CHAR : BORA_OPERAND_TEXT,
        .value.text = text,
        .where = first->where,
    };
}

static enum bora_operand_kind operand_kind(const struct bora_model_type *type)
{
    switch (type->kind) {
    case BORA_KIND_BOOL:
        return BORA_OPERAND_BOOL;
    case BORA_KIND_CHAR:
    case BORA_KIND_WCHAR:
        return BORA_OPERAND_CHAR;
    case BORA_KIND_FLOAT32:
    case BORA_KIND_FLOAT64:
    case BORA_KIND_FLOAT128:
        return BORA_OPERAND_REAL;
    case BORA_KIND_STRING:
    case BORA_KIND_WSTRING:
        return BORA_OPERAND_TEXT;
    case BORA_KIND_ENUM:
        return BORA_OPERAND_ENUMERATOR;
    default:
        return BORA_OPERAND_INTEGER;
    }
}

static struct bora_operand parse_named(const struct expression *e)
{
    struct bora_cursor *cursor = e->cursor;
    struct bora_operand operand = {.where = cursor->at->where};
    bool truth = strcasecmp(cursor->at->text, "true") == 0;
    if (!e->type || truth || strcasecmp(cursor->at->text, "false") == 0) {
        cursor->at++;
        operand.kind = e->type ? BORA_OPERAND_BOOL : BORA_OPERAND_INTEGER;
        operand.value.integer = e->type && truth;
        return operand;
    }
    const char *name;
    const struct bora_symbol *symbol = bora_expect_symbol(cursor, &name);
    if (symbol->kind != BORA_SYMBOL_CONSTANT)
        bora_model_fail(cursor->model, operand.where, "'%s' is not a constant", name);
    operand.type = bora_resolve(symbol->type);
    operand.kind = operand_kind(operand.type);
    operand.value = symbol->value;
    return operand;
}

static struct bora_operand parse_binary(struct expression *e, int least_precedence);

static struct bora_operand parse_primary(struct expression *e)
{
    struct bora_cursor *cursor = e->cursor;
    const struct bora_token *token = cursor->at;
    if (bora_accept(cursor, "(")) {
        struct expression inner = {cursor, e->type, false};
        bora_descend(cursor, "expressions");
        struct bora_operand operand = parse_binary(&inner, 1);
        bora_ascend(cursor);
        bora_expect(cursor, ")");
        return operand;
    }
    if (token->kind == BORA_TOKEN_NUMBER)
        return bora_read_number(cursor->model, cursor->at++->text, true, token->where);
    if (e->type && (token->kind == BORA_TOKEN_STRING || token->kind == BORA_TOKEN_CHAR))
        return parse_quoted(e);
    if (token->kind != BORA_TOKEN_WORD && !(e->type && bora_token_is(token, "::")))
        bora_expected(cursor, "a value");
    return parse_named(e);
}

/* Each unary operator is a binary one with a fixed left side. */
static struct bora_operand parse_unary(struct expression *e)
{
    struct bora_cursor *cursor = e->cursor;
    struct bora_operand left = {.where = cursor->at->where};
    int code = '*';
    if (bora_accept(cursor, "+")) {
        left.value.integer = 1;
    } else if (bora_accept(cursor, "-")) {
        left.value.integer = -1;
    } else if (!e->type && bora_accept(cursor, "!")) {
        code = EQUAL;
    } else if (bora_accept(cursor, "~")) {
        __int128 least = -1;
        __int128 most = 0;
        if (e->type)
            bora_integer_range(e->type, &least, &most);
        left.value.integer = least == 0 ? most : -1;
        code = '^';
    } else {
        return parse_primary(e);
    }
    bora_descend(cursor, "expressions");
    struct bora_operand right = parse_unary(e);
    bora_ascend(cursor);
    return apply(cursor->model, code, left, right, left.where);
}

static struct bora_operand parse_binary(struct expression *e, int least_precedence)
{
    struct bora_operand left = parse_unary(e);
    const struct operation *operation;
    while ((operation = next_operation(e)) && operation->precedence >= least_precedence) {
        struct bora_location where = e->cursor->at->where;
        e->cursor->at += operation->code == RIGHT ? 2 : 1;
        struct bora_operand right = parse_binary(e, operation->precedence + 1);
        left = apply(e->cursor->model, operation->code, left, right, where);
    }
    return left;
}

struct bora_value bora_parse_value(struct bora_cursor *cursor, const struct bora_model_type *type,
                                   bool in_brackets)
{
    struct expression e = {cursor, bora_resolve(type), in_brackets};
    return bora_convert(cursor->model, parse_binary(&e, 1), type);
}

int64_t bora_parse_integer(struct bora_cursor *cursor, int64_t least, int64_t most,
                           bool in_brackets)
{
    struct expression e = {cursor, bora_model_primitive(cursor->model, BORA_KIND_INT64, false),
                           in_brackets};
    struct bora_operand operand = parse_binary(&e, 1);
    if (operand.kind != BORA_OPERAND_INTEGER || operand.value.integer < least ||
        operand.value.integer > most)
        bora_model_fail(cursor->model, operand.where,
                        "expected an integer from %" PRId64 " to %" PRId64, least, most);
    return (int64_t)operand.value.integer;
}

bool bora_parse_condition(struct bora_cursor *cursor)
{
    struct expression e = {cursor, NULL, false};
    return real_of(parse_binary(&e, 1)) != 0;
}
