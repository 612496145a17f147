/* The grammar of conditions. Each rule takes `negated`, and then gives the opposite condition. */
#include "api/types/filter/constant.h"
#include "api/types/filter/program.h"

#include <stdlib.h>

#define ANY_OUTCOME \
    (BORA_FILTER_LESS | BORA_FILTER_EQUAL | BORA_FILTER_GREATER | BORA_FILTER_UNORDERED)

struct parser {
    struct bora_model *model;
    struct bora_filter_scanner scanner;
    const struct bora_model_type *type;
    const char *const *parameters;
    size_t parameter_count;
    unsigned predicates;
    unsigned nesting;
};

/* An operand as written, before the other side says what a constant means. */
struct term {
    struct bora_filter_token token;
    struct bora_filter_field field;
    const struct bora_model_type *type; /* NULL for a constant */
};

static struct bora_filter_node *parse_condition(struct parser *parser, bool negated);

static struct bora_filter_node *new_node(struct parser *parser,
                                         enum bora_filter_operation operation)
{
    struct bora_filter_node *node = bora_model_allocate(parser->model, sizeof *node);
    node->operation = operation;
    return node;
}

static _Noreturn void no_such_member(struct parser *parser, const struct term *term)
{
    bora_model_fail(parser->model, term->token.where, "%s has no member '%.60s'",
                    parser->type->name, term->token.text);
}

static struct term parse_term(struct parser *parser)
{
    struct bora_filter_scanner *scanner = &parser->scanner;
    struct term term = {.token = scanner->token};
    if (term.token.kind == BORA_FILTER_END || term.token.kind == BORA_FILTER_MARK)
        bora_filter_expected(scanner, "a field or a value");
    bool is_word = term.token.kind == BORA_FILTER_WORD;
    if (is_word && bora_filter_has_member(parser->type, term.token.text)) {
        term.field = bora_filter_parse_field(scanner, parser->type);
        const struct bora_bitfield *bitfield = term.field.bitfield;
        term.type = bitfield ? bora_model_primitive(parser->model, bitfield->holder, false)
                             : term.field.steps[term.field.count - 1].part;
        return term;
    }
    bora_filter_take(scanner);
    if (is_word && (bora_filter_accept(scanner, ".") || bora_filter_accept(scanner, "[")))
        no_such_member(parser, &term);
    return term;
}

static struct bora_filter_operand bind(struct parser *parser, const struct term *term,
                                       const struct bora_model_type *other)
{
    struct bora_filter_operand operand = {.field = term->field};
    if (term->token.kind == BORA_FILTER_PARAMETER) {
        size_t number = strtoull(term->token.text + 1, NULL, 10);
        if (number >= parser->parameter_count || !parser->parameters[number])
            bora_model_fail(parser->model, term->token.where, "parameter %.60s was not given",
                            term->token.text);
        operand.constant =
            bora_filter_parameter(parser->model, number, parser->parameters[number], other);
    } else if (!term->type) {
        operand.constant = bora_filter_literal(parser->model, term->token, other);
    }
    return operand;
}

static void check_comparable(struct parser *parser, const struct term *left,
                             const struct term *right)
{
    const struct bora_model_type *a = left->type;
    const struct bora_model_type *b = right->type;
    if (!a && !b) {
        if (left->token.kind == BORA_FILTER_WORD || right->token.kind == BORA_FILTER_WORD)
            no_such_member(parser, left->token.kind == BORA_FILTER_WORD ? left : right);
        bora_model_fail(parser->model, left->token.where, "one side must be a field");
    }
    if (a && b && bora_filter_is_text(a) != bora_filter_is_text(b))
        bora_model_fail(parser->model, right->token.where, "text cannot be compared with a number");
    if (a && b && a->kind == BORA_KIND_ENUM && b->kind == BORA_KIND_ENUM && a != b)
        bora_model_fail(parser->model, right->token.where, "%s cannot be compared with %s", a->name,
                        b->name);
}

static struct bora_filter_node *compare(struct parser *parser, const struct term *left,
                                        unsigned outcomes, const struct term *right, bool negated)
{
    check_comparable(parser, left, right);
    struct bora_filter_node *node = new_node(parser, BORA_FILTER_COMPARE);
    node->outcomes = negated ? ANY_OUTCOME & ~outcomes : outcomes;
    node->left = bind(parser, left, right->type);
    node->right = bind(parser, right, left->type);
    return node;
}

