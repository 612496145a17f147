/* The language, its messages and its limits. */
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

#include "api/dcps/error.h"
#include "api/types/filter/filter.h"
#include "robot.h"
#include "tests/types/support/bytes.h"
#include "tests/types/support/random.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static robot_State state = {
    .temperature = 36.6f,
    .gait = robot_FAULT,
    .armed = true,
    .lit = robot_TAIL,
    .grade = 'B',
    .name = "it's 50%_é",
    .pattern = "it%_",
    .title = L"世\U0001f916",
    .initial = L'é',
    .ticks = (1LL << 53) + 1,
    .serial = UINT64_MAX,
    .ratio = 0x1p53,
    .cells = {{1, 2, 3}, {4, 5, -6}},
    .joints = {._length = 2, ._buffer = (robot_Joint[]){{1, 0.5}, {2, NAN}}},
    .aim = {robot_FAULT, {.cause = "heat"}},
    .not_ = -1,
};

static int compile(const bora_type *type, const char *expression, const char *const *parameters,
                   struct bora_filter **filter)
{
    size_t count = 0;
    while (parameters && parameters[count])
        count++;
    return bora_filter_compile(type, expression, parameters, count, filter, bora_thread_error());
}

static bool accepts(const bora_type *type, const void *payload, size_t size, const char *expression,
                    const char *const *parameters)
{
    struct bora_filter *filter;
    cr_assert_eq(compile(type, expression, parameters, &filter), 0, "%s: %s", expression,
                 bora_last_error());
    bool accepted = bora_filter_accepts(filter, payload, size);
    bora_filter_free(filter);
    return accepted;
}

static void expect(bool verdict, const char *expression, const char *const *parameters)
{
    for (bora_representation as = BORA_XCDR1; as <= BORA_XCDR2; as++) {
        struct bora_test_payload payload = bora_test_encode(&robot_State_type, &state, as);
        cr_expect_eq(
            accepts(&robot_State_type, payload.bytes, payload.size, expression, parameters),
            verdict, "%s", expression);
        free(payload.bytes);
    }
}

static void expect_negated(bool verdict, const char *expression)
{
    char opposite[256];
    snprintf(opposite, sizeof opposite, "NOT (%s)", expression);
    expect(verdict, opposite, NULL);
}

static void expect_true(const char *const *expressions)
{
    for (; *expressions; expressions++) {
        expect(true, *expressions, NULL);
        expect_negated(false, *expressions);
    }
}

static void expect_error(const char *expression, const char *const *parameters, const char *error)
{
    struct bora_filter *filter = NULL;
    cr_expect_eq(compile(&robot_State_type, expression, parameters, &filter), -EINVAL, "%.80s",
                 expression);
    cr_expect(!filter && strstr(bora_last_error(), error), "%.80s gave: %s", expression,
              bora_last_error());
}

Test(filter, each_kind_of_field)
{
    expect_true(LIST("temperature > 30", "30<temperature", "gait = 'FAULT'", "FAULT = gait",
                     "gait = 'robot::FAULT'", "gait < IDLE", "gait = -4", "foot != RIGHT",
                     "armed = true", "armed = 1", "lit = 0x2", "grade BETWEEN 'A' AND 'C'",
                     "name = 'it''s 50%_é'", "name > `it'", "title = '世🤖'",
                     "title > '世\uffee'", "initial = 'é'", "title > name", "cells[1][2] = -6",
                     "joints[0].angle = .5", "aim._d = FAULT", "aim.cause = 'heat'",
                     "hand.name = ''", "_not = -1", "5 BETWEEN cells[0][0] AND cells[1][1]",
                     "\tarmed\r\n=\nTRUE "));
}

Test(filter, not_binds_tightest_and_or_loosest)
{
    expect_true(LIST("lit = 2 OR lit = 0 AND lit = 0", "lit = 0 and lit = 0 or lit = 2",
                     "NOT lit = 2 OR lit = 2", "NOT NOT lit = 2",
                     "lit BETWEEN 1 AND 2 AND lit NOT BETWEEN 3 AND 4"));
    expect(false, "(lit = 2 OR lit = 0) AND lit = 0", NULL);
    expect(false, "NOT lit = 0 AND lit = 0", NULL);
}

Test(filter, numbers_compare_exactly)
{
    expect_true(LIST("ticks > ratio", "ratio < ticks", "ratio < 9007199254740993",
                     "ticks > 9007199254740992.0", "serial = 18446744073709551615", "serial > -1",
                     "serial > _not", "serial < 1.8446744073709552e19", "serial < 1E+300",
                     "ticks > -1e300", "_not > -1.5", "_not < -0.5", "_not = -1.0", "lit = +002",
                     "temperature = 36.6", "temperature < 1e39", "hand.mass < 1e-60",
                     "hand.mass = -0.0", "joints[1].angle <> 0", "NOT joints[1].angle >= 0",
                     "NOT joints[1].angle < 0.0", "NOT joints[1].angle = joints[1].angle"));
}

