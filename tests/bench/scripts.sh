#!/bin/bash
# scripts/demo and scripts/bench run to their end, on the build under test. No speed is asserted.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/../interop/case.sh"
scripts=${0%/*}/../../scripts

# expect_results CONDITION
expect_results() {
    jq -e "$1" "$work/report/results.json" >/dev/null || fail "the results do not satisfy: $1"
}

test_demo() {
    "$scripts/demo" --built "$BORA_BUILD" >"$work/demo.out" 2>"$work/demo.err"
    has_line demo '^(subscriber| publisher) .* joins domain 0 on memif:' 2 || fail "it did not use DPDK's memif"
    has_line demo '^[1-9][0-9]* samples: median [0-9.]+ us' || fail "it gave no figures"
}

test_short() {
    local plot
    "$scripts/bench" --built "$BORA_BUILD" --short --out "$work/report" >"$work/bench.out" 2>"$work/bench.err"
    expect_results '[.results[] | select(.value > 0 and .program == "bora" and .wire == "memif").measure] | unique ==
        ["bulk", "fan_out", "frames", "guest", "latency", "loaded", "paced", "sweep_latency", "sweep_rate", "throughput"]'
    expect_results '[.results[] | select(.value > 0).program] | unique == ["bare", "bora", "cxx", "cyclone", "default", "fastdds", "floor", "iceoryx"]'
    expect_results '(.results | map(.measure) | unique | length) == 25 and (.ratios | length) == 26'
    has_line bench '^## ' 26 || fail "the report lacks a section"
    for plot in latency paced loaded sweep_latency sweep_rate; do
        grep -q '</svg>' "$work/report/$plot.svg" || fail "$plot.svg is incomplete"
    done
}

# stand_in PROGRAM COMMAND: a contestant that runs this.
stand_in() {
    mkdir -p "$work/build/bench/${1%/*}"
    printf '#!/bin/bash\n%s\n' "$2" >"$work/build/bench/$1"
    chmod +x "$work/build/bench/$1"
}

# Peers that crash and hang cost neither the report nor the exit status. Bora's crash costs that.
test_faults() {
    local program status=0 bench=("$scripts/bench" --built "$work/build" --short --out "$work/report")
    for program in floor/bora-floor scale/{bora-scale,nodes-{bora,cyclone}} contest/contest-{bare,bora,cxx} guest/bora-guest-bench iceoryx/contest-iceoryx; do
        stand_in "$program" 'exit 3'
    done
    stand_in perf/bora-perf "exec '$perf' \"\$@\""
    # shellcheck disable=SC2016 # for the stand-in
    stand_in contest/contest-cyclone 'kill -KILL $$'
    stand_in contest/contest-fastdds 'exec sleep 300'
    PATIENCE=10 "${bench[@]}" latency >"$work/bench.out" 2>"$work/bench.err"
    expect_results '.results | map([.program, .failed]) == [["bora", 0], ["floor", 1], ["floor", 1], ["cyclone", 1], ["fastdds", 1]]'
    has_line bench '^- .* fastdds on udp.*waited 10 s for: the end of client' || fail "the hang is not reported"

    stand_in perf/bora-perf 'exit 3'
    "${bench[@]}" frames >"$work/bench.out" 2>"$work/bench.err" || status=$?
    ((status == 1)) || fail "Bora's failure gave status $status"
    has_line bench '^## BORA FAILED' || fail "Bora's failure is not reported"
}

run_case "$@"
