#!/bin/bash
# forward.sh LIST DIRECTORY: makes a header for each path in the list, which includes the whole API.
set -euo pipefail

# Those that exist are left alone, so that configuring again rebuilds nothing.
grep -v '^#' "$1" | while read -r path; do
    [[ ! -e $2/$path ]] || continue
    mkdir -p "$2/${path%/*}"
    printf '#pragma once\n#include <dds/dds.hpp>\n' >"$2/$path"
done
