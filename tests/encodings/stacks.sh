# shellcheck shell=bash
# Runs the program of each stack, for tests that set $network to add_hosts.
# shellcheck disable=SC2154 # case.sh, which comes first, sets $port and $work

keyless=({Final,Appendable,Mutable,Plain}Keyless)
keyed=(JustPadded LongKey Reordered NestedKey ShortKey ShortPadded LongPadded StringKey)
types=("${keyless[@]}" "${keyed[@]}")
declare -A programs=([bora]=bora/encodings-bora [cyclone]=cyclone/encodings-cyclone
    [fastdds]=encodings-fastdds) host_of=([bora]=a [cyclone]=b [fastdds]=c)

# Cyclone DDS and Fast DDS cannot read all of each other's types, so they are kept apart.
add_hosts() {
    add_switch "$1" c
    bridge link set dev to-b isolated on
    bridge link set dev to-c isolated on
}

# run STACK pub|sub ARGUMENT...: starts it as STACK-pub or STACK-sub, on all of $types.
run() {
    local leaks=() # other stacks' are not Bora's to fix
    [[ $1 == bora ]] || leaks=(ASAN_OPTIONS=detect_leaks=0:new_delete_type_mismatch=0)
    start "$1-$2" "${host_of[$1]}" env BORA_PORT="$port" "${leaks[@]}" \
        "$BORA_BUILD/tests/encodings/${programs[$1]}" "${@:2}" "${types[@]}"
    await_line "$1-$2" '^ready'
}

# has_lines NAME LINE...: whether it has printed them all. Nothing may be wrong.
has_lines() {
    ! grep '^wrong' "$work/$1.out" >&2 || fail "$1 misread something"
    ! has_ended "$1" || fail "$1 has ended"
    ! printf '%s\n' "${@:2}" | grep -vxFf "$work/$1.out" >"$work/missing.err"
}

# expect_values READER SERIAL...
expect_values() {
    local type serial lines=()
    for type in "${types[@]}"; do
        for serial in "${@:2}"; do
            lines+=("value $type $serial")
        done
    done
    await has_lines "$1-sub" "${lines[@]}"
}

# expect_ends READER FIRST: it sees the ends of the first two instances, and of no other.
# Unregistering disposes too, as is each stack's default.
expect_ends() {
    local type lines=()
    for type in "${keyed[@]}"; do
        lines+=("disposed $type $2" "disposed $type $(($2 + 1))")
    done
    await has_lines "$1-sub" "${lines[@]}"
    ! has_line "$1-sub" "^(disposed|unregistered) .* $(($2 + 2))\$" ||
        fail "$1 ended the wrong instance"
}