static struct bora_filter_node *parse_range(struct parser *parser, const struct term *subject,
                                            bool negated)
{
    struct bora_filter_node *node = new_node(parser, negated ? BORA_FILTER_ANY : BORA_FILTER_ALL);
    struct term low = parse_term(parser);
    node->children =
        compare(parser, subject, BORA_FILTER_GREATER | BORA_FILTER_EQUAL, &low, negated);
    bora_filter_expect(&parser->scanner, "AND");
    struct term high = parse_term(parser);
    node->children->next =
        compare(parser, subject, BORA_FILTER_LESS | BORA_FILTER_EQUAL, &high, negated);
    return node;
}

static uint32_t parse_escape(struct bora_filter_scanner *scanner)
{
    const char *text = scanner->token.text;
    struct bora_text rest = {(const uint8_t *)text, (uint32_t)strlen(text), .width = 1};
    uint32_t escape = bora_filter_next_character(&rest);
    if (scanner->token.kind != BORA_FILTER_STRING || !escape || rest.size)
        bora_filter_expected(scanner, "one character in single quotes");
    bora_filter_take(scanner);
    return escape;
}

static struct bora_filter_node *parse_pattern(struct parser *parser, const struct term *subject,
                                              bool negated)
{
    struct term pattern = parse_term(parser);
    const struct term *field = subject->type ? subject : &pattern;
    if (field->type && !bora_filter_is_text(field->type))
        bora_model_fail(parser->model, field->token.where, "LIKE needs a field that holds text");
    struct bora_filter_node *node = compare(parser, subject, BORA_FILTER_EQUAL, &pattern, negated);
    node->operation = BORA_FILTER_LIKE;

    uint32_t longest = node->right.constant.text.size;
    if (pattern.type && bora_is_string(pattern.type))
        longest = bora_cdr_bound(pattern.type);
    if (longest > BORA_FILTER_MAX_PATTERN)
        bora_model_fail(parser->model, pattern.token.where, "a pattern must be %s %d bytes",
                        pattern.type ? "bounded to" : "no longer than", BORA_FILTER_MAX_PATTERN);
    if (bora_filter_accept(&parser->scanner, "ESCAPE"))
        node->escape = parse_escape(&parser->scanner);
    return node;
}

static struct bora_filter_node *parse_predicate(struct parser *parser, bool negated)
{
    static const struct {
        const char *mark;
        unsigned outcomes;
    } relations[] = {
        {"=", BORA_FILTER_EQUAL},
        {"<>", ANY_OUTCOME & ~BORA_FILTER_EQUAL},
        {"!=", ANY_OUTCOME & ~BORA_FILTER_EQUAL},
        {"<", BORA_FILTER_LESS},
        {"<=", BORA_FILTER_LESS | BORA_FILTER_EQUAL},
        {">", BORA_FILTER_GREATER},
        {">=", BORA_FILTER_GREATER | BORA_FILTER_EQUAL},
    };
    struct bora_filter_scanner *scanner = &parser->scanner;
    if (++parser->predicates > BORA_FILTER_MAX_PREDICATES)
        bora_model_fail(parser->model, scanner->token.where, "there are more than %d predicates",
                        BORA_FILTER_MAX_PREDICATES);
    struct term left = parse_term(parser);
    for (size_t i = 0; i < sizeof relations / sizeof *relations; i++) {
        if (bora_filter_accept(scanner, relations[i].mark)) {
            struct term right = parse_term(parser);
            return compare(parser, &left, relations[i].outcomes, &right, negated);
        }
    }
    bool opposite = bora_filter_accept(scanner, "NOT");
    if (bora_filter_accept(scanner, "BETWEEN"))
        return parse_range(parser, &left, negated != opposite);
    if (bora_filter_accept(scanner, "LIKE"))
        return parse_pattern(parser, &left, negated != opposite);
    bora_filter_expected(scanner,
                         opposite ? "BETWEEN or LIKE" : "=, <>, <, <=, >, >=, BETWEEN or LIKE");
}

