#!/bin/bash
# manual.sh TEMPLATE BORA: prints the template, with the help of each of bora's commands, as roff,
# in place of the line @COMMANDS@.
set -euo pipefail

to_roff() {
    awk '
    function roff(text) {
        gsub(/\\/, "\\e", text)
        gsub(/-/, "\\-", text)
        gsub(/\047/, "\\(aq", text)
        return text ~ /^\./ ? "\\&" text : text
    }
    function item(tag) { print ".TP\n\\fB" roff(tag) "\\fR" }

    sub(/^Usage: /, "") { print ".SS \"" roff($0) "\""; part = ""; next }
    /^(Options|Examples):$/ { part = $0; print ".PP\n" $0; next }
    !NF { paragraph = !part && filled; filled = 0; next }
    part == "Options:" && match($0, /^(  -., |      )--[^ ]+( [^ ]+)?/) {
        tag = substr($0, 1, RLENGTH)
        $0 = substr($0, RLENGTH + 1)
        sub(/^ +/, "", tag)
        item(tag)
    }
    part == "Examples:" && /^  [^ ]/ { item(substr($0, 3)); next }
    NF {
        sub(/^ +/, "")
        print (paragraph && !part ? ".PP\n" : "") roff($0)
        paragraph = 0
        filled = 1
    }'
}

sed '/^@COMMANDS@$/,$d' "$1"
for name in $("$2" help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p'); do
    "$2" help "$name" | to_roff
done
sed '1,/^@COMMANDS@$/d' "$1"
