#!/bin/bash
# bora-perf against an unmodified ddsperf, in all four roles.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/case.sh"

bora_host=a cyclone_host=b
bora_options=() cyclone_options=()

# pair 'BORA ARGUMENTS' 'DDSPERF ARGUMENTS' bora|cyclone REGEX [CONDITION]: runs both, in $domain,
# until that one prints such a line. Bora's summary must then meet the condition. ddsperf's exit
# status says whether every endpoint matched and reliable data had no gap.
pair() {
    local ours theirs number=${domain:-0}
    read -ra ours <<<"$1"
    read -ra theirs <<<"$2"
    start "cyclone$number" $cyclone_host ddsperf -i "$number" -Qminmatch:1 "${cyclone_options[@]}" \
        "${theirs[@]}"
    start "bora$number" $bora_host "$perf" --json --domain "$number" ${port:+--port "$port"} \
        "${bora_options[@]}" "${ours[@]}"
    await_line "$3$number" "$4"
    stop "cyclone$number" "bora$number"
    expect_summary "bora$number" "${5:-true}"
}

# Each pair waits a second for its first report, so they run side by side where the port allows.
role() {
    if [[ ${port:-} == udp:* ]]; then
        domain=${#checks[@]} meanwhile pair "$@"
    else
        pair "$@"
    fi
}

# all_roles SIZE LOSS_CONDITION
all_roles() {
    local tens='[1-9][0-9]+'
    role "ping --rate 100 --size $1" pong bora "count $tens" '.count >= 10 and .p50_us > 0'
    role pong "ping 100Hz size $1" cyclone "size $1 .* cnt $tens" '.pongs >= 10'
    role "pub --rate 100 --size $1" sub cyclone "size $1 total $tens" '.samples >= 10'
    role sub "pub 100Hz size $1" bora "samples $tens" ".samples >= 10 and .out_of_order == 0 and
        $2 and (.gbit_per_s * 1e9 / 8 / .samples_per_s | round) == $1"
    rejoin
}

all_sizes() {
    start_capture
    for size in 64 2088 100000; do
        all_roles $size "$1"
    done
    stop_capture
    expect_well_formed
}

test_reliable() {
    all_sizes '.lost == 0'
}

test_best_effort() {
    bora_options=(--best-effort) cyclone_options=(-u)
    all_sizes true
}

# Back to back, so that windows fill and flow control is what keeps samples from being lost.
test_flood() {
    pair pub sub cyclone 'total [1-9][0-9]{4,}'
    pair sub 'pub size 64' bora 'samples [1-9][0-9]{4,}' '.lost == 0 and .out_of_order == 0'
}

test_data_as_ping() {
    pair sub 'pub 100Hz 100%' cyclone 'cnt [1-9][0-9]+'
}

test_loopback_defaults() {
    bora_host=here cyclone_host=here
    all_roles 64 '.lost == 0'
}

run_case "$@"
