# shellcheck shell=bash disable=SC2154 # measure.sh sets what is not set here
# Processes on one host, with default settings. measure.sh sources it.

echoes=${ECHOES:-}

# run_echo IMPLEMENTATION two-cores|one-core|unpinned [HZ]: records its median.
run_echo() {
    local program=$echoes/echo-$1 on_server=${cpus[0]} on_client=${cpus[1]}
    local -A wire=([bora]=shm [cyclone]=udp [fastdds]=sharing)
    case $2 in
    one-core) on_client=$on_server ;;
    unpinned) on_server+=,$on_client on_client=$on_server ;;
    esac
    start server a taskset -c "$on_server" "$program" pong
    start client a taskset -c "$on_client" "$program" ping "$seconds" "${@:3}"
    sleep "$seconds.4"
    finish client
    stop server
    record "$1" "${wire[$1]}" "$2" "$(summary client .p50_us)"
}

measure_shm() {
    local placement
    start server a "${programs[bora]}" pong --cpu "${cpus[0]}"
    start client a "${programs[bora]}" ping --cpu "${cpus[1]}" --size "$SIZE" --json --duration "$seconds"
    sleep "$seconds"
    finish client
    stop server
    record bora shm spinning "$(summary client .p50_us)"
    for placement in two-cores one-core; do
        run_echo fastdds $placement
    done
}

measure_waitset() {
    local placement
    for placement in unpinned one-core; do
        run_echo bora $placement 500
        run_echo cyclone $placement 500
    done
}

nanoseconds_run() {
    awk '{ sum += $1 } END { printf "%.0f", sum }' "/proc/${pids[$1]}/task"/*/schedstat
}

# Four processes that have found each other, and wait on their waitsets.
measure_idle() {
    local names=(idle{1..4}) name before
    for name in "${names[@]}"; do
        start "$name" a "$echoes/echo-bora" pong
    done
    sleep 1
    before=$(nanoseconds_run idle1)
    sleep "$seconds"
    record bora shm 'one of four' "$(jq -n "($(nanoseconds_run idle1) - $before) / $seconds / 1e7")"
    stop "${names[@]}"
}
