#!/bin/bash
# Repeats the comparisons with Cyclone on the random types of more seeds, and Bora's own checks on
# the kinds of type that Cyclone lacks.
# Usage: more_types.sh BUILD_DIR FIRST_SEED LAST_SEED, with a build that has no sanitizer.
set -euo pipefail
build=$(realpath "$1") include=$(realpath "$(dirname "$0")/../../api/include")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for seed in $(seq "$2" "$3"); do
    echo "seed $seed"
    "$build/tests/types/random-idl" "$seed" 40 >random.idl
    "$build/api/tools/idl/bora-idl" -o bora random.idl
    idlc random.idl
    cc -shared -fPIC -I "$include" bora/random.c random.c -o types.so -L "$build/api" -lbora
    for program in round-trip cyclone-bytes cyclone-wire; do
        LD_LIBRARY_PATH=$build/api LD_PRELOAD=$work/types.so "$build/tests/types/$program" random.idl
    done

    "$build/tests/types/random-idl" "$seed" 40 all >random.idl
    "$build/api/tools/idl/bora-idl" -o bora random.idl
    cc -shared -fPIC -I "$include" bora/random.c -o types.so -L "$build/api" -lbora
    for program in types/round-trip cli/cli-samples; do
        LD_LIBRARY_PATH=$build/api LD_PRELOAD=$work/types.so "$build/tests/$program" random.idl
    done
done
