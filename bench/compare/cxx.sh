# shellcheck shell=bash disable=SC2153,SC2154,SC2034 # measure.sh and its other parts share the variables
# The ISO C++ API against Bora's C API, and against the same source on cyclonedds-cxx if that was
# built. All have default settings.

measure_cxx() {
    local size=$SIZE unpinned=yes variant both rivals=(cxx:shm)
    [[ $short ]] || rivals+=(default:shm)
    [[ $short || ! -x ${builds[a]}/bench/contest/ddscxx/contest-ddscxx ]] || rivals+=(ddscxx:loopback)
    for variant in listener waitset; do
        both=${variant/listener/} both=${both:+--waitset}
        [[ $short && $variant == listener ]] || measure=cxx_latency each ping_pong "${rivals[@]}"
        [[ $short && $variant == waitset ]] || measure=cxx_throughput only=unpinned each stream "${rivals[@]}"
    done
}