Test(filter, a_missing_value_is_neither_true_nor_false)
{
    for (const char *const *unknown =
             LIST("joints[2].id = 0", "aim.knee.id <> 0", "notes[0][4000000000] LIKE '%'");
         *unknown; unknown++) {
        expect(false, *unknown, NULL);
        expect_negated(false, *unknown);
    }
    expect_true(LIST("joints[2].id = 0 OR lit = 2", "NOT (joints[2].id = 0 AND lit = 0)"));
}

Test(filter, members_that_the_writer_lacks_have_their_defaults)
{
    cr_expect(accepts(&robot_Report_type, BORA_BYTES(BORA_XCDR1_BE "\0\0\0\5"),
                      "id = 5 AND retries = 7 AND hand.name = 'none' AND hand.mass = 0.1 AND "
                      "aim.knee.id = 0 AND grade = 'x' AND title = 'é' AND gaits[1] = WALK",
                      NULL));
    cr_expect_not(accepts(&robot_Report_type, BORA_BYTES(BORA_XCDR1_BE "\0\0\0\5"),
                          "retries = 0 OR aim.cause = '' OR rope.links[0].weight = 0", NULL));
    cr_expect_not(accepts(&robot_Settings_type, BORA_BYTES("\0\xb\0\0\0\0\0\0"),
                          "gain <> -2.5 OR limit = 0 OR limit <> 0", NULL));
}

Test(filter, bitsets_and_maps_are_entered_and_long_doubles_passed)
{
    robot_Drive_gains_entry gain = {"knee", 2.5};
    robot_Drive drive = {
        1.5L, {._length = 1, ._buffer = &gain}, {.mode = 5, .armed = 1, .trim = -3}};
    struct bora_test_payload payload = bora_test_encode(&robot_Drive_type, &drive, BORA_XCDR1);
    cr_expect(accepts(
        &robot_Drive_type, payload.bytes, payload.size,
        "flags.mode = 5 AND flags.armed = TRUE AND flags.trim = -3 AND gains[0].key = 'knee'",
        NULL));
    free(payload.bytes);

    static const char *const refusals[][2] = {
        {"radius > 1", "is a long double, which a filter cannot compare"},
        {"flags = 1", "'.' and a field of robot::Flags"},
        {"flags.x = 1", "has no field 'x'"}};
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        struct bora_filter *filter;
        cr_expect_eq(compile(&robot_Drive_type, refusals[i][0], NULL, &filter), -EINVAL);
        cr_expect(strstr(bora_last_error(), refusals[i][1]), "%s", bora_last_error());
    }
}

Test(filter, like)
{
    expect_true(LIST("name LIKE 'it%'", "name NOT LIKE 'IT%'", "name like '%50___'",
                     "name NOT LIKE '%50____'", "title LIKE '世_'", "grade LIKE '_'",
                     "name LIKE '%!%!__' ESCAPE '!'", "name NOT LIKE 'it!%' ESCAPE '!'",
                     "name LIKE pattern", "'item' LIKE pattern", "hand.name LIKE ''"));
}

Test(filter, like_agrees_with_fnmatch)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 2000; round++) {
        char name[10] = "", pattern[8] = "", glob[8] = "";
        for (size_t i = bora_test_below(&seed, sizeof name); i--;)
            name[i] = "ab"[bora_test_below(&seed, 2)];
        for (size_t i = bora_test_below(&seed, sizeof pattern); i--;) {
            uint32_t choice = bora_test_below(&seed, 4);
            pattern[i] = "ab%_"[choice];
            glob[i] = "ab*?"[choice];
        }
        state.name = name;
        expect(fnmatch(glob, name, 0) == 0, "name LIKE %0", LIST(pattern));
    }
}

Test(filter, a_parameter_is_one_value)
{
    expect(true, "temperature BETWEEN %1 AND %0 AND gait = %2 AND gait = %3 AND armed = %4",
           LIST("36.6", " -0x10 ", "'FAULT'", "FAULT", "TRUE"));
    expect(true, "name = %0 AND name = %1", LIST("it's 50%_é", "'it''s 50%_é'"));
    expect(false, "name = %0", LIST("x' OR name <> 'x"));
    expect_error("lit = %0", LIST("1 OR lit = 2"),
                 "parameter %0, column 3: expected nothing after");
    expect_error("lit = %0", LIST("lit"), "parameter %0, column 1: expected a number");
    expect_error("lit = %0", LIST(""), "parameter %0, column 1: expected a number");
    expect_error("lit = %1", LIST("1"), "column 7: parameter %1 was not given");
}

