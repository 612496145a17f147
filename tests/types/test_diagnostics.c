/* What bora-idl says of a mistake, an unsupported construct or an input past a limit. */
#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>

#include "api/tools/idl/c/generate.h"

struct refusal {
    const char *text;
    const char *error; /* what follows the file's name, or the start of it */
};

/* NULL for an error means that there must be none. */
static void expect(const char *path, const char *text, const char *error)
{
    struct bora_model *model = bora_idl_create(NULL);
    const struct bora_model_file *file;
    struct bora_gen_output output;
    int result = bora_idl_load_text(model, path, text, strlen(text), &file);
    if (result == 0)
        result = bora_c_generate(model, file, &output);
    const char *said = bora_model_error(model);
    cr_expect_eq(result, error ? -EINVAL : 0, "%.80s gave '%s'", text, said);
    if (error && result < 0)
        cr_expect(strncmp(said, path, strlen(path)) == 0 && strstr(said, error), "%.80s gave '%s'",
                  text, said);
    bora_model_destroy(model);
}

static void expect_all(const char *path, const struct refusal *refusals)
{
    for (; refusals->text; refusals++)
        expect(path, refusals->text, refusals->error);
}

Test(diagnostics, syntax)
{
    static const struct refusal refusals[] = {
        {"struct A { long x }", ":1:19: expected ';', found '}'"},
        {"module m {\n  struct A { long x; };", ":2:24: expected a definition or '}', but nothing"},
        {"/* é世 */ $", ":1:10: expected a definition, found '$'"},
        {"struct é {};", ":1:8: byte 0xc3 is allowed only in a comment"},
        {"struct\u00a0A {};", ":1:7: this is a no-break space"},
        {"\n /* open", ":2:2: this comment never ends"},
        {"const string S = \"open;", ":1:18: the closing quote is missing"},
        {"const string S = \"a\\0b\";", ":1:18: a string cannot hold a NUL"},
        {"const string S = \"\\q\";", ":1:18: '\\q' starts no valid escape"},
        {"const long N = 08;", ":1:16: '08' is not a number"},
        {"struct A { unsigned x; };", ":1:21: expected 'short' or 'long'"},
        {"#if 1\n", ":1:2: #if without #endif"},
        {"#if 0\n#else\n#elif 1\n#endif", ":3:2: #elif after #else"},
        {"#endif", ":1:2: #endif without #if"},
        {"#error not \x1b[2J here", ":1:2: #error not ?[2J here"},
        {"#import x", ":1:2: unknown directive #import"},
        {0},
    };
    expect_all("a.idl", refusals);
}

Test(diagnostics, meaning)
{
    static const struct refusal refusals[] = {
        {"struct A { B b; };", ":1:12: 'B' is not declared"},
        {"const long N = 1; struct A { N b; };", ":1:30: 'N' is not a type"},
        {"struct A {}; struct A {};", ":1:21: 'A' is already declared, at a.idl:1:8"},
        {"typedef long T[2]; typedef long T[3];", ":1:33: 'T' is already declared"},
        {"struct A { long x, x; };", ":1:20: 'A' already has a member 'x'"},
        {"struct A { long x; @id(0) long y; };", ":1:32: 'y' has the same id as 'x', 0"},
        {"struct A { A a; };", ":1:14: 'A' is not defined yet"},
        {"struct A; typedef sequence<A> B;", ":1:8: 'A' is declared but never defined"},
        {"struct A {}; @mutable struct B : A {};", ":1:30: 'B' must have the extensibility of"},
        {"@final @mutable struct A {};", ":1:9: a type can have only one extensibility"},
        {"const octet N = 256;", ":1:17: expected an integer from 0 to 255"},
        {"const long N = 1 / (2 - 2);", ":1:18: division by zero"},
        {"const uint64 N = 1 << 63 << 1;", ":1:26: the result is too large"},
        {"const float F = 1e39;", ":1:17: expected a number that fits in a float"},
        {"struct A { long x[0]; };", ":1:19: expected an integer from 1 to"},
        {"struct A { @default(\"abc\") string<2> s; };", ":1:21: this string is longer than its"},
        {"enum E { X, @value(0) Y };", ":1:23: 'Y' has the same value as 'X'"},
        {"@bit_bound(1) bitmask M { X, Y };", ":1:30: 'Y' does not fit in 1 bits"},
        {"union U switch (long) { case 1: long a; case 1: long b; };", ":1:41: 'U' already has"},
        {"union U switch (float) { case 1: long a; };", ":1:17: a discriminator must be"},
        {"enum E { X }; union U switch (E) { case 0: long a; };", ":1:41: expected an enumerator"},
        {"struct A { long x; };\n#pragma keylist A y", ":2:19: 'A' has no member 'y'"},
        {"struct A { @key long x; long y; };\n#pragma keylist A y", ":2:19: 'A' has other keys"},
        {"struct A { @key @optional long x; };", ":1:32: 'x' is part of a key, so it cannot be"},
        {0},
    };
    expect_all("a.idl", refusals);
}

