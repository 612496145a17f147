/* Samples as JSON. Usage: cli-samples FILE...
 *
 * Seeded values of every type in the files must survive printing and parsing, as judged by
 * generated code and by Cyclone DDS. Then come the notation's own cases. */
#include "api/tools/cli/sample/sample.h"
#include "api/tools/idl/parse/load.h"
#include "api/types/payload/walk.h"
#include "tests/types/support/catalog.h"
#include "tests/types/support/cyclone_codec.h"
#include "tests/types/support/require.h"
#include "tests/types/support/value.h"

#include <string.h>

static char *print(const struct bora_model_type *type, const void *payload, size_t size,
                   const char *where)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    BORA_REQUIRE(out && cli_print_sample(out, type, payload, size, false), where);
    fclose(out);
    return text;
}

static struct cli_payload parse(struct cli_encoding encoding, const char *text)
{
    json_t *json =
        json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    BORA_REQUIRE(json, text);
    struct cli_payload payload = cli_encode_sample(&encoding, json);
    json_decref(json);
    return payload;
}

static void cyclone_agrees(const struct bora_test_type *type, bool xcdr2,
                           struct cli_payload payload, const void *sample, const char *text)
{
    struct ddsi_sertype_default codec;
    bora_cyclone_codec_init(&codec, type->cyclone);
    void *decoded = bora_test_blank(type);
    uint32_t size = (uint32_t)payload.size - 4 - payload.bytes[3];
    memmove(payload.bytes, payload.bytes + 4, size); /* which aligns it */
    BORA_REQUIRE(bora_cyclone_decode(&codec, 1 + xcdr2, payload.bytes, size, decoded), text);
    BORA_REQUIRE_EQUAL(type, sample, decoded, text);
    bora_test_free(type, decoded);
    bora_cyclone_codec_fini(&codec);
}

/* Returns whether the value was compared bit for bit: JSON has only one NaN. */
static bool survives(const struct bora_test_type *type, unsigned round)
{
    bool xcdr2 = type->bora->xcdr2_only || round % 2;
    void *sample = bora_test_sample(type, round, round), *decoded = bora_test_blank(type);
    struct bora_test_payload first =
        bora_test_encode(type->bora, sample, xcdr2 ? BORA_XCDR2 : BORA_XCDR1);
    char *text = print(type->model, first.bytes, first.size, type->bora->name);
    struct cli_payload second = parse((struct cli_encoding){type->model, xcdr2}, text);
    BORA_REQUIRE(second.bytes, cli_format("%s: %s", type->bora->name, second.refusal));
    BORA_REQUIRE(type->bora->decode(second.bytes, second.size, decoded) == 0, text);
    char *again = print(type->model, second.bytes, second.size, text);
    BORA_REQUIRE(strcmp(text, again) == 0, text);
    bool exact = !strstr(text, "\"NaN\"");
    if (exact)
        BORA_REQUIRE_EQUAL(type, sample, decoded, text);
    if (exact && type->cyclone && (xcdr2 || type->bora->representation == BORA_XCDR1))
        cyclone_agrees(type, xcdr2, second, sample, text);
    free(again);
    free(second.bytes);
    free(text);
    free(first.bytes);
    bora_test_free(type, decoded);
    bora_test_free(type, sample);
    return exact;
}

static const char declarations[] =
    "enum E { A, @value(5) B }; @bit_bound(8) bitmask M { LOW, @position(6) HIGH };"
    "struct P { short x; short y; }; typedef octet Row[2];"
    "union U switch (E) { case A: long a; case B: string b; };"
    "bitset G { bitfield<3> mode; bitfield<1> on; bitfield<1>; bitfield<3, short> trim; };"
    "union V switch (short) { case 1: long one; default: boolean rest; };";

/* The members of a struct, its JSON, and what is printed back or else the refusal. A leading + asks
 * for defaults. */
