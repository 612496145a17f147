/* IDL as it is written for other compilers means what it does there, and what cannot be supported
 * takes with it only what uses it. */
#include <criterion/criterion.h>
#include <stdio.h>

#include "api/tools/idl/c/generate.h"

static struct bora_model *load(const char *text)
{
    struct bora_model *model = bora_idl_create(NULL);
    const struct bora_model_file *file;
    struct bora_gen_output output;
    cr_assert(bora_idl_load_text(model, "a.idl", text, strlen(text), &file) == 0 &&
                  bora_c_generate(model, file, &output) == 0,
              "%s gave '%s'", text, bora_model_error(model));
    return model;
}

/* The source holds every fact about a file's types, in their descriptions and type objects. */
static void expect_same(const char *dialect, const char *standard)
{
    const char *texts[] = {dialect, standard};
    struct bora_model *models[2];
    struct bora_gen_output outputs[2];
    for (size_t i = 0; i < 2; i++) {
        models[i] = load(texts[i]);
        cr_assert_eq(bora_c_generate(models[i], bora_idl_files(models[i]), &outputs[i]), 0);
    }
    cr_expect(strcmp(outputs[0].source, outputs[1].source) == 0, "%s is not %s", dialect, standard);
    bora_model_destroy(models[0]);
    bora_model_destroy(models[1]);
}

Test(dialects, keys)
{
    static const char *const ways[] = {
        "struct A { long k; //@key\n long v; };",
        "struct A { long k; //@Key the axle\n long v; //@{\n };",
        "struct A { @KEY long k; //@key\n long v; // @key\n //@key long old;\n };",
        "struct A { long k; //@ID 0\n //@key\n long v; };",
        "struct A { long k; //@ID 0 //@key\n long v; //@key false\n };",
        "struct A { @::DDS::key long k; long v;\n#if 0\n//@key\n#endif\n };",
        "struct A { long k; //@key\n long v; //@id of the robot\n };",
        "struct A { __dds_key long k; long v; };",
        "valuetype A { public long k; //@key\n private long v; void f(in long x); };",
        ("\n#pragma DCPS_DATA_TYPE \"m::A\"\n#pragma DCPS_DATA_KEY \"m::A k\"\n"
         "struct A { long k, v; };"),
        "struct A { long k, v; };\n#pragma DCPS_DATA_KEY \"::m::A\" \"k\"\n",
        "struct A { long k;\n#pragma KEYLIST A k\n long v; };\n#pragma cats A v\n",
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char text[256];
        snprintf(text, sizeof text, "module m { %s };", ways[i]);
        expect_same(text, "module m { struct A { @key long k; long v; }; };");
    }
    expect_same("#pragma DCPS_DATA_KEY \"A k[1]\"\n#pragma DCPS_DATA_KEY \"A k[0]\"\nstruct A { "
                "long k[2]; };",
                "struct A { @key long k[2]; };");
    expect_same("#pragma DCPS_DATA_KEY \"A h.x\"\nstruct H { long x, y; }; struct A { H h; };",
                "struct H { long x, y; }; struct A { H h; };\n#pragma keylist A h.x");
    expect_same("#pragma DCPS_DATA_KEY \"A k\"\nstruct A { long k; }; struct B : A { long v; };",
                "struct A { @key long k; }; struct B : A { long v; };");
}