Test(diagnostics, slips_that_would_lose_meaning)
{
    static const struct refusal refusals[] = {
        {"struct A { @kye long x; };", ":1:13: unknown annotation @kye; did you mean @key?"},
        {"struct A { @keys long x; };", "did you mean @key?"},
        {"struct A { @primary_key long x; };", "did you mean @key?"},
        {"struct A { @DDS::Ky long x; };", "did you mean @key?"},
        {"struct A { @di(1) long x; };", "did you mean @id?"},
        {"struct A { @optinal long x; };", "did you mean @optional?"},
        {"@apendible struct A {};", "did you mean @appendable?"},
        {"@mutible struct A {};", "did you mean @mutable?"},
        {"struct A { long x; //@kye\n};", ":1:20: unknown annotation //@kye; did you mean //@key?"},
        {"struct A { long x;\n//@key\nlong y; };",
         ":2:1: //@key could be for the member before or"},
        {"struct A { long x, //@key\ny; };", "applies to every name of a declaration"},
        {"struct A { @id(1) long x; //@ID 2\n};", "@id is given twice"},
        {"struct A { long x; }; //@key", "@key is not supported on a type"},
        {"#pragma keylst A x", ":1:9: unknown #pragma keylst; did you mean keylist?"},
        {"#pragma DCPS_DATA_KEYS \"A x\"", "did you mean DCPS_DATA_KEY?"},
        {"#pragma DCPS_DATA_KEY \"B x\"\nstruct A { long x; };", ":1:24: 'B' is not declared"},
        {"#pragma DCPS_DATA_KEY \"A x[2]\"\nstruct A { long x[2]; };", "an integer from 0 to 1"},
        {"@annotation kye {}; struct A { @kye @internal @min(0) @in @mine::kye long x; };", NULL},
        {0},
    };
    expect_all("a.idl", refusals);
}

Test(diagnostics, unsupported)
{
    static const struct refusal refusals[] = {
        {"#define F(x) x\nstruct F(A) {};", ":2:8: macros with parameters are not supported"},
        {"module m {\n#include \"b.idl\"\n};", ":2:10: #include inside a module"},
        {0},
    };
    expect_all("a.idl", refusals);
}

Test(diagnostics, messages)
{
    static const struct refusal refusals[] = {
        {"int32", ":1:6: expected a space and then a name"},
        {"\n\nfloat x", ":3:1: 'float' is not a type"},
        {"int8\u00a0x", "has a no-break space"},
        {"time stamp", ":1:1: 'time' is from ROS 1"},
        {"std_msgs/Header h", ":1:1: cannot find std_msgs/msg/Header.msg"},
        {"int8[3 x", ":1:7: expected ']'"},
        {"int8 x 128", ":1:8: expected an integer from -128 to 127"},
        {"bool b yes", ":1:8: expected true or false"},
        {"int8[2] x [1]", ":1:11: expected 2 values, found 1"},
        {"int8[<=1] x [1, 2]", ":1:13: expected at most 1 values, found 2"},
        {"string s \"a\" b", ":1:14: expected nothing after the value"},
        {"int8[] X = 1", ":1:8: a constant must be a primitive or a string"},
        {"int8 x\nint8 x", ":2:6: 'p::msg::M' already has a member 'x'"},
        {0},
    };
    expect_all("p/msg/M.msg", refusals);
    expect("p/msg/M.msg", "int8 x\n---", ":2:1: a message has no '---'");
    expect("p/srv/S.srv", "int8 x", ":1:1: a service has one '---'");
    expect("p/srv/S.srv", "---\n---", ":2:1: a service has one '---'");
    expect("p/srv/S.srv", "----", ":1:4: expected nothing after '---'");
    expect("p/srv/S.srv", "int8 x\n --- # reply\nint8 x", NULL);
    expect("p/action/A.action", "---", ":1:1: an action has two '---'");
    expect("p/action/A.action", "---\n---", ":1:1: cannot find builtin_interfaces/msg/Time.msg");
    expect("p/msg/S.srv", "---", ":1:1: the path must end in PACKAGE/srv/Name.srv");
    expect("M.msg", "int8 x", ":1:1: the path must end in PACKAGE/msg/Name.msg");
}