static const char *const cases[][3] = {
    {"long long v[3];", "[9007199254740991, -9007199254740992, \"-9223372036854775808\"]",
     "[9007199254740991,\"-9007199254740992\",\"-9223372036854775808\"]"},
    {"unsigned long long v;", "\"18446744073709551615\"", "\"18446744073709551615\""},
    {"unsigned long long v;", "\"18446744073709551616\"",
     "'v' must be a whole number from 0 to 18446744073709551615, not \"18446744073709551616\""},
    {"unsigned long long v;", "\"-1\"", "'v' must be a whole number from 0"},
    {"long long v;", "\" 1\"", "'v' must be a whole number"},
    {"long long v;", "1e17", "'v' must be a whole number"},
    {"int8 v[3];", "[-128, 127, 1e2]", "[-128,127,100]"},
    {"int8 v;", "128", "'v' must be a whole number from -128 to 127, not 128"},
    {"octet v;", "-1", "'v' must be a whole number from 0 to 255, not -1"},
    {"long v;", "1.5", "'v' must be a whole number"},
    {"long v;", "\"1\"", "'v' must be a whole number"},
    {"long v;", "true", "'v' must be a whole number"},
    {"long v;", "null", "'v' must be a whole number"},
    {"G v[2];", "[{\"trim\": -4, \"on\": true, \"mode\": 7}, 16]",
     "[{\"mode\":7,\"on\":true,\"trim\":-4},16]"},
    {"G v;", "{\"mode\": 8}", "'v' must be an object with mode as an unsigned number of 3 bits"},
    {"G v;", "{\"mode\": 0, \"on\": 0, \"trim\": 0, \"x\": 0}",
     "'v' must be an object with only the fields of G"},
    {"map<string, long> v;", "[{\"key\": \"a\", \"value\": 1}]", "[{\"key\":\"a\",\"value\":1}]"},
    {"long double v[3];", "[0.5, \"1.000000000000000001\", \"NaN\"]",
     "[0.5,\"1.000000000000000001\",\"NaN\"]"},
    {"long double v;", "\"1e99999\"", "'v' must be a number"},
    {"boolean v;", "1", "'v' must be true or false, not 1"},
    {"float v[6];", "[0.1, 3.4028235e38, -0.0, \"NaN\", \"Infinity\", \"-Infinity\"]",
     "[0.1,3.4028235e+38,-0.0,\"NaN\",\"Infinity\",\"-Infinity\"]"},
    {"double v[2];", "[0.30000000000000004, 2]", "[0.30000000000000004,2]"},
    {"float v;", "3.5e38", "'v' must be a number from -3.40282347e+38 to 3.40282347e+38"},
    {"double v;", "\"1,5\"", "'v' must be a number"},
    {"double v;", "null", "'v' must be a number"},
    {"char v[3];", "[\"a\", \"\\u0000\", 200]", "[\"a\",\"\\u0000\",200]"},
    {"char v;", "\"é\"", "'v' must be one ASCII character"},
    {"wchar v[2];", "[\"é\", 55296]", "[\"é\",55296]"},
    {"wchar v;", "\"\U0001F600\"", "'v' must be one character"},
    {"string v;", "\"é\\\"\\\\\\n\\u009b\\u202e\"", "\"é\\\"\\\\\\n\\u009b\\u202e\""},
    {"string v;", "[97, 255]", "[97,255]"},
    {"string v;", "\"a\\u0000b\"", "'v' must be a string with no NUL in it"},
    {"string<2> v;", "\"aé\"", "'v' must be a string of at most 2 bytes"},
    {"wstring v[2];", "[\"\U0001F600\", [97, 55296]]", "[\"\U0001F600\",[97,55296]]"},
    {"wstring<1> v;", "\"\U0001F600\"", "'v' must be a string of at most 1 UTF-16 units"},
    {"E v[2];", "[\"A\", 5]", "[\"A\",\"B\"]"},
    {"E v;", "1", "'v' must be one of A, B, not 1"},
    {"M v[3];", "[[\"HIGH\", \"LOW\"], 0, 2]", "[[\"LOW\",\"HIGH\"],[],2]"},
    {"M v;", "[\"low\"]", "'v' must be a number that fits it, or an array of names from LOW, HIGH"},
    {"Row v[2][1];", "[[[1, 2]], [\"0aFf\"]]", "[[[1,2]],[[10,255]]]"},
    {"Row v;", "\"0a0\"", "'v' must be two hexadecimal digits for each byte"},
    {"long v[2][2];", "[[1, 2], [3]]", "'v[1]' must have 2 elements, not 1"},
    {"sequence<long, 1> v;", "[1, 2]", "'v' must have at most 1 element, not 2"},
    {"sequence<P> v;", "[{\"x\": 1, \"y\": 2}, {\"x\": 1}]", "'v[1].y' is missing"},
    {"P v;", "{\"x\": 1, \"Y\": 2}", "'v.Y' is no member of P, which has x, y"},
    {"P v;", "[1, 2]", "'v' must be an object, not [1, 2]"},
    {"+P v;", "{\"y\": 2}", "{\"x\":0,\"y\":2}"},
    {"+P v;", "{\"z\": 2}", "'v.z' is no member"},
    {"long v; @default(7) long w; @optional P o;", "1", "1,\"w\":7"},
    {"@optional long v; long w;", "null, \"w\": 1", "{\"w\":1}"},
    {"U v;", "{\"b\": \"x\"}", "{\"_d\":\"B\",\"b\":\"x\"}"},
    {"U v;", "{\"_d\": \"A\", \"b\": \"x\"}", "'v._d' selects a, and not b"},
    {"U v;", "{\"a\": 1, \"b\": \"x\"}", "'v' is a union, so it takes only one member"},
    {"U v;", "{\"_d\": \"A\"}", "'v.a' is missing"},
    {"U v;", "{}", "'v._d' is missing"},
    {"+V v;", "{\"rest\": true}", "'v._d' is missing"},
    {"V v;", "{\"_d\": 2, \"rest\": true}", "{\"_d\":2,\"rest\":true}"},
    {"+long v; octet huge[70000000]; long w;", "1", "the sample is over 64 MiB"},
};

