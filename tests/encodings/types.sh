#!/bin/bash
# Prints the IDL that all three stacks compile, each with its defaults. kinds.h lists the types.
# With the argument "wide" it prints the types that Cyclone DDS 0.10 cannot compile, and with
# "wide-here" the same as Bora has them, where two differ on purpose.
set -euo pipefail

if (($#)); then
    echo 'struct Wide { wchar letter; wstring text; sequence<wstring> more; long serial; };'
    if [[ $1 == wide ]]; then
        echo 'module demo { module msg { module dds_ {'
        echo '    @final struct Note_ { wstring text; long serial; };'
        echo '}; }; };'
        echo '@final struct Clash { long value; }; @final struct Renamed { long value; };'
    else
        echo '@final struct Clash { float value; }; @final struct Other { long value; };'
    fi
    exit
fi

# struct ANNOTATION INNER NAME KEYS [optional]
struct() {
    local member
    echo "$1 struct $3 {"
    for member in 'octet a' 'long long b' 'long long c' 'long d' 'string name' "${2%Inner}Id identity"; do
        [[ " $4 " != *" ${member##* } "* ]] || printf '@key '
        [[ $3 != Reordered || $member != *' a' ]] || printf '@id(90) '
        [[ $3 != Reordered || $member != *' b' ]] || printf '@id(1) '
        echo "$member;"
    done
    echo "long serial; $2 inner; sequence<Color> colors; sequence<$2> parts;"
    [[ ! ${5:-} ]] || echo "@optional double extra; @optional $2 maybe; boolean always_present;"
    echo 'sequence<octet> blob; double last; };'
}

echo 'enum Color { RED, GREEN, BLUE };'
for kind in Final Appendable Mutable Plain; do
    annotation=@${kind,}
    [[ $kind != Plain ]] || annotation=
    echo "$annotation struct ${kind}Id { long w; long x; long y; long z; };"
    echo "$annotation struct ${kind}Inner { octet small; double real; };"
    struct "$annotation" "${kind}Inner" "${kind}Keyless" ''
done

# The key's bytes as the standard hashes it, and then with 8-byte members aligned to 8.
struct @final FinalInner JustPadded 'a b d'                # 16, 20
struct @appendable AppendableInner LongKey 'b c d'         # 20, 20
struct @mutable MutableInner Reordered 'a d'               # 5, 8: ids are not in order
struct '' PlainInner NestedKey identity                        # 16, 16
struct @final FinalInner ShortKey d optional               # 4, 4
struct @appendable AppendableInner ShortPadded 'a b' optional # 12, 16
struct @mutable MutableInner LongPadded 'a b c' optional   # 20, 24
struct '' PlainInner StringKey name optional
