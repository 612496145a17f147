/* The rules that the table of changes does not reach. */
#include <criterion/criterion.h>

#include "api/types/xtypes/assignability.h"
#include "tests/support/check.h"
#include "tests/xtypes/text.h"

/* `refusal` is part of the explanation, or NULL if the types are assignable. */
static void judge(const char *writer, const char *reader, unsigned rules, const char *refusal)
{
    char why[512];
    bool assignable = bora_is_assignable(type_in(writer), type_in(reader), rules, why, sizeof why);
    CHECK(assignable == !refusal && strstr(why, refusal ? refusal : ""), "%s from %s: %s", reader,
          writer, why);
}

#define HOLDING(part) part "; struct T { P p; };"
#define KEYED_BY(part) part "; struct T { @key P p; };"

Test(assignability, enums)
{
    const char *two = HOLDING("@appendable enum P { A, B }");
    judge(two, HOLDING("@appendable enum P { A, B, C }"), 0, NULL);
    judge(HOLDING("@appendable enum P { A, B, C }"), two, 0, NULL);
    judge(two, HOLDING("@appendable enum P { B, A }"), 0, "only the writer has A = 0");
    judge(two, HOLDING("@appendable enum P { A, X }"), 0, "only the writer has B = 1");
    judge(two, HOLDING("enum P { A, B }"), 0,
          "the writer's is appendable and the reader's is final");
    judge(two, HOLDING("@appendable @bit_bound(8) enum P { A, B }"), 0,
          "32 bits and the reader's 8");
    judge(two, "struct T { long p; };", 0, "the writer has P p and the reader has long p");
    judge(HOLDING("enum P { A }"), HOLDING("enum P { A, B }"), 0, "only the reader has B = 1");
    judge(KEYED_BY("@appendable enum P { A }"), KEYED_BY("@appendable enum P { A, B }"), 0, NULL);
    judge(KEYED_BY("@appendable enum P { A, B }"), KEYED_BY("@appendable enum P { A }"), 0,
          "only the writer has B = 1");
}

Test(assignability, bitmasks)
{
    const char *flags = HOLDING("@bit_bound(12) bitmask P { A }");
    judge(flags, HOLDING("@bit_bound(12) bitmask P { A, B }"), 0, NULL);
    judge(flags, HOLDING("@bit_bound(16) bitmask P { A }"), 0, "12 bits and the reader's 16");
    judge(flags, "struct T { uint16 p; };", 0, NULL);
    judge("struct T { uint16 p; };", flags, 0, NULL);
    judge(flags, "struct T { int16 p; };", 0, "short p");
    judge(flags, "struct T { uint32 p; };", 0, "unsigned long p");
    judge("bitmask P { A }; struct T { sequence<P> p; };", "struct T { sequence<uint32> p; };", 0,
          "that is P against unsigned long");
}

Test(assignability, unions)
{
#define OPEN(cases) HOLDING("@appendable union P switch (long) { " cases " }")
#define CLOSED(cases) HOLDING("union P switch (long) { " cases " }")
    judge(OPEN("case 1: long a;"), OPEN("case 1: long a; case 2: float b;"), 0, NULL);
    judge(OPEN("case 1: long a; case 2: float b;"), OPEN("case 1: long a;"), 0, NULL);
    judge(OPEN("case 1: long a;"), OPEN("case 1: float a;"), 0, "member 'p.a' differs");
    judge(OPEN("case 1: long a;"), OPEN("case 1: long b;"), 0, "long a and the reader has long b");
    judge(OPEN("case 1: long a;"), OPEN("case 2: long a;"), 0, "no label in common");
    judge(OPEN("case 1: long a; case 2: float b;"), OPEN("case 1: default: long a;"), 0,
          "@id(1) float b and the reader has @id(0) long a");
    judge(OPEN("case 1: default: long a;"), OPEN("case 1: long a; case 2: float b;"), 0, "float b");
    judge(OPEN("case 1: long a;"), OPEN("case 1: long a; case 2: float b;"),
          BORA_PREVENT_TYPE_WIDENING, "for case 2");
    judge(CLOSED("case 1: case 2: long a;"), CLOSED("case 2: case 1: long a;"), 0, NULL);
    judge(CLOSED("case 1: long a;"), CLOSED("case 1: case 2: long a;"), 0, "for case 2");
    judge(CLOSED("case 1: long a;"), CLOSED("case 1: default: long a;"), 0, "no such member");
    judge(CLOSED("case 1: long a; case 2: long b;"), CLOSED("case 2: long a; case 1: long b;"), 0,
          "for case 1");
    judge(CLOSED("case 1: long a;"), HOLDING("union P switch (short) { case 1: long a; }"), 0,
          "member 'p._d' differs");

    /* As Fast DDS 3 numbers them. */
#define FROM_0 "case 1: long a; case 2: float b;"
#define FROM_1 "case 1: @id(1) long a; case 2: float b;"
    judge(CLOSED(FROM_0), CLOSED(FROM_1), 0, NULL);
    judge(OPEN(FROM_1), OPEN(FROM_0 "case 3: short c;"), 0, NULL);
    judge(CLOSED(FROM_1), CLOSED("case 1: long a; case 2: long b;"), 0, "member 'p.b' differs");
}

