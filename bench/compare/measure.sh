#!/bin/bash
# measure.sh BUILD CPU CPU ROUNDS SECONDS MEASURE...
# Prints one JSON object for each figure. scripts/bench runs it.
build=$1 cpus=("$2" "$3") rounds=$4 seconds=$5 measures=("${@:6}")
PATIENCE=$((seconds + 20))
TIME_LIMIT=$((rounds * 30 * (seconds + 2) + 60))
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../../tests/interop/lib.sh"
# shellcheck source=bench/compare/host.sh
source "${0%/*}/host.sh"

declare -A programs=([bora]=$build/bench/perf/bora-perf [floor]=$build/bench/floor/bora-floor)
scale=$build/bench/scale/bora-scale
SIZE=64
BULK_SIZE=$((1 << 20))
wires=(memif udp)
if is_real_root; then
    isolate_as_root "$@"
    wires+=(af_xdp)
else
    isolate "$@"
    echo "AF_XDP needs real root, and is left out" >&2
fi
add_pair udp
add_link a xdp0 b xdp0

# spec WIRE 1|2: the port of host a or b.
spec() {
    local roles=([1]=client [2]=server)
    case $1 in
    memif) echo "memif:$work/link,role=${roles[$2]},ip=192.0.2.$2/24" ;;
    af_xdp) echo "vdev:net_af_xdp0,iface=xdp0,ip=192.0.2.$2/24" ;;
    udp) echo udp:eth0 ;;
    esac
}

# start_ours bora|floor WIRE SERVER_ROLE CLIENT_ROLE CLIENT_OPTION...
start_ours() {
    start server b "${programs[$1]}" "$3" --port "$(spec "$2" 2)" --cpu "${cpus[0]}" --json
    start client a "${programs[$1]}" "$4" --port "$(spec "$2" 1)" --cpu "${cpus[1]}" --json "${@:5}"
}

run_ours() {
    start_ours "$@" --duration "$seconds"
    sleep "$seconds" # polling would take time from the two that spin
    finish client
    stop server
}

# run_cyclone PLACEMENT 'SERVER MODE' 'CLIENT MODE'
run_cyclone() {
    local server client on_server=${cpus[0]} on_client=${cpus[1]}
    read -ra server <<<"$2"
    read -ra client <<<"$3"
    case $1 in
    one-core) on_client=$on_server ;;
    unpinned) on_server+=,$on_client on_client=$on_server ;;
    esac
    start server b taskset -c "$on_server" ddsperf "${server[@]}"
    start client a taskset -c "$on_client" ddsperf -D "$seconds.2" "${client[@]}"
    sleep "$seconds.2"
    finish client
    stop server
}

# record PROGRAM WIRE SETTING VALUE
record() {
    [[ $4 =~ ^[0-9.e+]+$ && $4 =~ [1-9] ]] || fail "$measure of $1 on $2 gave no figure"
    jq -nc --arg measure "$measure" --arg program "$1" --arg wire "$2" --arg setting "$3" \
        --argjson value "$4" '$ARGS.named'
}

# The commonest length of Bora's frames in a ping-pong, which is what the floor must send.
measure_frame_size() {
    start_ours bora udp pong ping --size $SIZE
    await_line client 'count [1-9]'
    start capture b dumpcap -q -i eth0 -c 1000 -w -
    finish capture
    stop client server
    frame_size=$(tshark -n -r "$work/capture.out" -T fields -e frame.len 2>/dev/null |
        sort | uniq -c | sort -n | awk 'END { print $2 }')
}

# measure_latency [RATE]. ddsperf reports each second; its last is the warmest.
measure_latency() {
    local wire placement
    for wire in "${wires[@]}"; do
        run_ours bora "$wire" pong ping --size $SIZE ${1:+--rate "$1"}
        record bora "$wire" '' "$(summary client .p50_us)"
        local peer=()
        [[ $wire != udp ]] || peer=(--peer 192.0.2.2)
        run_ours floor "$wire" pong ping --size "$frame_size" "${peer[@]}" ${1:+--rate "$1"}
        record floor "$wire" "$frame_size-byte frames" "$(summary client .p50_us)"
    done
    for placement in two-cores one-core; do
        run_cyclone $placement pong "ping ${1:+$1Hz} size $SIZE"
        record cyclone udp $placement \
            "$(sed -En 's/.* 50% ([0-9.]+)us .*/\1/p' "$work/client.out" | tail -n 1)"
    done
}

measure_paced() {
    measure_latency 500
}

# cyclone_throughput PLACEMENT SUB_MODE: records its best second.
cyclone_throughput() {
    run_cyclone "$1" "sub $2" "pub size $SIZE burst 1000"
    record cyclone udp "$1, $2" "$(sed -En 's/.* rate ([0-9.]+) kS.*/\1/p' "$work/server.out" |
        sort -n | awk 'END { printf "%.0f", $1 * 1000 }')"
}

measure_throughput() {
    local wire
    for wire in "${wires[@]}"; do
        run_ours bora "$wire" sub pub --size $SIZE
        expect_summary server '.lost == 0 and .out_of_order == 0'
        record bora "$wire" '' "$(summary server .samples_per_s)"
    done
    cyclone_throughput two-cores listener
    cyclone_throughput two-cores polling
    cyclone_throughput one-core listener
    cyclone_throughput unpinned listener
}

measure_bulk() {
    local wire placement
    for wire in "${wires[@]}"; do
        run_ours bora "$wire" sub pub --size $BULK_SIZE
        expect_summary server '.lost == 0 and .out_of_order == 0'
        record bora "$wire" '' "$(summary server .gbit_per_s)"
    done
    for placement in two-cores one-core unpinned; do
        run_cyclone $placement sub "pub size $BULK_SIZE"
        record cyclone udp $placement "$(sed -En 's/.* rate [0-9.]+ kS.s ([0-9.]+) Mb.*/\1/p' \
            "$work/server.out" | sort -n | awk 'END { print $1 / 1000 }')"
    done
}

measure_fan_out() {
    local readers
    for readers in 1 32; do
        start server b taskset -c "${cpus[0]}" env BORA_PORT="$(spec memif 2)" "$scale" read $readers
        await_line server '^ready'
        start client a taskset -c "${cpus[1]}" env BORA_PORT="$(spec memif 1)" "$scale" write $readers
        sleep 2
        finish client
        stop server
        expect_summary server ".fewest_samples == $(summary client .samples)"
        record bora memif "$readers reading" "$(summary client .ns_per_sample)"
    done
}

measure_discovery() {
    local endpoints
    for endpoints in 1000 10000 1000 10000 1000 10000; do # thrice, since it is short and noisy
        start server b env BORA_PORT=udp:eth0 "$scale" announce $endpoints
        await_line server '^ready'
        signal server STOP
        start client a env BORA_PORT=udp:eth0 "$scale" discover $endpoints
        await_line client '^ready'
        signal server CONT
        sleep 0.5
        finish client
        stop server
        record bora udp "$endpoints endpoints" "$(summary client .ms)"
        measure=memory record bora udp "$endpoints endpoints" "$(summary client .kib)"
    done
}

[[ ${measures[*]} != *@(latency|paced)* ]] || measure_frame_size
for ((round = 1; round <= rounds; round++)); do
    for measure in "${measures[@]}"; do
        echo "round $round of $rounds: $measure" >&2
        "measure_$measure"
    done
done
