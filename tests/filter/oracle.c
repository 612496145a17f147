#include "tests/filter/oracle.h"

#include <bora/cdr/storage.h>
#include <err.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "api/types/filter/filter.h"
#include "tests/types/support/random.h"
#include "tests/types/support/value.h"

static_assert(LDBL_MANT_DIG >= 64, "long double must hold every integer");

#define MAX_STEPS 12
#define MAX_TEXT 40

/* In this order, AND is the lesser and OR the greater. */
enum truth {
    NO,
    UNKNOWN,
    YES,
};

struct oracle {
    uint64_t seed;
    const struct bora_model_type *type;
    const char *sample;
};

struct operand {
    char source[1024];
    const struct bora_model_type *type;
    bool missing;
    long double number;
    const void *text; /* char or wchar_t, as the type has */
    wchar_t room[MAX_TEXT + 1];
};

#define APPEND(operand, ...)                                                                    \
    snprintf(strchr((operand)->source, 0), sizeof(operand)->source - strlen((operand)->source), \
             __VA_ARGS__)

static uint32_t below(struct oracle *o, uint64_t limit)
{
    return bora_test_below(&o->seed, limit);
}

/* 0 for a number. */
static size_t character_size(const struct bora_model_type *type)
{
    return type->kind == BORA_KIND_STRING || type->kind == BORA_KIND_CHAR     ? 1
           : type->kind == BORA_KIND_WSTRING || type->kind == BORA_KIND_WCHAR ? sizeof(wchar_t)
                                                                              : 0;
}

static long double number_at(const struct bora_model_type *type, const void *at)
{
    uint64_t bits = 0;
    memcpy(&bits, at, type->layout.size);
    switch (type->kind) {
    case BORA_KIND_FLOAT32:
        return *(const float *)at;
    case BORA_KIND_FLOAT64:
        return *(const double *)at;
    case BORA_KIND_INT8:
    case BORA_KIND_INT16:
    case BORA_KIND_INT32:
    case BORA_KIND_INT64:
    case BORA_KIND_ENUM:
        return bits - (bits >> (8 * type->layout.size - 1)) * ldexpl(1, 8 * (int)type->layout.size);
    default:
        return bits;
    }
}

/* These two go one step down. `at` is NULL where the sample lacks the value. */
static const char *pick_member(struct oracle *o, struct operand *field, const char *at)
{
    const struct bora_model_type *type = field->type;
    size_t index = below(o, type->member_count + (type->kind == BORA_KIND_UNION));
    bool is_discriminator = index == type->member_count;
    const struct bora_member *member = &type->members[index];
    APPEND(field, "%s_%s", *field->source ? "." : "", is_discriminator ? "d" : member->name);
    field->type = bora_resolve(is_discriminator ? type->element : member->type);
    if (is_discriminator || !at)
        return at;
    if (type->kind == BORA_KIND_UNION && bora_test_selected(type, at) != member)
        return NULL;
    at += member->offset;
    return bora_is_indirect(member) ? *(const char *const *)at : at;
}

static const char *pick_element(struct oracle *o, struct operand *field, const char *at)
{
    const struct bora_model_type *type = field->type;
    size_t index = 0;
    for (size_t i = 0; i < type->dimension_count; i++) {
        uint32_t part = below(o, type->dimensions[i]);
        APPEND(field, "[%u]", part);
        index = index * type->dimensions[i] + part;
    }
    if (type->kind == BORA_KIND_SEQUENCE) {
        bora_cdr_sequence sequence = at ? *(const bora_cdr_sequence *)at : (bora_cdr_sequence){0};
        index = below(o, sequence.length + (sequence.length != type->bound || !type->bound));
        APPEND(field, "[%zu]", index);
        at = index < sequence.length ? sequence.buffer : NULL;
    }
    field->type = bora_resolve(type->element);
    return at ? at + index * field->type->layout.size : NULL;
}

static void pick_bitfield(struct oracle *o, struct operand *field, const char *at)
{
    const struct bora_bitfield *part =
        &field->type->bitfields[below(o, field->type->bitfield_count)];
    APPEND(field, "._%s", part->name);
    for (unsigned i = 0; at && i < part->bits; i++) {
        unsigned bit = part->position + i;
        bool is_sign = i + 1 == part->bits && bora_is_signed_kind(part->holder);
        field->number += ldexpl(is_sign ? -1 : 1, (int)i) * ((uint8_t)at[bit / 8] >> bit % 8 & 1);
    }
}

/* False if the way leads to an empty struct or a long double, or goes on too long. */
static bool try_field(struct oracle *o, struct operand *field)
{
    *field = (struct operand){.type = o->type};
    const char *at = o->sample;
    for (unsigned steps = 0; !field->type->width; steps++) {
        bool is_aggregate = bora_is_aggregate(field->type);
        if (steps == MAX_STEPS || (is_aggregate && !field->type->member_count))
            return false;
        at = (is_aggregate ? pick_member : pick_element)(o, field, at);
    }
    if (field->type->kind == BORA_KIND_FLOAT128)
        return false;
    if (field->type->kind == BORA_KIND_BITSET)
        pick_bitfield(o, field, at);
    else if (at && bora_is_string(field->type))
        field->text = at = field->type->bound ? at : *(const char *const *)at;
    else if (at && character_size(field->type))
        field->text = memcpy(field->room, at, character_size(field->type));
    else if (at)
        field->number = number_at(field->type, at);
    field->missing = !at;
    return true;
}

