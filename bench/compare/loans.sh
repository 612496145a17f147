# shellcheck shell=bash disable=SC2034,SC2154 # measure.sh and its other parts share the variables
# Samples that are written and read in place, by Bora and by iceoryx. Both spin, and touch only each
# sample's header.

LOAN_SIZES=(64 512 2048 4096 65536 $((1 << 20)) $((16 << 20)))

# iceoryx keeps sockets and locks in /tmp and memory in /dev/shm, so it gets its own. That can hide
# the build and the sources, so its programs reach what they need through descriptors.
start_roudi() {
    exec {iceoryx}<"$build/bench/iceoryx/contest-iceoryx" {pools}<"${BASH_SOURCE%/*}/roudi.toml"
    start roudi a unshare -m sh -ec "mount -t tmpfs tmpfs /dev/shm; mount -t tmpfs tmpfs /tmp
        cp /dev/fd/$pools /tmp/roudi.toml; exec iox-roudi -c /tmp/roudi.toml"
    await_line roudi 'is ready for clients'
}

iceoryx_ping_pong() {
    start_roudi
    ping_pong "$@"
    stop roudi
}

measure_loans() {
    local size duration
    [[ -z $short ]] || LOAN_SIZES=(65536)
    for size in "${LOAN_SIZES[@]}"; do
        # The first round trips of a large size make the writers' memory.
        duration=$((size <= 1 << 20 ? milliseconds : 5 * milliseconds))
        variant=$size both=--loan each ping_pong bora:shm
        variant=$size each iceoryx_ping_pong iceoryx:shm
    done
}