Test(filter, mistakes_are_named_with_their_column)
{
    static const char *const cases[][2] = {
        {"", "filter, column 1: expected a field or a value, but nothing follows"},
        {"temp > 30", "column 1: robot::State has no member 'temp'"},
        {"name = 'é' AND foo.bar = 1", "column 16: robot::State has no member 'foo'"},
        {"hand.size = 1", "column 6: robot::Tool has no member 'size'"},
        {"hand = 1", "column 6: expected '.' and a member of robot::Tool, found '='"},
        {"cells[1] = 1", "column 10: expected '[' and the index"},
        {"cells[0][3] = 1", "column 10: expected an index from 0 to 2, found '3'"},
        {"joints[-1].id = 1", "column 8: expected an index from 0 to"},
        {"name[0] = 'i'", "column 5: this field has no members or elements"},
        {"lit == 1", "column 6: expected a field or a value, found '='"},
        {"lit IN (1)", "column 5: expected =, <>,"},
        {"lit NOT = 1", "column 9: expected BETWEEN or LIKE"},
        {"lit BETWEEN 1 OR 2", "column 15: expected 'AND'"},
        {"(lit = 1", "column 9: expected ')'"},
        {"lit = 1 ORDER BY lit", "column 9: expected AND, OR or the end, found 'ORDER'"},
        {"lit = 1 \x1b", "column 9: expected AND, OR or the end, found '?'"},
        {"1 = 1", "column 1: one side must be a field"},
        {"lit = '1'", "column 7: expected a number, found the string '1'"},
        {"lit = 1.2.3", "column 7: '1.2.3' is not a number"},
        {"lit = 18446744073709551616", "column 7: '18446744073709551616' is too large"},
        {"ratio = 1e999", "column 9: '1e999' is too large"},
        {"armed = yes", "column 9: expected TRUE or FALSE"},
        {"name = RED", "column 8: expected a string in single quotes"},
        {"name = \"a\"", "column 8: a string goes between single quotes"},
        {"name = 'a''", "column 8: the closing quote is missing"},
        {"name = lit", "column 8: text cannot be compared with a number"},
        {"gait = 'RUN'", "column 8: robot::Mode has no enumerator 'RUN'"},
        {"gait = foot", "column 8: robot::Mode cannot be compared with robot::Side"},
        {"lit LIKE '1%'", "column 1: LIKE needs a field that holds text"},
        {"pattern LIKE name", "column 14: a pattern must be bounded to 256 bytes"},
        {"name LIKE 'a' ESCAPE 'bc'", "column 22: expected one character"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_error(cases[i][0], NULL, cases[i][1]);
    cr_expect_eq(compile(&(bora_type){.name = "Raw"}, "a = 1", NULL, NULL), -EINVAL);
    cr_expect(strstr(bora_last_error(), "the members of Raw are unknown"));
}

static const char *repeat(const char *before, size_t count, const char *middle, const char *after)
{
    static char text[2 * BORA_FILTER_MAX_LENGTH];
    char *to = text;
    for (size_t i = 0; i < count; i++)
        to = stpcpy(to, before);
    to = stpcpy(to, middle);
    for (size_t i = 0; i < count; i++)
        to = stpcpy(to, after);
    return text;
}

Test(filter, limits)
{
    expect(true, repeat("(", 32, "lit = 2", ")"), NULL);
    expect_error(repeat("(", 33, "lit = 2", ")"), NULL, "column 33: parentheses nest more than 32");
    expect(true, repeat("lit = 0 OR ", 63, "lit = 2", ""), NULL);
    expect_error(repeat("lit = 0 OR ", 64, "lit = 2", ""), NULL, "more than 64 predicates");
    expect(true, repeat("NOT ", 1022, "lit <> 0", ""), NULL);
    expect_error(repeat("NOT ", 1022, "lit <> 10", ""), NULL, "longer than 4096 bytes");
    expect(true, "name LIKE %0", LIST(repeat("%", 256, "", "")));
    expect_error("name LIKE %0", LIST(repeat("%", 257, "", "")), "no longer than 256 bytes");
    expect_error("name = %0", LIST(repeat("a", 4097, "", "")), "longer than 4096 bytes");

    const char *many[102] = {[99] = "2"};
    for (size_t i = 0; i < 99; i++)
        many[i] = "0";
    expect(true, "lit = %99", many);
    many[100] = "2";
    expect_error("lit = %99", many, "more than 100 parameters");
}
