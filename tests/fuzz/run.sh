#!/bin/bash
# Builds one libFuzzer target with clang and gives it a seeded run. The build is here and not in
# meson because the project's compiler may be gcc.
# Usage: run.sh RUNS [SEED_FILE]... -- CLANG_ARGUMENT...
# BORA_FUZZ_SECONDS asks for a run of that length with a fresh seed instead.
# BORA_FUZZ_TARGETS lists the targets of a program that holds several, for a run of each.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

length=(-seed=1 "-runs=$1")
if [ -n "${BORA_FUZZ_SECONDS:-}" ]; then
    length=("-max_total_time=$BORA_FUZZ_SECONDS")
fi
mkdir "$work/corpus"
for ((i = 0; $# > 1; i++)); do
    shift
    [ "$1" != -- ] || break
    cp "$1" "$work/corpus/seed$i"
done
shift

clang -std=gnu11 -D_GNU_SOURCE -gline-tables-only -fsanitize=fuzzer,address,undefined \
    -fno-sanitize-recover=all "$@" -o "$work/fuzzer"
for target in ${BORA_FUZZ_TARGETS:-only}; do
    mkdir "$work/$target"
    BORA_FUZZ_TARGET=$target "$work/fuzzer" "${length[@]}" -timeout=30 -print_final_stats=1 \
        -verbosity=0 "$work/$target" "$work/corpus"
done
