# shellcheck shell=bash disable=SC2154 # measure.sh and its other parts share the variables
# How Bora's own costs grow, on one machine.

measure_fan_out() {
    local readers cores='' scale=$build/bench/scale/bora-scale
    has_wire memif || return 0
    for readers in 1 32; do
        progress "$readers reading"
        start server b taskset -c "${cpus[0]}" env BORA_PORT="$(dpdk_spec memif b)" "$scale" read $readers
        await_line server '^ready'
        start client a taskset -c "${cpus[1]}" env BORA_PORT="$(dpdk_spec memif a)" "$scale" write $readers
        pause 2
        finish client
        stop server
        expect_summary server ".fewest_samples == $(summary client .samples)"
        record client bora memif "$readers reading" ns_per_sample
    done
}

measure_discovery() {
    local endpoints cores='' scale=$build/bench/scale/bora-scale
    has_wire shm || return 0
    for endpoints in 1000 10000 1000 10000 1000 10000; do # thrice, since it is short and noisy
        progress "$endpoints endpoints"
        start server b env BORA_PORT=udp:eth0 "$scale" announce $endpoints
        await_line server '^ready'
        signal server STOP
        start client a env BORA_PORT=udp:eth0 "$scale" discover $endpoints
        await_line client '^ready'
        signal server CONT
        pause 0.5
        finish client
        stop server
        record client bora udp "$endpoints endpoints" ms
        measure=discovery_memory record client bora udp "$endpoints endpoints" kib
    done
}

# Four processes that have found each other, and wait on their waitsets.
measure_idle() {
    local names=(idle{1..4}) name cores
    has_wire shm || return 0
    progress "four processes"
    for name in "${names[@]}"; do
        start "$name" a "$build/bench/contest/contest-bora" pong --waitset
    done
    pause 1
    watch_cpus "$seconds" idle1
    stop "${names[@]}"
    jq -nc "{percent: (100 * $cores)}" >"$work/idle.out"
    cores='' record idle default shm 'one of four' percent
}
