#!/bin/bash
# static_library.sh INSIDE SHARED ARCHIVE SCRIPT COMPILER [FLAG]...: links the archive INSIDE into
# one object whose only global names are the API's, and puts that in ARCHIVE. SCRIPT is a linker
# script that stands for ARCHIVE with all the libraries that SHARED needs.
set -euo pipefail
read -ra compiler <<<"$5"
object=${3%.a}.o

tool() {
    "$("${compiler[@]}" "-print-prog-name=$1")" "${@:2}"
}

"${compiler[@]}" -r -nostdlib "${@:6}" -o "$object" -Wl,--whole-archive "$1"
tool objcopy --localize-hidden "$object"
rm -f "$3"
tool ar crsD "$3" "$object"
rm "$object"

needed=$(tool objdump -p "$2" | awk '$1 == "NEEDED" && $2 !~ /^(ld-|libc\.)/ { printf " %s", $2 }')
echo "/* A linker script. */ INPUT(${3##*/}$needed)" >"$4"
