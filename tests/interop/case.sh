# shellcheck shell=bash
# What the interop tests share. Each is run as `TEST.sh CASE [udp|af_xdp|xdp] [cyclone|fastdds]`, with
# BORA_BUILD naming the build directory, and calls run_case last. It may set $network to a function
# to use in place of add_pair.
# shellcheck source=tests/interop/lib.sh
source "${BASH_SOURCE%/*}/lib.sh"
# shellcheck source=tests/interop/capture.sh
source "${BASH_SOURCE%/*}/capture.sh"

# shellcheck disable=SC2034 # for the tests
perf=${BORA_BUILD:?}/bench/perf/bora-perf
# shellcheck disable=SC2034
vendor=${3:-} from='' to=''

run_case() {
    if [[ ${2:-} == *xdp ]]; then
        isolate_as_root "$@"
    else
        isolate "$@"
    fi
    if [[ ${2:-} ]]; then
        "${network:-add_pair}" "$2"
    fi
    "test_$1"
}

# peer NAME bora|cyclone|fastdds ARGUMENT...: starts a peer program, Bora on a or another on b,
# unless $host names one.
peer() {
    local program=$BORA_BUILD/bench/peers/peer-$2
    if [[ $2 == bora ]]; then
        start "$1" "${host:-a}" env BORA_PORT="$port" "$program" "${@:3}"
    else
        # Their leaks and overflows are not Bora's to fix.
        start "$1" "${host:-b}" env ASAN_OPTIONS=detect_leaks=0:new_delete_type_mismatch=0 \
            "$program" "${@:3}"
    fi
    await_line "$1" '^ready'
}

# cyclone_group ADDRESS [TOPIC]: the configuration that docs/other-stacks.md gives.
cyclone_group() {
    echo "<Partitioning>
        <NetworkPartitions><NetworkPartition Name=\"bulk\" Address=\"$1\"/></NetworkPartitions>
        <PartitionMappings>
          <PartitionMapping DCPSPartitionTopic=\"*.${2:-Interop}\" NetworkPartition=\"bulk\"/>
        </PartitionMappings>
      </Partitioning>"
}

# drop HOST HOOK MATCH...: until `on HOST nft flush ruleset`.
drop() {
    on "$1" nft "add table ip faults
        add chain ip faults $2 { type filter hook $2 priority 0; }
        add rule ip faults $2 ${*:3} counter drop"
}

# has_dropped HOST HOOK
has_dropped() {
    [[ $(on "$1" nft list chain ip faults "$2") == *'counter packets '[1-9]* ]]
}

# both_ways FUNCTION ARGUMENT...: calls it with $from and $to naming who writes and who reads.
both_ways() {
    from=bora to=$vendor "$@"
    from=$vendor to=bora "$@"
}

await_match() {
    await_line pub '^matched 1'
    await_line sub '^matched 1'
}

# has_matches NAME COUNT: at present.
has_matches() {
    [[ $(grep '^matched' "$work/$1.out" | tail -n 1) == "matched $2" ]]
}

# written NAME: how many samples it has written.
written() {
    awk '/^written/ { last = $2 } END { print last + 0 }' "$work/$1.out"
}

# write_round SIZE READER...: "pub" writes its next samples, and each reader has all so far.
write_round() {
    local name rounds
    rounds=$(count_lines pub '^written')
    signal pub USR1
    await_line pub '^written' $((rounds + 1))
    for name in "${@:2}"; do
        expect_samples "$name" 0 $(($(written pub) - 1)) "$1"
    done
}

# expect_samples NAME FIRST LAST [SIZE]: it gets exactly these, whole and in order.
expect_samples() {
    await_line "$1" "^sample $3 "
    diff <(seq -f "sample %g key 0 instance 0 size ${4:-64} intact" "$2" "$3") \
        <(grep '^sample' "$work/$1.out") >&2 || fail "$1 got the wrong samples"
}
