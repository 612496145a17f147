#!/bin/bash
# generate.sh FASTDDSGEN NAME.idl DIRECTORY [OPTION]...: writes NAME_fastdds.hpp and NAME_fastdds.cpp.
# Each version of fastddsgen writes other files, so these two include whichever it wrote. They do so
# through system headers, since that code's warnings are not ours to mend.
set -euo pipefail

name=$(basename "$2" .idl)_fastdds
rm -rf "${3:?}/$name"
mkdir -p "$3/$name/tmp"
output=$("$1" -replace -d "$3/$name" -t "$3/$name/tmp" "${@:4}" "$(realpath "$2")" 2>&1) || {
    echo "$output" >&2
    exit 1
}

system_header() {
    printf '#pragma once\n#pragma GCC system_header\n'
    printf '#include "%s"\n' "$@"
}

cd "$3"
system_header "$name"/*PubSubTypes.h* >"$name.hpp"
system_header "$name"/*.cxx >"$name.ipp"
echo "#include \"$name.ipp\"" >"$name.cpp"