Test(diagnostics, accepts_what_other_compilers_and_generators_write)
{
    static const struct refusal accepted[] = {
        {"typedef double d9[9]; typedef double d9[9];", NULL},
        {"@verbatim(language=\"comment\", text=\"a)\" \"b\") struct A { @unit(\"m\") long m; };",
         NULL},
        {"@annotation Mine { enum K { X }; K k default X; }; @Mine(k=X) struct A {};", NULL},
        {"struct A { long x; }; @topic struct B { @Key ::A a; };", NULL},
        {"struct A { sequence<sequence<long, (8 >> 1)>> s; };", NULL},
        {"typedef struct A { enum E { X = 2, } k; } B;", NULL},
        {"#if defined(X) || !(1 < 2)\n'\n#elif Y\n#error\n#else\nstruct A {};\n#endif", NULL},
        {"struct A { @key long x; };\n#pragma keylist A x\n#pragma prefix \"omg.org\"", NULL},
        {"#define A A\nstruct A {};\n#undef A", NULL},
        {"", NULL},
        {0},
    };
    expect_all("a.idl", accepted);
}

/* `step` is a format that may use the step's number and the next. */
static void expect_repeated(const char *start, const char *step, unsigned count, const char *middle,
                            const char *unstep, const char *end, const char *error)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fputs(start, stream);
    for (unsigned i = 0; i < count; i++)
        fprintf(stream, step, i, i + 1);
    fputs(middle, stream);
    for (unsigned i = 0; i < count; i++)
        fputs(unstep, stream);
    fputs(end, stream);
    fclose(stream);
    expect("a.idl", text, error);
    free(text);
}

Test(diagnostics, nesting_is_limited)
{
    const char *error = "nest more than 64 deep";
    for (unsigned n = 63; n <= 5000; n += 5000 - 63) {
        const char *verdict = n < 64 ? NULL : error;
        expect_repeated("", "module m {", n, "struct A {};", "};", "", verdict);
        expect_repeated("const long N = ", "(", n, "1", ")", ";", verdict);
        expect_repeated("const long N = ", "-", n, "1", "", ";", verdict);
        expect_repeated("typedef ", "sequence<", n, "long", ">", " T;", verdict);
        expect_repeated("typedef long T", "[1]", n, "", "", ";", verdict);
        expect_repeated("typedef long T0;", "typedef T%u T%u;", n, "", "", "", verdict);
        expect_repeated("struct S0 { @key long k; };", "struct S%2$u { @key S%1$u s; };", n, "", "",
                        "", verdict);
        expect_repeated("struct S0 {};", "struct S%2$u : S%1$u {};", n, "", "", "", verdict);
        expect_repeated("", "#if 1\n", n, "", "#endif\n", "", verdict);
        expect_repeated("", "#define M%u M%u\n", n, "struct M0 {};", "", "", verdict);
    }
}

Test(diagnostics, size_is_limited)
{
    expect_repeated("struct A {", "long m%u;", 4096, "", "", "};", NULL);
    expect_repeated("struct A {", "long m%u;", 4097, "", "", "};", "more than 4096 members");
    expect_repeated("enum E {", "e%u,", 4097, "", "", "};", "more than 4096 enumerators");
    expect_repeated("struct ", "n", 256, "", "", "{};", "longer than 255 bytes");
    expect_repeated("typedef long T", "[65536]", 4, "", "", ";", "takes more than 256 MiB");
    expect_repeated("struct S0 { long x; };", "struct S%2$u { S%1$u a, b; };", 40, "", "", "",
                    "takes more than 256 MiB");
    expect_repeated("", "#define M%1$u M%2$u M%2$u\n", 40, "M0", "", "",
                    "more than 1048576 tokens");
}