Test(assignability, collections_typedefs_and_bases)
{
    judge(HOLDING("typedef long P[2]"), "struct T { long p[2]; };", BORA_DISALLOW_TYPE_COERCION,
          NULL);
    judge(HOLDING("typedef long P[2]"), HOLDING("typedef long P[3]"), 0,
          "that is long[2] against long[3]");
    judge("struct T { long p[2][3]; };", "struct T { long p[3][2]; };", 0, "long p[3][2]");
    judge("struct T { long p[2]; };", "struct T { sequence<long, 2> p; };", 0,
          "sequence<long, 2> p");
    judge("struct T { string p; };", "struct T { wstring p; };", 0, "wstring p");
    judge("struct T { string p; };", "struct T { string<9> p; };", BORA_CHECK_STRING_BOUNDS,
          "bound is smaller");
    judge("struct T { string<9> p; };", "struct T { string p; };", BORA_CHECK_STRING_BOUNDS, NULL);
    judge("struct B { long a; }; struct T : B { long b; };", "struct T { long a; long b; };", 0,
          NULL);
    judge("struct T { uint8 p; };", "struct T { octet p; };", 0,
          "uint8 p and the reader has octet p");
    judge("struct T { uint8 p; };", "struct T { octet p; };", BORA_NO_INT8, NULL);
}

Test(assignability, an_inner_type_changes_only_if_it_says_its_size)
{
    const char *old = HOLDING("@appendable struct P { long a; }");
    const char *new = HOLDING("@appendable struct P { long a; long b; }");
    judge(old, new, 0, NULL);
    judge(old, new, BORA_SENT_AS_XCDR1, "P is sent as XCDR1 inside another type");
    judge("@appendable struct T { long a; };", "@appendable struct T { long a; long b; };",
          BORA_SENT_AS_XCDR1, NULL);
    judge(HOLDING("@mutable struct P { long a; }"),
          HOLDING("@mutable struct P { long a; long b; }"), BORA_SENT_AS_XCDR1, NULL);
    judge("struct Q { @optional long q; };" HOLDING("@mutable struct P { long a; Q b; }"),
          HOLDING("@mutable struct P { long a; }"), BORA_SENT_AS_XCDR1,
          "P is sent as XCDR1 inside another type");
    judge(HOLDING("struct P { string<4> a; }"), HOLDING("struct P { string<8> a; }"), 0,
          "P is final and inside another type");
    judge("struct P { string<4> a; }; @mutable struct T { P p; };",
          "struct P { string<8> a; }; @mutable struct T { P p; };", 0, NULL);
}

Test(assignability, keys_and_members_that_must_be_understood)
{
    judge(KEYED_BY("@appendable struct P { long a; }"),
          KEYED_BY("@appendable struct P { long a; long b; }"), 0, "it is part of the key");
    judge(KEYED_BY("@appendable struct P { @key long a; }"),
          KEYED_BY("@appendable struct P { @key long a; long b; }"), 0, NULL);
    judge(HOLDING("struct P { @key long a; }"), HOLDING("struct P { long a; }"), 0, NULL);
    judge("@mutable struct T { long a; @must_understand long b; };",
          "@mutable struct T { long a; };", 0,
          "@must_understand long b and the reader has no such member");
    judge("@mutable struct T { long a; };", "@mutable struct T { long a; @optional long b; };",
          BORA_PREVENT_TYPE_WIDENING, NULL);
    judge("@mutable struct T { @id(1) long a; };", "@mutable struct T { @id(2) long b; };", 0,
          "no member in common");
}

Test(assignability, cycles_and_shared_parts_are_compared_once)
{
    judge("struct T; @appendable struct T { sequence<T> next; };",
          "struct T; @appendable struct T { sequence<T> next; long a; };", 0, NULL);
    judge(
        "struct T; struct U { sequence<T> next; long a; }; struct T { sequence<U> next; long a; };",
        "struct T; struct U { sequence<T> next; char a; }; struct T { sequence<U> next; long a; };",
        0, "member 'next.a' differs");
    char idl[4096] = "struct P0 { long a; };";
    for (int i = 1; i < 60; i++)
        sprintf(strchr(idl, '\0'), "struct P%d { @external P%d a; @external P%d b; };", i, i - 1,
                i - 1);
    sprintf(strchr(idl, '\0'), "struct T { P59 p; };");
    judge(idl, idl, 0, NULL);
}

Test(assignability, bitsets_maps_and_long_doubles)
{
    const char *bits = HOLDING("bitset P { bitfield<3> a; bitfield<2> b; }");
    judge(bits, HOLDING("bitset P { bitfield<3, octet> a; bitfield<2> b; bitfield<3>; }"), 0, NULL);
    judge(bits, HOLDING("bitset P { bitfield<2> a; bitfield<3> b; }"), 0, "field 'a' differs");
    judge(bits, HOLDING("bitset P { bitfield<3> a; bitfield<2, int8> b; }"), 0,
          "field 'b' differs");
    judge(bits, HOLDING("bitset P { bitfield<3> a; bitfield<2> b; bitfield<4>; }"), 0,
          "takes 8 bits and the reader's 16");

    const char *map = "struct T { map<string, long> m; };";
    judge(map, "struct T { map<string<8>, long, 4> m; };", 0, NULL);
    judge(map, "struct T { map<string, short> m; };", 0, "the writer has map<string, long> m");
    judge(map, "struct T { map<long, long> m; };", 0, "the reader has map<long, long> m");
    judge(map, "struct E { string key; long value; }; struct T { sequence<E> m; };", 0,
          "the reader has sequence<E> m");
    judge("struct T { long double d; };", "struct T { double d; };", 0,
          "the writer has long double d");
}
