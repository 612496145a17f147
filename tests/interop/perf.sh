#!/bin/bash
# What bora-perf promises its user.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/case.sh"

LATENCY='.count > 0 and 0 < .p50_us and .p50_us <= .p99_us and .p99_us <= .p999_us and
    .p999_us <= .p9999_us and .p9999_us <= .max_us and .late_cycles >= 0 and .host_stall_max_us > 0'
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
    refuses 2 "--size.*''" "$perf" ping --size 64,,128 --duration 1
    refuses 2 'needs a --duration' "$perf" ping --size 64,128
    refuses 2 'are for ping' "$perf" pub --load 100
    refuses 1 'absent/file: No such' "$perf" ping --histogram "$work/absent/file"
    refuses 1 'carrier-pigeon' "$perf" ping --port carrier-pigeon:0
    refuses 1 'role' "$perf" ping --port "memif:$work/link,ip=192.0.2.1/24"
    refuses 1 'no/such0' "$perf" ping --port udp:no/such0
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

# expect_summaries NAME CONDITION: on the list of all that it printed.
expect_summaries() {
    grep '^{' "$work/$1.out" | jq -se "$2" >/dev/null || fail "the summaries of $1 do not satisfy: $2"
}

# A pub that is held up for all of one size writes only its first sample of that.
test_sweep() {
    start sub here "$perf" sub --json --app-thread
    start pub here "$perf" pub --size 64,100000 --rate 200 --duration 0.5 --unpacked
    finish pub
    start ping here "$perf" ping --json --size 12,3000,70000 --duration 0.1 --listener
    finish ping
    stop sub
    expect_summaries sub "map(.size) == [64, 100000] and all(.samples == 1 or ($RATE))"
    expect_summaries ping "map(.size) == [12, 3000, 70000] and all($LATENCY)"
}

# With one of its two pongs stopped, no ping is complete.
test_fan_out() {
    start one here "$perf" pong
    start two here "$perf" pong
    start ping here "$perf" ping --json --fan-out 2 --rate 200 --histogram "$work/ping.hgrm"
    await_line ping 'count [1-9]'
    signal two STOP
    await_more ping 'count 0 '
    signal two CONT
    stop ping one two
    expect_summary ping "$LATENCY"
    grep -Eq "Total count += +$(summary ping .count)]" "$work/ping.hgrm" || fail "the histogram differs"
}

# has_seen_visitors COUNT
has_seen_visitors() {
    (($(grep -c discovered "$work/sub.err") >= $1))
}

test_load() {
    start sub here "$perf" sub --json --verbose
    start ping here "$perf" ping --json --rate 200 --load 100 --joins 10
    await_line ping 'count [1-9]'
    await_line sub 'samples [1-9]'
    await has_seen_visitors 3
    stop ping sub
    expect_summary ping "$LATENCY and .load_mbit_per_s > 0 and .load_mbit_per_s <= 100 and .joins_per_s > 0"
    expect_summary sub '.size == 1048576 and .lost == 0'
}

# 70 participants that take no part, and two writers.
test_crowd() {
    start crowd here "$BORA_BUILD/bench/scale/bora-scale" read 70
    await_line crowd '^ready'
    start sub here "$perf" sub --json --verbose
    start ping here "$perf" ping --json --rate 200
    start one here "$perf" pub --rate 200
    start two here "$perf" pub --rate 200
    await has_seen_visitors 73
    await_more ping 'count [1-9]'
    await_line sub 'samples [1-9][0-9]'
    stop ping one two sub crowd
    expect_summary sub "$RATE"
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