static void try_case(const char *members, const char *value, const char *expected)
{
    bool defaults = *members == '+';
    char *idl = cli_format("%s struct T { %s };", declarations, members + defaults);
    char *json = cli_format("{\"v\": %s}", value);
    struct bora_model *model = bora_idl_create(NULL);
    BORA_REQUIRE(bora_idl_load_text(model, "case.idl", idl, strlen(idl), NULL) == 0,
                 bora_model_error(model));
    const struct bora_model_type *type = bora_idl_find(model, "T");
    struct cli_payload payload = parse((struct cli_encoding){type, true, defaults}, json);
    char *result = payload.bytes ? print(type, payload.bytes, payload.size, json) : payload.refusal;
    char *whole = cli_format("{\"v\":%s}", expected);
    BORA_REQUIRE(payload.bytes ? !strcmp(result, whole) || !strcmp(result, expected)
                               : !strncmp(result, expected, strlen(expected)),
                 cli_format("%s gave %s", json, result));
    free(whole);
    free(result);
    free(payload.bytes);
    bora_model_destroy(model);
    free(json);
    free(idl);
}

int main(int argc, char **argv)
{
    (void)argc;
    cli_output_start("samples");
    struct bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    for (const struct bora_test_type *type = catalog.types; type < catalog.types + catalog.count;
         type++) {
        unsigned exact = 0;
        for (unsigned round = 0; round < bora_test_rounds(10); round++)
            exact += survives(type, round);
        BORA_REQUIRE(exact > 0, type->bora->name);
    }
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        try_case(cases[i][0], cases[i][1], cases[i][2]);
    printf("%zu types\n", catalog.count);
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
