#!/bin/bash
# install.sh BUILD PREFIX LIBDIR: installs under a scratch directory, and uses what is there.
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../interop/lib.sh"
isolate "$@"
here=$(realpath "${0%/*}")
prefix=$work/root$2
lib=$prefix/$3
meson install -C "$1" --no-rebuild --destdir "$work/root" >"$work/install.out"
cd "$work"
export PATH=$prefix/bin:$PATH LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
    PKG_CONFIG_PATH=$lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$work/root CMAKE_PREFIX_PATH=$prefix

"$here/consumer.sh" "$prefix/share/doc/bora/examples/standalone" pkg-config/c pkg-config/c++/static \
    meson/c++ cmake/c/static cmake/c++

# The two libraries offer the same names.
[[ $(objdump -p "$lib/libbora.so") =~ SONAME\ +libbora\.so\.0$'\n' ]] || fail "the soname is wrong"
diff <(nm -D --defined-only --without-symbol-versions "$lib/libbora.so" | awk '$2 != "A" { print $3 }') \
    <(nm -g --defined-only "$lib/libbora.a" | awk 'NF == 3 { print $3 }')

# The README's program, with no writer to be found.
{
    echo '#include <bora/bora.h>
        #include <stdio.h>
        #include "demo.h"
        #define brake() puts("braking")
        int main(void) { bora_engine *engine; bora_participant *node; bora_topic *topic;
        bora_reader *reader; demo_msg_SensorData state;'
    # shellcheck disable=SC2016 # they are Markdown's
    sed -n '/^```c$/,/^```$/{/^```/!p}' "$prefix/share/doc/bora/README.md"
    echo '}'
} >readme.c
bora-idl "$here/../../api/examples/demo.idl"
# shellcheck disable=SC2046 # it prints several words
cc -Wall -Werror -o readme readme.c demo.c $(pkg-config --cflags --libs bora)
./readme >readme.out
has_line readme '^no writer on topic'
has_line readme '^braking$'

# CMake compiles a file again when one that it includes changes, and knows where outputs go.
mkdir -p project/{idl/robot,ros/geometry/msg}
echo 'struct Inner { long a; };' >project/idl/robot/inner.idl
printf '%s\n' '#include "robot/inner.idl"' 'struct Outer { Inner in; };' >project/idl/robot/outer.idl
echo 'float64 x' >project/ros/geometry/msg/Point.msg
printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(types C)' \
    'find_package(Bora 1.0 QUIET)' 'if(Bora_FOUND)' 'message(FATAL_ERROR "too old")' 'endif()' \
    'find_package(Bora REQUIRED)' 'add_library(types)' 'target_link_libraries(types Bora::bora)' \
    'bora_target_idl(types idl/robot/inner.idl idl/robot/outer.idl ros/geometry/msg/Point.msg' \
    '  INCLUDE_DIRECTORIES idl OPTIONS --appendable)' >project/CMakeLists.txt
{ cmake -S project -B types -G Ninja && ninja -C types; } >cmake.out
[[ $(ninja -C types) == *'no work to do'* ]] || fail "CMake's rules are never satisfied"
echo 'struct Inner { long a; long b; };' >project/idl/robot/inner.idl
[[ $(ninja -C types) == *'Generating'*outer.c* ]] || fail "CMake missed an included file's change"

# The manual pages are sound, and have every option and every call that they should.
mapfile -t commands < <(bora help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
for page in "$prefix"/share/man/man?/*; do
    groff -man -ww -Tascii -P-cbou -rLL=999n "$page" >"${page##*/}" 2>groff.err
    [[ ! -s groff.err ]] || fail "groff objects to $page"
done
for program in bora-idl bora-perf "${commands[@]/#/bora }"; do
    for option in $($program --help | grep -Eo '^ +(-., )?--?[[:alnum:]-]+' | tr -d ,); do
        grep -Eq -- "^ +(-., )?$option\b" "${program% *}.1" || fail "the manual lacks $program $option"
    done
    grep -q "^ *$program " "${program% *}.1" || fail "the manual lacks $program"
done
grep -Eo 'bora_[a-z_]+\(' bora.7 | while read -r call; do
    grep -rqF "$call" "$prefix/include/bora" || fail "bora(7) names $call), which does not exist"
done

# completes LINE WORD...
completes() {
    COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=' =:'
    set +e
    _bora "${1%% *}"
    set -e
    [[ ${COMPREPLY[*]} == "${*:2}" ]] || fail "'$1' completes to: ${COMPREPLY[*]}"
}
# shellcheck source=api/package/completion.bash
source "$prefix/share/bash-completion/completions/bora-idl"
completes 'bora doc' doctor
completes 'bora help cap' capture
completes 'bora top --p' --prometheus --port
completes 'bora top --port sh' shm
completes 'bora top --port=udp:au' auto
completes 'bora top --count '
completes 'bora-idl --w' --wchar32
completes 'bora-perf po' pong
start pong here bora-perf pong
await bora top --json >/dev/null 2>&1
completes 'bora capture ' "${pids[pong]}" bora-perf
