/* Prints seeded random types. Usage: random-idl SEED COUNT [all]
 * Without "all", it keeps to what Cyclone's idlc 0.10 compiles. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/types/support/random.h"

#define MAX_TYPES 1000
#define MAX_WEIGHT 40 /* roughly, values in a sample */
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A type that a member can have. */
struct type {
    char text[96];
    unsigned weight;
    bool fit_for_key;
    bool is_scalar;
};

static struct type named[MAX_TYPES];
static unsigned named_count;
static uint64_t state;
static bool all_kinds;

static unsigned below(size_t limit)
{
    return bora_test_below(&state, limit);
}

static bool one_in(unsigned chances)
{
    return below(chances) == 0;
}

static struct type pick_simple(void)
{
    static const char *const primitives[] = {
        "boolean", "octet",  "char",  "int8",      "uint8",  "short", "unsigned short",
        "long",    "uint32", "int64", "long long", "uint64", "float", "double",
    };
    struct type type = {.weight = 1, .fit_for_key = true};
    const struct type *earlier = named_count ? &named[below(named_count)] : NULL;
    if (earlier && earlier->weight < MAX_WEIGHT && below(5) < 2)
        return *earlier;
    if (all_kinds && one_in(12))
        return (struct type){"long double", 1};
    type.is_scalar = !one_in(6);
    if (type.is_scalar)
        snprintf(type.text, sizeof type.text, "%s", primitives[below(COUNT_OF(primitives))]);
    else if (one_in(2))
        snprintf(type.text, sizeof type.text, "string");
    else
        snprintf(type.text, sizeof type.text, "string<%u>", 1 + below(14));
    return type;
}

static struct type pick_type(void)
{
    struct type type = pick_simple();
    for (unsigned depth = 0; depth < 2 && one_in(5); depth++) {
        struct type sequence = {.weight = 2 * type.weight};
        if (all_kinds && one_in(2))
            snprintf(sequence.text, sizeof sequence.text, "map<%s, %.60s >",
                     one_in(2) ? "string" : "short", type.text);
        else if (one_in(2))
            snprintf(sequence.text, sizeof sequence.text, "sequence<%.60s >", type.text);
        else
            snprintf(sequence.text, sizeof sequence.text, "sequence<%.60s, %u>", type.text,
                     1 + below(5));
        type = sequence;
    }
    return type;
}

/* Prints a declarator, which may make an array of the type. */
static void declare(struct type *type, const char *prefix, unsigned number)
{
    printf("%s %s%u", type->text, prefix, number);
    for (unsigned depth = 0; depth < 2 && one_in(6); depth++) {
        unsigned length = 1 + below(3);
        printf("[%u]", length);
        type->weight *= length;
        type->fit_for_key &= type->is_scalar;
    }
    printf(";");
}

static void print_bitset(unsigned number)
{
    printf("bitset T%u {", number);
    for (unsigned i = 0, count = 1 + below(4); i < count; i++) {
        printf(one_in(3) ? " bitfield<%u, long>" : " bitfield<%u>", 1 + below(16));
        printf(i && one_in(3) ? ";" : " f%u;", i);
    }
    printf(" };");
}

static struct type make_enumeration(unsigned number)
{
    static const unsigned bounds[] = {8, 16, 32, 64};
    bool is_enum = one_in(2);
    if (all_kinds && one_in(2))
        print_bitset(number);
    else
        printf("@bit_bound(%u) %s T%u { A%u, B%u, C%u };", bounds[below(is_enum ? 3 : 4)],
               is_enum ? "enum" : "bitmask", number, number, number, number);
    return (struct type){.weight = 1, .fit_for_key = true, .is_scalar = true};
}

static struct type make_alias(unsigned number)
{
    struct type type = pick_type();
    printf("typedef ");
    /* idlc would forget to declare the sequence type of an array. */
    if (strncmp(type.text, "sequence", strlen("sequence")) == 0)
        printf("%s T%u;", type.text, number);
    else
        declare(&type, "T", number);
    return type;
}

static struct type make_union(unsigned number)
{
    static const char *const discriminators[] = {"octet", "short", "unsigned short", "long"};
    struct type result = {.weight = 1};
    printf("%s union T%u switch (%s) {",
           all_kinds && one_in(2) ? "@mutable"
           : one_in(3)            ? "@appendable"
                                  : "@final",
           number, discriminators[below(COUNT_OF(discriminators))]);
    for (unsigned i = 0, count = 1 + below(4); i < count; i++) {
        if (i && i == count - 1 && one_in(2))
            printf(" default: ");
        else
            printf(one_in(3) ? " case %u: case 1%u: " : " case %u: ", i, i);
        struct type member = pick_type();
        declare(&member, "m", i);
        if (member.weight > result.weight)
            result.weight = member.weight;
    }
    printf(" };");
    return result;
}

static struct type make_struct(unsigned number)
{
    static const char *const kinds[] = {"final", "final", "final", "appendable", "mutable"};
    unsigned kind = below(COUNT_OF(kinds));
    bool is_mutable = kind == COUNT_OF(kinds) - 1;
    bool wants_keys = one_in(2);
    bool all_fit = true;
    struct type result = {.weight = 1};
    printf("@%s struct T%u {", kinds[kind], number);
    for (unsigned i = 0, count = 1 + below(6); i < count; i++) {
        printf("\n    ");
        if (is_mutable)
            printf("@id(%u) ", 10 * below(100) + i);
        struct type member = pick_type();
        if (wants_keys && member.fit_for_key && one_in(2)) {

            printf("@key %s m%u%s;", member.text, i, member.is_scalar && one_in(4) ? "[3]" : "");
        } else {
            bool is_optional = one_in(14);
            printf("%s", is_optional ? "@optional " : "");
            declare(&member, "m", i);
            all_fit &= member.fit_for_key && !is_optional;
        }
        result.weight += member.weight;
    }
    printf("\n};");
    result.fit_for_key = all_fit;
    return result;
}

int main(int argc, char **argv)
{
    static struct type (*const makers[])(unsigned) = {
        make_enumeration, make_alias, make_union, make_struct, make_struct, make_struct,
    };
    all_kinds = argc == 4 && strcmp(argv[3], "all") == 0;
    unsigned long count = argc == 3 + all_kinds ? strtoul(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MAX_TYPES) {
        fprintf(stderr, "Usage: random-idl SEED COUNT [all], with a count up to %d\n", MAX_TYPES);
        return EXIT_FAILURE;
    }
    state = strtoull(argv[1], NULL, 10);
    printf("module seed%s {\n", argv[1]);
    for (; named_count < count; named_count++) {
        struct type type = makers[below(COUNT_OF(makers))](named_count);
        snprintf(type.text, sizeof type.text, "T%u", named_count);
        named[named_count] = type;
        printf("\n");
    }
    printf("};\n");
    return EXIT_SUCCESS;
}
