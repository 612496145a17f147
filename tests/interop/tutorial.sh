#!/bin/bash
# tutorial.sh PAGE [BORA_IDL LIBRARY INCLUDE_DIR [COMPILER_FLAG]...]: follows the tutorial, with that
# build or else with an installed Bora. It saves the files, runs each shell block, and requires each
# line of the text block after it to start some line of the output.
# shellcheck source=tests/interop/lib.sh
source "${BASH_SOURCE%/*}/lib.sh"
isolate "$@"
page=$(realpath "$1")
if (($# > 1)); then
    libraries=$(dirname "$(realpath "$3")")
    PATH=$(dirname "$(realpath "$2")"):$PATH
    export PKG_CONFIG_PATH=$work LD_LIBRARY_PATH=$libraries
    printf '%s\n' 'Name: bora' 'Description: the build under test' 'Version: 0' \
        "Cflags: -I$(realpath "$4") -Wall -Wextra -Werror ${*:5}" "Libs: -L$libraries -lbora" \
        >"$work/bora.pc"
fi
cd "$work"

awk '/^```/ { language = substr($0, 4); file = ""; steps += language == "sh"; next }
     language == "sh" || language == "text" { file = "step" steps "." language }
     language && !file { file = $2 }
     language { print >file }' "$page"

for script in step*.sh; do
    step=${script%.sh}
    start "$step" here bash -e "$script"
    PATIENCE=120 finish "$step"
    ! grep -v '^bora: ' "$step.err" || fail "$step complained"
    while read -r line; do
        has_line "$step" "^$line" || fail "$step did not print: $line"
    done <"$step.text"
done
