#!/bin/bash
# cxx.sh BUILD PREFIX LIBDIR: builds C++ programs against an installation that has been moved, as
# Bora's own and as Cyclone DDS's, and runs them with no library path.
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../interop/lib.sh"
isolate "$@"
here=$(realpath "${0%/*}")
meson install -C "$1" --no-rebuild --destdir "$work/root" >"$work/install.out"
prefix=$work/root$2
compat=$work/root$(pkg-config --variable=cyclone_compat "$prefix/$3/pkgconfig/bora.pc")
example=$prefix/share/doc/bora/examples/standalone-cxx
cd "$work"
unset LD_LIBRARY_PATH

# build NAME SOURCE PREFIX [OPTION]...
build() {
    cmake -S "$2" -B "$1" -Werror=dev -DCMAKE_PREFIX_PATH="$3" \
        -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror' "${@:4}" >"$1.out" 2>"$1.err"
    cmake --build "$1" >>"$1.out" 2>>"$1.err"
    [[ ! -s $1.err ]] || fail "building $1 gave a warning"
}

# greets PROGRAM DOMAIN: only a program that was built as Cyclone DDS's reads its configuration.
greets() {
    [[ $(CYCLONEDDS_URI='<Domain id="7"/>' "$1" 2>greeter.err) == "Hello from Bora in domain $2" ]] ||
        fail "$1 did not greet in domain $2"
    [[ $(objdump -p "$1") != *libdds* ]] || fail "$1 needs Cyclone DDS"
}

build own "$example" "$prefix" -G Ninja
greets own/greeter 0

build moved "$here/cyclone_project" "$compat" -DEXAMPLE="$example"
greets moved/program/greeter 7
grep -q Appendable moved/kept/robot/state.hpp || fail "DEFAULT_EXTENSIBILITY was ignored"

# Projects that call the tools themselves.
"$compat/bin/idlc" -l cxx "$example/greeting.idl"
read -ra flags < <(PKG_CONFIG_PATH=$compat/lib/pkgconfig pkg-config --cflags --libs 'CycloneDDS-CXX >= 0.10')
c++ -std=c++17 -I. -o by-hand "$example/greeter.cpp" greeting.cpp "${flags[@]}"
greets ./by-hand 7
PATH=$compat/bin:$PATH idlc "$example/greeting.idl"
grep -q dds_topic_descriptor_t greeting.h || fail "C was not left to Cyclone DDS's idlc"

# Bora's own prefix hides nothing of a real Cyclone DDS.
mkdir other
printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(other CXX)' \
    'find_package(CycloneDDS QUIET)' 'find_package(CycloneDDS-CXX QUIET)' \
    'if(TARGET Bora::bora)' 'message(FATAL_ERROR "Bora was found")' 'endif()' >other/CMakeLists.txt
build unnamed other "$prefix"
