#!/bin/bash
# Prints IDL for one type and many changed versions of it, under each extensibility.
set -euo pipefail
name='@id(1) @key string<8> name;' count='@id(2) long count;' level='@id(3) float level;'
label='@id(4) string<8> label;' list='@id(5) sequence<short, 4> list;' trim='@id(6) int8 trim;'
start="$name $count $level" end="$label $list $trim"

version() {
    echo "    @$extensibility struct $1 { $2 };"
}

cat <<'END'
module parts {
    @nested @final struct Closed { long x; };
    @nested @final struct ClosedMore { long x; long y; };
    @nested @appendable struct Open { long x; };
    @nested @appendable struct OpenMore { long x; long y; };
    @nested @appendable struct OpenRetyped { float x; };
};
END
for extensibility in final appendable mutable; do
    echo "module as_$extensibility {"
    version Base "$start $end"
    version Twin "$start $end"
    version Retyped "$name @id(2) float count; $level $end"
    version Positive "$name @id(2) unsigned long count; $level $end"
    version Lettered "$start $label $list @id(6) char trim;"
    version Reordered "$name $level $count $end"
    version Renumbered "$name @id(7) long count; $level $end"
    version Renamed "$name @id(2) long total; $level $end"
    version Rekeyed "$name @id(2) @key long count; $level $end"
    version Keyless "@id(1) string<8> name; $count $level $end"
    version LongerKey "@id(1) @key string<16> name; $count $level $end"
    version Longer "$start @id(4) string<16> label; @id(5) sequence<short, 8> list; $trim"
    version Nullable "$name @id(2) @optional long count; $level $end"
    version Appended "$start $end @id(7) double extra;"
    version Shortened "$start $label $list"
    version Gapped "$name $level $end"
    for part in Closed ClosedMore Open OpenMore OpenRetyped; do
        version "With$part" "@id(1) parts::$part part; $count"
    done
    echo "};"
done