Test(dialects, other_meaning)
{
    expect_same("struct A { long a; //@ID 7\n long b; //@Optional\n long *c; };\n"
                "//@Extensibility MUTABLE_EXTENSIBILITY\n//@copy //@final\n",
                "@mutable struct A { @id(7) long a; @optional long b; @external long c; };");
    expect_same("struct A { long a; };\n//@mutable\nstruct B { long b; }; //@top-level false",
                "struct A { long a; }; @nested struct B { long b; };");
    expect_same(
        "@default_nested module m { struct A { long a; }; @topic struct B { long b; };"
        "@nested(FALSE) struct C { long c; }; };",
        "module m { @nested struct A { long a; }; struct B { long b; }; struct C { long c; }; };");
    expect_same("@Extensibility(extensible) struct A { @Shared @MustUnderstand long a; };",
                "@appendable struct A { @external @must_understand long a; };");
    expect_same("@OpenDDS::data_representation(XML) @OpenDDS::data_representation(XCDR2) struct A "
                "{ long a; };",
                "@data_representation(XCDR2) struct A { long a; };");
    expect_same("struct A { Sequence<long> s; };", "struct A { sequence<long> s; };");
    expect_same("@BitSet @BitBound(8) enum E { X, @Value(3) Y }; struct A { E e; };",
                "@bit_bound(8) bitmask E { X, @position(3) Y }; struct A { E e; };");
    expect_same("enum E { X, //@Value 4\n Y //@Value 9\n }; struct A { E e; };",
                "enum E { @value(4) X, @value(9) Y }; struct A { E e; };");
    expect_same("interface I { typedef long T; T f(in any a) raises (E); };"
                "local interface J : I { readonly attribute long n; struct A { T t; }; };",
                "module I { typedef long T; }; module J { struct A { I::T t; }; };");
}

Test(dialects, meaning_that_is_not_followed_gives_a_warning)
{
    static const char *const cases[][2] = {
        {"struct A { long k; // @key\n };", ":1:20: warning: this comment makes no key"},
        {"struct A { @colour long k; };", "unknown annotation @colour is ignored"},
        {"struct A { @value(1) long k; };", "did you mean @default?"},
        {"struct A { char k[2]; };\n#pragma cats A k", "Bora sends the members as they are"},
        {"struct A { long k; }; struct B : A {};\n#pragma keylist A k", "'B' does not inherit"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct bora_model *model = load(cases[i][0]);
        const struct bora_idl_warning *warning = bora_idl_warnings(model);
        cr_expect(warning && strstr(warning->text, cases[i][1]), "%s", cases[i][0]);
        bora_model_destroy(model);
    }
}

Test(dialects, what_is_unsupported_fails_only_its_users)
{
    static const struct {
        const char *text;
        const char *cause;
    } cases[] = {
        {"typedef any X;", "'any' is not supported"},
        {"typedef sequence<fixed<5, 2>> X; const fixed F = 1.5d;", "'fixed' is not supported"},
        {"struct X { @default(1.5d) fixed<5, 2> f; Object o; };", "'fixed' is not supported"},
        {"interface X; interface X { void f(); };", "'interface' is not supported"},
        {"exception X { string why; };", "'exception' is not supported"},
        {"native X;", "'native' is not supported"},
        {"valuetype X string;", "boxed valuetypes"},
        {"valuetype X { public X next; };", "a valuetype that refers to one"},
        {"union X switch (@key long) { case 1: long a; };",
         "@key is not supported on a discriminator"},
        {"struct X { @non_serialized long x; };", "@non_serialized is not supported"},
        {"struct X { @try_construct(TRIM) string<2> s; };", "@try_construct is supported only"},
        {"struct X { @key sequence<string> s; };", "'s' is part of a key"},
        {"struct E {}; struct X { sequence<E> s; };", "a sequence's elements must take"},
        {"struct X { long k[2]; };\n#pragma DCPS_DATA_KEY \"X k[0]\"\n",
         "only some elements of 'k'"},
        {"struct Y; struct X { sequence<Y> y; }; struct Y { any a; };", "it uses 'Y'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[256];
        snprintf(text, sizeof text, "%s struct User { X x[2]; }; struct Kept { long k; };",
                 cases[i].text);
        struct bora_model *model = load(text);
        const char *cause = bora_idl_why_omitted(model, "X");
        cr_expect(cause && strstr(cause, cases[i].cause), "%s: %s", text, cause ? cause : "kept");
        cr_expect(bora_idl_find(model, "Kept") && !bora_idl_find(model, "User"), "%s", text);
        const struct bora_idl_warning *warning = bora_idl_warnings(model);
        while (warning && !strstr(warning->text, "warning: 'User' is left out: it uses 'X'"))
            warning = warning->next;
        cr_expect(warning, "%s", text);
        bora_model_destroy(model);
    }
}
