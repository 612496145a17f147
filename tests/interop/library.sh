#!/bin/bash
# library.sh LIBBORA INCLUDE_DIR GENERATED_DIR CXX...: the library exports what its headers declare
# and nothing else, and each header compiles alone as C++.
set -euo pipefail

exports=$(nm -D --defined-only --without-symbol-versions "$1" | awk '$2 != "A" { print $3 }')
grep -qx bora_engine_open <<<"$exports"
for symbol in $exports; do
    if [[ $symbol != bora_* ]] || ! grep -rqw --include="*.h" "$symbol" "$2" "$3"; then
        echo "$symbol is exported, but is not in the API" >&2
        exit 1
    fi
done

for header in {"$2","$3"}/bora/*.h; do
    "${@:4}" -std=c++17 -Wall -Wextra -Werror -fsyntax-only -I "$2" -I "$3" -x c++ - \
        <<<"#include <bora/${header##*/}>"
done