static struct bora_filter_node *parse_factor(struct parser *parser, bool negated)
{
    struct bora_filter_scanner *scanner = &parser->scanner;
    while (bora_filter_accept(scanner, "NOT"))
        negated = !negated;
    struct bora_location where = scanner->token.where;
    if (!bora_filter_accept(scanner, "("))
        return parse_predicate(parser, negated);
    if (++parser->nesting > BORA_FILTER_MAX_NESTING)
        bora_model_fail(parser->model, where, "parentheses nest more than %d deep",
                        BORA_FILTER_MAX_NESTING);
    struct bora_filter_node *node = parse_condition(parser, negated);
    bora_filter_expect(scanner, ")");
    parser->nesting--;
    return node;
}

static struct bora_filter_node *
parse_list(struct parser *parser, const char *separator, enum bora_filter_operation operation,
           struct bora_filter_node *(*parse_item)(struct parser *, bool), bool negated)
{
    struct bora_filter_node *first = parse_item(parser, negated);
    for (struct bora_filter_node *last = first; bora_filter_accept(&parser->scanner, separator);
         last = last->next)
        last->next = parse_item(parser, negated);
    if (!first->next)
        return first;
    struct bora_filter_node *list = new_node(parser, operation);
    list->children = first;
    return list;
}

static struct bora_filter_node *parse_conjunction(struct parser *parser, bool negated)
{
    return parse_list(parser, "AND", negated ? BORA_FILTER_ANY : BORA_FILTER_ALL, parse_factor,
                      negated);
}

static struct bora_filter_node *parse_condition(struct parser *parser, bool negated)
{
    return parse_list(parser, "OR", negated ? BORA_FILTER_ALL : BORA_FILTER_ANY, parse_conjunction,
                      negated);
}

struct request {
    struct parser parser;
    const char *expression;
    struct bora_filter *filter;
};

static void compile(struct bora_model *model, void *context)
{
    struct request *request = context;
    struct parser *parser = &request->parser;
    parser->scanner = bora_filter_scan(model, "filter", request->expression);
    struct bora_filter *filter = bora_model_allocate(model, sizeof *filter);
    *filter = (struct bora_filter){
        .model = model,
        .extensibility = bora_encapsulation_of(parser->type),
        .condition = parse_condition(parser, false),
    };
    if (parser->scanner.token.kind != BORA_FILTER_END)
        bora_filter_expected(&parser->scanner, "AND, OR or the end");
    request->filter = filter;
}

int bora_filter_compile(const bora_type *type, const char *expression,
                        const char *const *parameters, size_t count, struct bora_filter **filter,
                        struct bora_error *error)
{
    if (!type->description)
        return bora_fail(error, -EINVAL,
                         "filter: the members of %s are unknown; use a type from bora-idl",
                         type->name);
    if (!expression || (count && !parameters))
        return bora_fail(error, -EINVAL, "filter: the expression or its parameters are NULL");
    if (strnlen(expression, BORA_FILTER_MAX_LENGTH + 1) > BORA_FILTER_MAX_LENGTH)
        return bora_fail(error, -EINVAL, "filter: it is longer than %d bytes",
                         BORA_FILTER_MAX_LENGTH);
    if (count > BORA_FILTER_MAX_PARAMETERS)
        return bora_fail(error, -EINVAL, "filter: it has more than %d parameters",
                         BORA_FILTER_MAX_PARAMETERS);
    struct bora_model *model = bora_model_create(BORA_MODEL_MAX_MEMORY);
    if (!model)
        return bora_fail(error, -ENOMEM, "filter: out of memory");

    struct request request = {
        .parser = {.model = model, .parameters = parameters, .parameter_count = count},
        .expression = expression,
    };
    int result = bora_model_import(model, type->description, &request.parser.type);
    if (result == 0)
        result = bora_model_try(model, compile, &request);
    if (result < 0) {
        bora_fail(error, result, "%s", bora_model_error(model));
        bora_model_destroy(model);
        return result;
    }
    *filter = request.filter;
    return 0;
}

void bora_filter_free(struct bora_filter *filter)
{
    if (filter)
        bora_model_destroy(filter->model);
}
