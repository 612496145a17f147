#!/bin/bash
# Whatever bora-idl accepts compiles, whatever its types, members, constants and files are called.
# The names are drawn from generated code and from the system's headers.
# Usage: names.sh BORA_IDL SOURCE_ROOT. BORA_TEST_SEED and BORA_TEST_ROUNDS ask for other draws.
set -Eeuo pipefail
export LC_ALL=C
bora_idl=$(realpath "$1") root=$(realpath "$2")
seed=${BORA_TEST_SEED:-1} rounds=${BORA_TEST_ROUNDS:-2}
usual=$root/api/tools/idl/c/usual_headers.h
flags=(-Wall -Wextra -Werror -fsyntax-only -I "$root/api/include" -I gen)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO with seed $seed" >&2' ERR
cd "$work"

generate() {
    "$bora_idl" -o gen "$@" 2>said || { cat said >&2 && false; }
}

# Usage: compiles STEM, with the usual headers before it and after it.
compiles() {
    printf '#include "%s"\n' "$usual" "gen/$1.c" >before.c
    printf '#include "%s"\n' "$1.h" "$usual" >after.c
    gcc -std=c11 -Wpedantic "${flags[@]}" "gen/$1.c"
    gcc -std=gnu2x -D_GNU_SOURCE "${flags[@]}" before.c
    clang -std=gnu11 -D_GNU_SOURCE "${flags[@]}" after.c
    g++ -x c++ -std=gnu++20 "${flags[@]}" before.c
}

# Usage: holds CONDITION STEM [OPTION]...
holds() {
    printf '#include "%s.h"\n_Static_assert(%s, "");\n' "$2" "$1" >holds.c
    gcc "${flags[@]}" "${@:3}" holds.c
}

words() {
    grep -oE '\b[A-Za-z]\w*' | sort -u
}

# Usage: draw SEED COUNT FILE...
# Prints IDL that has a name from each file in turn, for each kind of thing that has one. A leading
# underscore lets a name be a keyword of IDL.
draw() {
    awk -v seed="$1" -v count="$2" '
    FNR == 1 { lists++ }
    { list[lists, FNR] = $0; size[lists] = FNR }
    function any(    from) {
        from = 1 + turn++ % lists
        return list[from, 1 + int(rand() * size[from])]
    }
    function fresh(scope,    name) {
        do name = any(); while ((scope, name) in used)
        used[scope, name]
        return "_" name
    }
    function global() { return fresh("") }
    function member() { return rand() < 0.2 && !((owner, last) in used) ? reuse() : fresh(owner) }
    function reuse() { used[owner, last]; return "_" last }
    END {
        srand(seed)
        used["", "Lens"]
        print "@mutable struct Lens { @key string id; @optional long zoom; };"
        for (i = 0; i < count; i++) {
            turn = i
            number = global(); text = global(); real = global(); kind = global(); first = global()
            second = global(); mask = global(); row = global(); many = global(); base = global()
            choice = global(); whole = global(); scope = global()
            print "const long " number " = 2; const string " text " = \"a\"; const double " real " = 1;"
            print "enum " kind " { " first ", " second " }; bitmask " mask " { " global() " };"
            print "typedef " kind " " row "[" number "]; typedef sequence<" row "> " many ";"
            owner = whole; last = substr(kind, 2)
            print "@appendable struct " base " { @key " kind " " member() "; @key string " member() "; };"
            last = substr(number, 2)
            print "union " choice " switch (" kind ") { case " first ": " many " " member() ";"
            print "    case " second ": @external " row " " member() "; };"
            last = substr(mask, 2)
            print "struct " whole " : " base " { " mask " " member() "; @optional " row " " member() ";"
            print "    sequence<" choice "> " member() "; @default(" second ") " kind " " member() ";"
            print "    " base " " member() "[2]; sequence<" kind "> " member() "; Lens " member() "; };"
            bits = global()
            print "bitset " bits " { bitfield<3> " fresh(bits) "; bitfield<1> " fresh(bits) "; };"
            owner = global()
            print "@mutable struct " owner " { " bits " " member() "; map<" kind ", " base "> " member() ";"
            print "    long double " member() "; wstring " member() "; };"
            print "module " scope " { enum " fresh(scope) " { " fresh(scope) " }; native " fresh(scope) "; };"
        }
    }' "${@:3}"
}

any_names_compile() {
    local round
    echo 'A B C D E F G H I J K L M N O P Q R S T U V W X Y Z' | words >letters
    draw 1 1 letters >plain.idl
    generate plain.idl
    cat gen/plain.[ch] | words >generated
    grep -E '^[a-z_]+[0-9]*$' generated >variables
    g++ -x c++ -std=gnu++20 -I "$root/api/include" -E -P "$usual" | words >declared
    gcc -D_GNU_SOURCE -I "$root/api/include" -E -dM "$usual" | words >macros
    for ((round = 0; round < rounds; round++, seed++)); do
        draw "$seed" 8 generated variables declared macros variables >drawn.idl
        generate drawn.idl
        compiles drawn
        generate --language c++ drawn.idl
        g++ -std=gnu++17 -Wshadow -Wno-builtin-declaration-mismatch "${flags[@]}" \
            -I "$root/api/cxx/include" gen/drawn.cpp
    done
}

declared_names_come_first() {
    cat >lens.idl <<'IDL'
struct Lens { long zoom; };
enum Lens_type { WIDE, EINVAL, Lens_write };
struct Lens_view { long errno, stdin, linux, linux_, I; };
module a { const long b_c = 1; }; module a_b { const long c = 2; };
struct instance { @key long speed; }; struct selector : instance { long parent; };
const long speed = 3;
IDL
    echo '#include "lens.idl"
          const long Lens_take = 4; struct Camera { Lens lens; long a_b_c; };' >camera.idl
    generate lens.idl camera.idl
    compiles lens
    compiles camera
    grep -qF 'lens.idl:2:24: warning: the C name EINVAL is taken, so EINVAL_ is used' said
    grep -qF 'lens.idl:1:8: warning: the C name Lens_type is taken, so Lens_type_ is used' said
    grep -qF '/* name */ "Lens"' gen/lens.c
    grep -qF '"errno"' gen/lens.c
    holds 'EINVAL_ == 1 && Lens_write == 2 && a_b_c == 1 && a_b_c_ == 2 && speed == 3' camera
    holds 'Lens_take_ == 4 && sizeof Lens_type_ == sizeof(bora_type) && sizeof(selector) == 8' camera
    holds 'offsetof(Lens_view, stdin) == 4 && offsetof(Lens_view, linux__) == 8' camera
    holds 'offsetof(Lens_view, linux_) == 12 && offsetof(Lens_view, I) == 16' camera
}

any_file_name_compiles() {
    local stem first
    mkdir -p idl/{sys,robot}
    for stem in features time string errno sys/types "it's a *file?"; do
        rm -rf gen
        echo 'struct Corner { @key long id; string label; };' >"idl/$stem.idl"
        generate -I idl "idl/$stem.idl"
        compiles "$stem"
        for first in stdio stdint string errno assert bora/bora; do
            holds 'sizeof(Corner) == 16' "$stem" -include "$first.h"
        done
    done
    echo 'struct Outer { long x; };' >idl/types.idl
    echo 'struct Inner { long x; };' >idl/robot/types.idl
    printf '#include "../types.idl"\n#include "types.idl"\nstruct Both { Outer a; Inner b; };' >idl/robot/both.idl
    generate -I idl idl/types.idl idl/robot/*.idl
    holds 'sizeof(Both) == 8' robot/both
}

declared_names_come_first
any_file_name_compiles
any_names_compile