static void make_number(struct oracle *o, const struct operand *field, struct operand *constant)
{
    long double near = isfinite(field->number) ? field->number : 0;
    enum bora_kind kind = field->type->kind;
    bool is_real = kind == BORA_KIND_FLOAT32 || kind == BORA_KIND_FLOAT64;
    if (below(o, 3) && fabsl(near) < UINT64_MAX) {
        constant->number = truncl(near) + (int)below(o, 3) - 1;
        APPEND(constant, "%.0Lf", constant->number);
    } else {
        constant->number = (double)(near + (is_real ? 0 : 0.5L * below(o, 2)));
        APPEND(constant, "%.17Le", constant->number);
    }
}

/* The field's text, or the start of it. Wide characters beyond ASCII are left to the unit tests. */
static void make_text(struct oracle *o, const struct operand *field, struct operand *constant)
{
    size_t size = character_size(field->type);
    size_t most = field->missing ? 0 : below(o, 2) ? MAX_TEXT : below(o, 3);
    APPEND(constant, "'");
    for (size_t i = 0; i < most; i++) {
        uint32_t code = 0;
        memcpy(&code, (const char *)field->text + i * size, size);
        if (code == 0)
            break;
        code = size > 1 && code > '~' ? '~' : code;
        memcpy((char *)constant->room + i * size, &code, size);
        APPEND(constant, code == '\'' ? "%c'" : "%c", (int)code);
    }
    APPEND(constant, "'");
    constant->text = constant->room;
}

static void make_other(struct oracle *o, const struct operand *field, struct operand *other)
{
    if (below(o, 3) == 0 && try_field(o, other) &&
        character_size(other->type) == character_size(field->type) &&
        (other->type->kind != BORA_KIND_ENUM || field->type->kind != BORA_KIND_ENUM ||
         other->type == field->type))
        return;
    *other = (struct operand){.type = field->type};
    (character_size(field->type) ? make_text : make_number)(o, field, other);
}

static const char *const relations[] = {"<=", ">=", "<", ">", "=", "<>"};

static enum truth relate(const struct operand *a, size_t relation, const struct operand *b)
{
    if (a->missing || b->missing)
        return UNKNOWN;
    long double x = a->number;
    long double y = b->number;
    if (a->text && b->text) {
        int order =
            character_size(a->type) == 1 ? strcmp(a->text, b->text) : wcscmp(a->text, b->text);
        x = order;
    }
    return (bool[]){x <= y, x >= y, (x < y), (x > y), x == y, x != y}[relation] ? YES : NO;
}

static enum truth make_predicate(struct oracle *o, FILE *text)
{
    struct operand field;
    struct operand other;
    while (!try_field(o, &field))
        continue;
    make_other(o, &field, &other);
    size_t relation = below(o, 8);
    if (relation < 6) {
        const struct operand *left = below(o, 4) ? &field : &other;
        const struct operand *right = left == &field ? &other : &field;
        fprintf(text, "%s %s %s", left->source, relations[relation], right->source);
        return relate(left, relation, right);
    }
    struct operand high;
    make_other(o, &field, &high);
    fprintf(text, "%s %s %s AND %s", field.source, relation == 6 ? "BETWEEN" : "not between",
            other.source, high.source);
    enum truth above = relate(&field, 1, &other);
    enum truth under = relate(&field, 0, &high);
    enum truth within = above < under ? above : under;
    return relation == 6 ? within : YES - within;
}

/* Level 0 is a list joined by OR, 1 one joined by AND, and 2 a factor; then it starts again. */
static enum truth make_condition(struct oracle *o, FILE *text, unsigned level)
{
    if (level % 3 == 2) {
        bool negated = below(o, 3) == 0;
        bool nested = level < 5 && below(o, 4) == 0;
        fprintf(text, "%s%s", negated ? "NOT " : "", nested ? "(" : "");
        enum truth truth = nested ? make_condition(o, text, level + 1) : make_predicate(o, text);
        fputs(nested ? ")" : "", text);
        return negated ? YES - truth : truth;
    }
    enum truth first = make_condition(o, text, level + 1);
    if (below(o, 4))
        return first;
    fputs(level % 3 ? " AND " : " OR ", text);
    enum truth second = make_condition(o, text, level + 1);
    return (first < second) == (level % 3 == 1) ? first : second;
}

bool bora_test_filter(const struct bora_test_type *type, const uint8_t *payload, size_t size,
                      uint64_t seed)
{
    uint8_t hash[BORA_KEY_HASH_SIZE];
    void *sample = bora_test_blank(type);
    bool valid = type->bora->check(payload, size, hash) == 0;
    if (valid && type->bora->decode(payload, size, sample) < 0)
        errx(EXIT_FAILURE, "%s passed its check, and did not decode", type->bora->name);

    char *expression;
    size_t length;
    FILE *text = open_memstream(&expression, &length);
    struct oracle oracle = {seed, type->model, valid ? sample : NULL};
    bool expected = make_condition(&oracle, text, 0) == YES;
    fclose(text);

    struct bora_filter *filter;
    struct bora_error error;
    if (bora_filter_compile(type->bora, expression, NULL, 0, &filter, &error) < 0)
        errx(EXIT_FAILURE, "%s: %s: %s", type->bora->name, expression, error.text);
    if (bora_filter_accepts(filter, payload, size) != expected && valid)
        errx(EXIT_FAILURE, "%s, seed %llu: %s should be %s", type->bora->name,
             (unsigned long long)seed, expression, expected ? "true" : "false");
    bora_filter_free(filter);
    free(expression);
    bora_test_free(type, sample);
    return expected;
}
