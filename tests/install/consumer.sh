#!/bin/bash
# consumer.sh EXAMPLE WAY...: builds a copy of the standalone example against the Bora that the
# environment leads to, and runs it. A way is TOOL/LANGUAGE[/static], where the tool is pkg-config,
# meson, cmake or subproject, and the language is c or c++. A subproject is cloned from $BORA_URL.
set -euo pipefail
example=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

build() {
    local tool=$1 source=greeter.c compiler=cc
    if [[ $2 == c++ ]]; then
        source=greeter.cpp compiler=c++
        mv greeter.c $source
        sed -i "s/greeter\.c/$source/; s/'c',/'c', 'cpp',/; s/greeter C)/greeter CXX)/" \
            meson.build CMakeLists.txt
    fi
    [[ ! $3 ]] || sed -i "s/'bora', fallback: 'bora'/'bora-static'/; s/Bora::bora/Bora::static/" \
        meson.build CMakeLists.txt
    case $tool in
    pkg-config)
        mkdir build
        bora-idl greeting.idl
        # shellcheck disable=SC2046 # it prints several words
        $compiler -Wall -Wextra -Werror -o build/greeter $source greeting.c \
            $(pkg-config --cflags --libs "bora${3:+-static}")
        ;;
    meson) meson setup --wrap-mode=nofallback build && ninja -C build ;;
    subproject)
        git clone -q "${BORA_URL:?}" subprojects/bora
        meson setup --force-fallback-for=bora build && ninja -C build greeter
        ;;
    cmake) cmake -B build -G Ninja && ninja -C build ;;
    esac
}

for way in "${@:2}"; do
    IFS=/ read -r tool language static <<<"$way"
    cp -r "$example" "$work/${way//\//-}"
    cd "$work/${way//\//-}"
    if ! (build "$tool" "$language" "$static") >log 2>&1 ||
        [[ $(build/greeter 2>>log) != 'Hello from Bora' ]] ||
        [[ $(objdump -p build/greeter | grep -c 'NEEDED.*libbora') != $((${#static} == 0)) ]]; then
        cat log
        echo "FAILED: $way"
        exit 1
    fi >&2
    echo "$way: built, and ran as $(id -un)"
done
