#!/bin/bash
# Prints the table of registry.cpp. Usage: list_classes.sh HEADER...
set -euo pipefail
printf '#include "%s"\n' "${@##*/}"
echo 'static const bora_test_class classes[] = {'
sed -nE 's/^template <> struct bora::cxx::Type(<.*>) \{$/    entry\1(),/p' "$@"
echo '};'
