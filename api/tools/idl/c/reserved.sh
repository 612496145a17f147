#!/bin/bash
# Writes a table of reserved.h, for the back end in the folder LANGUAGE.
# Usage: reserved.sh LANGUAGE OUTPUT DEPFILE COMPILER [ARGUMENT]...
set -euo pipefail
export LC_ALL=C
language=$1 output=$2 depfile=$3 here=$(dirname "$0")/../$1
preprocess=("${@:4}" -x c -std=gnu11 -D_GNU_SOURCE -I "$here/../../../include")

# Each of these prints lines of a name and a value of enum bora_c_use.

declared() {
    "${preprocess[@]}" -E -P -MD -MF "$depfile" -MT "$output" "$here/usual_headers.h" |
        sed -E '/^#/d; s/"([^"\\]|\\.)*"//g' | grep -oE '\w+|[{}();*=]' | awk '
        /^[A-Za-z]/ {
            use = 1
            if (last ~ /^(struct|union|enum)$/) use = 2
            else if (in_enum || !braces && (!brackets || last == "*" && before == "(")) use = 3
            print $0, use
        }
        $0 == "{" { braces++; in_enum = last == "enum" || before == "enum" }
        $0 == "}" { braces--; in_enum = 0 }
        $0 == "(" { brackets++ }
        $0 == ")" { brackets-- }
        { before = last; last = $0 }'
}

macros() {
    "${preprocess[@]}" -E -dM "$here/usual_headers.h" | awk '
        { name = $2; use = sub(/\(.*/, "", name) ? 2 : name == $3 ? 3 : 4; print name, use }
        use == 2 { print name "()", 4 }
        { for (n = split($0, words, /[^A-Za-z0-9_]+/); n > 2; n--) if (words[n] ~ /^[a-z]/) print words[n], 1 }'
}

# The words of generated code. Those that start with bora_ are at file scope.
generated() {
    grep -hoE '"([^"\\]|\\.)*"' "$here"/*.c "$here"/../backend/*.c | sed 's/\\n/ /g; s/%[a-z]*/ /g' |
        grep -oE '\b[a-z]\w*' | sed '/^bora_/s/$/ 3/; t; s/$/ 1/'
}

# What C++ and programs themselves add.
others() {
    printf '%s 1\n' defined NDEBUG
    printf '%s 2\n' import module
    printf '%s 3\n' lerp main nullptr_t std
    # These macros of <math.h> are functions in C++.
    printf '%s 3\n' fpclassify signbit is{canonical,eqsig,finite,normal,signaling,unordered,zero} \
        is{greater,less}{,equal} islessgreater
}

# Usage: headers FILE USE
headers() {
    "${preprocess[@]}" -M "$1" | tr ' ' '\n' |
        sed -nE "s,.*/include/([^/]*-linux-[^/]*/)?(.*\\.h)\$,\\2 $2,p"
}

{
    declared
    macros
    generated
    others
    headers "$here/usual_headers.h" 5 | sed '/^bora\//s/5$/6/'
    headers "$here/../../../include/bora/typed.h" 6 | grep -vE '^(assert|errno|features|strings?)\.h'
} | grep '^[A-Za-z]' | sort -k1,1 -k2,2r | awk -v table="bora_${language}_reserved" '
    BEGIN { print "#include \"api/tools/idl/c/reserved.h\"\n\nstatic const struct bora_c_reserved entries[] = {" }
    $1 "" != last { print "    {\"" $1 "\", " $2 "},"; last = $1 ""; count++ }
    END { print "};\n\nconst struct bora_c_reserved_names " table " = {entries, " count "};" }' >"$output.new"

# An unchanged table must not make all generated code out of date.
if cmp -s "$output.new" "$output"; then rm "$output.new"; else mv "$output.new" "$output"; fi
