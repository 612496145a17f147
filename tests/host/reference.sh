#!/bin/bash
# reference.sh check|write PROGRAM PAGE: compares the page with the table of settings, or updates it.
set -euo pipefail
page=$("$2" "$3")
if [[ $1 == write ]]; then
    echo "$page" >"$3"
elif ! diff -u "$3" - <<<"$page"; then
    echo "the page is out of date: run 'ninja configuration-page'" >&2
    exit 1
fi
