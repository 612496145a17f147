#!/bin/bash
# What bora-perf promises its user.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/case.sh"

LATENCY='.count > 0 and 0 < .p50_us and .p50_us <= .p99_us and .p99_us <= .p999_us and
    .p999_us <= .max_us and .late_cycles >= 0'
RATE='.samples > 1 and .lost == 0 and .out_of_order == 0 and .samples_per_s > 0 and .gbit_per_s > 0'
server=() client=()

# refuses STATUS REGEX COMMAND...: with one line on stderr and nothing else.
refuses() {
    start refused here "${@:3}"
    finish refused "$1"
    [[ ! -s $work/refused.out && $(wc -l <"$work/refused.err") == 1 ]] || fail "not one line: ${*:3}"
    grep -Eq -- "$2" "$work/refused.err" || fail "the error does not say: $2"
}

allowed_cpus() {
    taskset -cp $$ | grep -Eo '[0-9]+([,-][0-9]+)*$' | grep -Eo '[0-9]+'
}

test_errors() {
    refuses 2 "role.*'pang'" "$perf" pang
    refuses 2 'frobnicate' "$perf" ping --frobnicate
    refuses 2 "--size.*'11'" "$perf" ping --size 11
    refuses 2 "--rate.*'fast'" "$perf" ping --rate fast
    refuses 2 "--duration.*'-1'" "$perf" ping --duration -1
    refuses 2 "--domain.*'233'" "$perf" ping --domain 233
    refuses 1 'carrier-pigeon' "$perf" ping --port carrier-pigeon:0
    refuses 1 'role' "$perf" ping --port "memif:$work/link,ip=192.0.2.1/24"
    refuses 1 'absent0' "$perf" ping --port udp:absent0
    local cpus
    mapfile -t cpus < <(allowed_cpus)
    for role in ping pong; do
        refuses 1 'CPU .* affinity' taskset -c "${cpus[0]}" "$perf" $role --cpu $((cpus[0] + 1))
    done
}

# Each is in a domain of its own, and so must not take itself for a peer.
test_no_match() {
    local role domain=0
    for role in ping pong pub sub; do
        start $role here "$perf" $role --duration 1 --domain $((++domain))
    done
    for role in ping pong pub sub; do
        finish $role 1
        grep -q 'no match after 10 s: .*no other participant' "$work/$role.err" ||
            fail "$role does not say why"
    done
}

exchange() {
    start pong here "$perf" pong --json "${server[@]}"
    start ping here "$perf" ping --json "${client[@]}"
    await_line ping 'count [1-9]'
    stop ping pong
    expect_summary ping "$LATENCY"

    start sub here "$perf" sub --json "${server[@]}"
    start pub here "$perf" pub --json "${client[@]}"
    await_line sub 'samples [1-9][0-9]'
    stop pub sub
    expect_summary sub "$RATE"
}

test_interrupt() {
    exchange
}

test_memif() {
    local cpus
    mapfile -t cpus < <(allowed_cpus)
    server=(--port "memif:$work/link,role=server,ip=192.0.2.1/24")
    client=(--port "memif:$work/link,role=client,ip=192.0.2.2/24")
    exchange
    server+=(--cpu "${cpus[0]}") client+=(--cpu "${cpus[-1]}")
    exchange
}

test_duration() {
    start sub here "$perf" sub --json --verbose
    start pub here "$perf" pub --json --rate 100 --duration 2
    finish pub
    expect_summary pub '.samples > 0 and .samples <= 201'
    await_line sub "samples $(summary pub .samples) "
    stop sub
    expect_summary sub "$RATE"
    grep -q "matched" "$work/sub.err" || fail "--verbose shows no match"
}

# Every tenth of the datagrams that carry a sample is dropped.
test_loss() {
    export BORA_PORT=udp:lo
    nft 'add table ip faults; add chain ip faults in { type filter hook input priority 0; }
        add rule ip faults in udp length > 1000 numgen inc mod 10 == 5 drop'
    start sub here "$perf" sub --json --best-effort
    start ping here "$perf" ping --json --best-effort --size 1200
    await_line ping 'count [1-9]' 3
    stop ping
    expect_summary ping '.timeouts > 0'
    start pub here "$perf" pub --best-effort --size 1200 --rate 200
    await_line sub 'lost [1-9]'
    stop pub sub
    expect_summary sub '.lost > 0 and .out_of_order == 0'
}

run_case "$@"
