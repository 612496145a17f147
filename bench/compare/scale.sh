# shellcheck shell=bash disable=SC2154 # measure.sh and its other parts share the variables
# How costs grow with readers, endpoints and processes, on one machine.

scale=$build/bench/scale/bora-scale

# fan_out READERS
fan_out() {
    progress "$1 reading"
    start server b taskset -c "${cpus[0]}" env BORA_PORT="$(dpdk_spec memif b)" "$scale" read "$1"
    await_line server '^ready'
    start client a taskset -c "${cpus[1]}" env BORA_PORT="$(dpdk_spec memif a)" "$scale" write "$1"
    pause 2
    finish client
    stop server
    expect_summary server ".fewest_samples == $(summary client .samples)"
    record client bora memif "$1 reading" ns_per_sample
}

measure_fan_out() {
    local readers
    has_wire memif || return 0
    for readers in 1 32; do
        contest bora memif "$readers reading" fan_out $readers
    done
}

# discover ENDPOINTS
discover() {
    progress "$1 endpoints"
    start server b env BORA_PORT=udp:eth0 "$scale" announce "$1"
    await_line server '^ready'
    signal server STOP
    start client a env BORA_PORT=udp:eth0 "$scale" discover "$1"
    await_line client '^ready'
    signal server CONT
    pause 0.5
    finish client
    stop server
    record client bora udp "$1 endpoints" ms
    measure=discovery_memory record client bora udp "$1 endpoints" kib
}

measure_discovery() {
    local endpoints runs
    has_wire shm || return 0
    for ((runs = 0; runs < (short ? 1 : 3); runs++)); do # three runs, since each is short and noisy
        for endpoints in 1000 10000; do
            contest bora udp "$endpoints endpoints" discover $endpoints
        done
    done
}

# The owner of a shared port and its guest answer pings in turn.
guest() {
    local responder
    progress "500 Hz"
    start client a taskset -c "${cpus[0]},${cpus[1]}" "$build/bench/guest/bora-guest-bench" 2 500 "$SIZE"
    pause 2
    finish client
    for responder in owner guest; do
        awk -v name=$responder '$1 == name { printf "{\"p50_us\": %s, \"p99_us\": %s}\n", $3, $4 }' \
            "$work/client.out" >"$work/$responder.out"
        cores='' record $responder bora memif $responder p50_us
    done
}

measure_guest() {
    has_wire shm || return 0
    contest bora memif guest guest
}

# Four processes that have found each other, and wait on their waitsets.
idle() {
    local names=(idle{1..4}) name
    progress "four processes"
    for name in "${names[@]}"; do
        start "$name" a "$build/bench/contest/contest-bora" pong --waitset
    done
    pause 1
    watch_cpus $((milliseconds * 5 / 2)) idle1
    stop "${names[@]}"
    jq -nc "{percent: (100 * $cores)}" >"$work/idle.out"
    cores='' record idle default shm 'one of four' percent
}

measure_idle() {
    has_wire shm || return 0
    contest default shm 'one of four' idle
}

# nodes PROGRAM WIRE COUNT: by default they idle for 10 s, to span both programs' periodic messages.
nodes() {
    local command seconds cores=''
    progress "$3 of $1"
    in_seconds $((short ? milliseconds : 25 * milliseconds)) seconds
    choose_command "$1" "$2" a "${cpus[0]},${cpus[1]}"
    command[-1]=$build/bench/scale/nodes-${1/default/bora} # with the same settings and CPUs
    start client a "${command[@]}" "$3" "$seconds"
    pause "$seconds"
    PATIENCE=$((4 * PATIENCE)) finish client
    record client "$1" "$2" "$3 processes" ms
    measure=nodes_idle record client "$1" "$2" "$3 processes" percent
    measure=nodes_memory record client "$1" "$2" "$3 processes" resident_kib
}

measure_nodes() {
    local count=$((short ? 10 : 50))
    has_wire shm || return 0
    contest default shm "$count processes" nodes default shm $count
    contest cyclone loopback "$count processes" nodes cyclone loopback $count
}
