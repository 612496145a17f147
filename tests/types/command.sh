#!/bin/bash
# bora-idl as a user meets it: its files, its failures, and what compilers make of its output.
# Usage: command.sh BORA_IDL INCLUDE_DIR IDL_DIR
set -Eeuo pipefail
bora_idl=$(realpath "$1") include=$(realpath "$2") corpus=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
cd "$work"

# Usage: refuses STATUS TEXT COMMAND...
refuses() {
    local status=0
    "${@:3}" 2>error || status=$?
    [ "$status" -eq "$1" ] && grep -qF -- "$2" error && return
    echo "expected status $1 and '$2'; got $status and: $(cat error)" >&2
    return 1
}

generated_code_is_clean_c_and_cpp() {
    local flags=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fsyntax-only -I "$include")
    "$bora_idl" -o clean "$corpus"/*.idl
    gcc -std=c11 -Wmissing-prototypes "${flags[@]}" clean/*.c
    clang -std=c11 "${flags[@]}" clean/*.c
    g++ -x c++ -std=c++11 "${flags[@]}" clean/*.c
    clang++ -x c++ -std=c++20 "${flags[@]}" clean/*.c
}

the_wrong_struct_does_not_compile() {
    echo 'struct A { long x; }; struct B { long x; };' >two.idl
    "$bora_idl" two.idl
    local call language
    for call in 'A_write(0, &s)' 'A_write_at(0, &s, 0)' 'A_write_many(0, &s, 1, 0)' \
        'A_take(0, &s, 0, 1)' 'A_from_loan(0, &s)' 'A_loan(0, &s, 0)' \
        'A_take_where(0, 0, &s, 0, 1)' 'A_latest(0, 0, &s, 0)' 'A_latest_of(0, 0, 0, &s, 0)'; do
        printf '#include "two.h"\nint f(void) { static T s; return %s; }\n' "$call" >use.c
        for language in c c++; do
            gcc -x $language -DT=A -fsyntax-only -I "$include" use.c
            refuses 1 error: gcc -x $language -DT=B -fsyntax-only -I "$include" use.c
        done
        refuses 1 error: clang -DT=B -fsyntax-only -I "$include" use.c
    done
}

macros_take_compound_literals() {
    local compiler
    echo 'struct P { @key long id; long x; };' >p.idl
    "$bora_idl" p.idl
    cat >literals.c <<'C'
#include "p.h"
#define ONE(type) (type[]){0, 0}[1]
#define WRITER ONE(bora_writer *)
#define READER ONE(bora_reader *)
#define SAMPLE &(P){.id = 1, .x = 2}
#define INFO (bora_sample_info[]){{.source_time = 0}, {.source_time = 0}}
/* The arguments are expanded, commas and all, before the macro is called. */
#define CALL(macro, ...) macro(__VA_ARGS__)
long use(const bora_loan *loan, const bora_selector *selector)
{
    return CALL(P_write, WRITER, SAMPLE) + CALL(P_write_at, WRITER, SAMPLE, ONE(long)) +
           CALL(P_write_many, WRITER, (const P[]){{1, 2}, {3, 4}}, ONE(size_t), ONE(long)) +
           CALL(P_register, WRITER, SAMPLE, &ONE(bora_instance)) + CALL(P_dispose, WRITER, SAMPLE) +
           CALL(P_unregister, WRITER, SAMPLE) + CALL(P_take, READER, SAMPLE, INFO, 1) +
           CALL(P_read, READER, SAMPLE, INFO, 1) + CALL(P_loan, WRITER, SAMPLE, ONE(P_draft *)) +
           CALL(P_take_where, READER, (bora_selector[]){*selector, *selector}, SAMPLE, INFO, 1) +
           CALL(P_read_where, READER, (bora_selector[]){*selector, *selector}, SAMPLE, INFO, 1) +
           CALL(P_latest, READER, ONE(long), SAMPLE, INFO) +
           CALL(P_latest_of, READER, ONE(bora_instance), ONE(long), SAMPLE, INFO) +
           CALL(P_lookup, READER, SAMPLE, &ONE(bora_instance)) +
           CALL(P_from_loan, (bora_loan[]){*loan, *loan}, SAMPLE) + CALL(BORA_US, ONE(int)) +
           CALL(BORA_MS, ONE(int)) + CALL(BORA_SECONDS, ONE(int)) + !CALL(BORA_ENTITY, WRITER);
}
C
    for compiler in gcc clang; do
        $compiler -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I "$include" literals.c
    done
}

using_what_is_left_out_says_why() {
    local use
    echo 'struct Box { any content; }; struct Pose { double x; };' >part.idl
    refuses 0 "part.idl:1:8: warning: 'Box' is left out: 'any' is not supported" "$bora_idl" part.idl
    gcc -Wall -Wextra -Werror -fsyntax-only -I "$include" part.c
    for use in 'Box box = {0};' 'const void *type = &Box_type;'; do
        printf '#include "part.h"\n%s\n' "$use" >use.c
        refuses 1 'left out Box' gcc -Werror -fsyntax-only -I "$include" use.c
        refuses 1 'left out Box' clang++ -x c++ -fsyntax-only -I "$include" use.c
    done
}

# Usage: same_however_saved PATH COMMENT_MARK, with the plain text on stdin.
same_however_saved() {
    local form
    mkdir -p {plain,bom,crlf,cr,tabs,comments,unended,'with spaces'}/"$(dirname "$1")"
    cat >"plain/$1"
    printf '\xef\xbb\xbf' | cat - "plain/$1" >"bom/$1"
    sed 's/$/\r/' "plain/$1" >"crlf/$1"
    tr '\n' '\r' <"plain/$1" >"cr/$1"
    tr ' ' '\t' <"plain/$1" >"tabs/$1"
    sed "s|\$| $2 関節 угол "$'\xe9'" it's \"|" "plain/$1" >"comments/$1"
    head -c -1 "plain/$1" >"unended/$1"
    cp "plain/$1" "with spaces/$1"
    "$bora_idl" -o expected "plain/$1"
    for form in bom crlf cr tabs comments unended 'with spaces'; do
        "$bora_idl" -o "out/$form" "$form/$1"
        diff -r expected "out/$form"
    done
}

includes_keep_their_directories() {
    mkdir -p 'my idl'/{robot,base}
    echo 'struct Stamp { long sec; };' >'my idl/base/Stamp.idl'
    printf '#include <base/Stamp.idl>\n#include "../base/Stamp.idl"\nstruct S { Stamp s; };' \
        >'my idl/robot/State.idl'
    "$bora_idl" -I 'my idl' -o tree --depfile rules 'my idl'/*/*.idl
    gcc -fsyntax-only -I "$include" -I tree tree/robot/State.c
    grep -qxF 'tree/robot/State.c: my\ idl/robot/State.idl my\ idl/base/Stamp.idl' rules
    refuses 1 'State.idl:1:10: cannot find base/Stamp.idl' "$bora_idl" 'my idl/robot/State.idl'
}

options_reach_the_output() {
    printf '#if N == 2\nstruct S { wstring w; };\n#endif' >options.idl
    "$bora_idl" -D N=2 --appendable --wchar32 options.idl
    grep -q BORA_CDR_APPENDABLE options.c
    grep -qF 'bora_cdr_get_wstring(in, &sample->w, 4)' options.c
    "$bora_idl" -D N=2 options.idl
    grep -q BORA_CDR_FINAL options.c
    grep -qF 'bora_cdr_get_wstring(in, &sample->w, 2)' options.c
}

a_failure_leaves_no_output() {
    mkdir -p kept other
    echo 'struct Good { long x; };' | tee good.idl >other/good.idl
    printf 'struct Bad {\n\tlong x\n};\n' >bad.idl
    echo old >kept/good.h
    refuses 1 "bad.idl:3:1: expected ';', found '}'" "$bora_idl" -o kept good.idl bad.idl
    refuses 1 'would both become' "$bora_idl" -o kept good.idl other/good.idl
    [ "$(ls kept)" = good.h ]
    [ "$(cat kept/good.h)" = old ]
    refuses 1 'cannot read absent.idl' "$bora_idl" -o new/deep good.idl absent.idl
    [ ! -e new ]
    refuses 1 'not a regular file' "$bora_idl" other
    refuses 1 'cannot write' "$bora_idl" -o good.idl/below good.idl
    refuses 2 Usage "$bora_idl"
    refuses 2 Usage "$bora_idl" --unknown good.idl
}

files_have_limits() {
    local i
    truncate -s 17M huge.idl
    refuses 1 'huge.idl:1:1: there is more than 16 MiB' "$bora_idl" huge.idl
    mkdir -p chain/msg
    for i in {1..70}; do
        echo "#include \"$((i + 1)).idl\"" >"chain/$i.idl"
        echo "M$((i + 1)) next" >"chain/msg/M$i.msg"
    done
    refuses 1 '65.idl:1:10: includes nest more than 64 deep' "$bora_idl" chain/1.idl
    refuses 1 'M65.msg:1:1: messages nest more than 64 deep' "$bora_idl" chain/msg/M1.msg
    echo 'M1 first' >chain/msg/M3.msg
    refuses 1 'M3.msg:1:1: a message cannot contain itself' "$bora_idl" chain/msg/M1.msg
}

generated_code_is_clean_c_and_cpp
the_wrong_struct_does_not_compile
macros_take_compound_literals
using_what_is_left_out_says_why
printf '%s\n' '#ifndef A' '#define A 3' 'module m {' 'struct S { long a[A]; short k; };' \
    '#pragma keylist S k' 'struct T { long k; //@key //' '};' '};' '#endif' | same_however_saved saved.idl //
printf '%s\n' 'int32 LIMIT = 3' 'string<=8 name "x"' 'bool[2] flags [true, false]' 'int8 last' |
    same_however_saved pkg/msg/Saved.msg '#'
printf '%s\n' 'int32 LIMIT = 3' 'int8 asked' '---' 'int8 given' | same_however_saved pkg/srv/Saved.srv '#'
mv plain/pkg/srv/Saved.{srv,SRV}
"$bora_idl" -o upper plain/pkg/srv/Saved.SRV
diff -r {upper,expected}/pkg/srv
includes_keep_their_directories
options_reach_the_output
a_failure_leaves_no_output
files_have_limits
