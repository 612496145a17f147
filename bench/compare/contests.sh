# shellcheck shell=bash disable=SC2154 # measure.sh and its other parts share the variables
# The measures that compare Bora with the peers and the floors. All samples are keyed and reliable,
# unless a measure says otherwise.

SIZE=64
BULK_SIZE=$((1 << 20))
SWEEP=(64 512 4096 32768 262144 "$BULK_SIZE")
FRAME_OVERHEAD=102 # Ethernet, IP, UDP, RTPS's header, INFO_TS, DATA and the encapsulation
FRAGMENT_FRAME=1498
PACED=$((milliseconds * 5 / 2))

# is_in_short_form PROGRAM:WIRE: Bora on DPDK, its floor, and just enough peers to try each program.
is_in_short_form() {
    case $measure in
    default_latency) [[ $1 != @(cyclone|fastdds):udp ]] ;;
    default_paced) [[ $1 == @(default:shm|cyclone:loopback) ]] ;;
    default* | cxx* | loans) true ;;
    sweep*) [[ $1 == bora:memif ]] ;;
    latency) [[ $1 == @(*:memif|floor:shm|cyclone:udp|fastdds:udp) ]] ;;
    throughput) [[ $1 == @(*:memif|cyclone:udp|fastdds:sharing) ]] ;;
    *) [[ $1 == *:memif ]] ;;
    esac
}

# entries PROGRAM:WIRE...: prints "PROGRAM WIRE PLACEMENT" for each that this test bed has. A program
# that sleeps is tried in every placement, unless $only names one.
entries() {
    local entry program wire placement placements=(two-cores one-core ${unpinned:+unpinned})
    [[ -z ${only:-} ]] || placements=("$only")
    [[ -z $short ]] || placements=("${placements[2]:-${placements[0]}}")
    for entry; do
        program=${entry%:*} wire=${entry#*:}
        has_wire "$wire" || continue
        [[ -z $short ]] || is_in_short_form "$entry" || continue
        case $program in
        bora | floor | iceoryx) echo "$program $wire spinning" ;;
        *)
            for placement in "${placements[@]}"; do
                [[ $remote && $placement == one-core ]] || echo "$program $wire $placement"
            done
            ;;
        esac
    done
}

# each FUNCTION PROGRAM:WIRE...: calls FUNCTION PROGRAM WIRE PLACEMENT.
each() {
    local lines line words
    mapfile -t lines < <(entries "${@:2}")
    for line in "${lines[@]}"; do
        read -ra words <<<"$line"
        contest "${words[@]:0:2}" "${variant:+$variant, }${words[2]}" "$1" "${words[@]}"
    done
}

size_for() {
    if [[ $1 == floor ]]; then echo $((size + FRAME_OVERHEAD)); else echo "$size"; fi
}

# ping_pong and stream take from their caller $size, $duration, the options for $both ends or for the
# $client, and the $variant that labels the result.
ping_pong() {
    local server=pong sized wake_ups
    sized="--size $(size_for "$1") ${both:-}"
    [[ $1 != bora || ${client:-} != *--load* ]] || server=sub
    run_pair "${duration:-$milliseconds}" "$@" "$server $sized" "ping $sized ${client:-}"
    # shellcheck disable=SC2034 # for record()
    [[ $measure != default_paced ]] ||
        wake_ups=$(tail -qn 1 "$work"/{client,server}.out | jq -s 'map(.wake_ups | numbers) | max')
    record client "$1" "$2" "${variant:+$variant, }$3" p50_us
}

stream() {
    local words key=${key:-samples_per_s}
    words="--size $(size_for "$1") ${both:-}"
    [[ $1 != cyclone || $measure == default_* ]] || words+=' --tuning batch'
    [[ $1 != floor ]] || key=${key/samples/frames}
    run_pair "$milliseconds" "$@" "sub $words" "pub $words"
    record server "$1" "$2" "${variant:+$variant, }$3" "$key"
}

PEERS=(cyclone:{udp,loopback} fastdds:{udp,shm})

measure_latency() {
    size=$SIZE each ping_pong {bora,floor}:memif {bora,floor}:shm {bora,floor}:af_xdp \
        {bora,floor}:nic {bora,floor}:udp "${PEERS[@]}" fastdds:sharing
}

measure_paced() {
    duration=$PACED client='--rate 500' measure_latency
}

measure_loaded() {
    size=$SIZE duration=$PACED client='--rate 1000 --load 1000 --joins 10' unpinned=yes \
        each ping_pong bora:{memif,nic} "${PEERS[@]}"
}

measure_throughput() {
    size=$SIZE each stream bora:{memif,shm,af_xdp,nic,udp} "${PEERS[@]}" fastdds:sharing
}

measure_frames() {
    local wire
    for wire in memif nic; do
        size=$SIZE both='--best-effort --unpacked' each stream bora:$wire
        size=$SIZE each stream floor:$wire
    done
}

measure_bulk() {
    local key=gbit_per_s
    size=$((FRAGMENT_FRAME - FRAME_OVERHEAD)) both="--sample $BULK_SIZE" each stream floor:{memif,nic}
    size=$BULK_SIZE each stream bora:{memif,shm,af_xdp,nic,udp,xdp} "${PEERS[@]}"
}

# The sweep is long, and only feeds the plots, so it has one round and one placement.
measure_sweep() {
    local size only=two-cores swept=(bora:{memif,shm,af_xdp,nic} {cyclone,fastdds}:udp fastdds:shm)
    ((round == 1)) || return 0
    [[ -z $short ]] || SWEEP=("$BULK_SIZE")
    for size in "${SWEEP[@]}"; do
        measure=sweep_latency variant=$size each ping_pong "${swept[@]}"
        measure=sweep_rate variant=$size key=gbit_per_s each stream "${swept[@]}"
    done
}

# Starts a reader five times beside a running writer, and records its start-up time and memory.
first_sample() {
    local command starts
    [[ $3 == unpinned ]] || return 0
    progress "$1"
    choose_command "$1" "$2" a "${cpus[0]},${cpus[1]}"
    start server a "${command[@]}" pub --rate 2000 --duration "$PATIENCE"
    for ((starts = 0; starts < (short ? 1 : 5); starts++)); do
        pause 0.2
        start client a "${command[@]}" first
        pause 0.2
        finish client
        cores='' record client "$@" ms
        cores='' measure=default_memory record client "$@" resident_kib
    done
    stop server
}

# Compares listener with listener and waitset with waitset, in each placement. The short form has
# waitsets back to back, and listeners at 500 Hz.
measure_waiting() {
    local size=$SIZE unpinned=yes variant both rivals=(default:{shm,udp} "${PEERS[@]}")
    for variant in listener waitset; do
        both=${variant/listener/} both=${both:+--waitset}
        [[ $variant == listener ]] || rivals+=(bare:{shm,udp})
        [[ $short && $variant == listener ]] || measure=default_latency each ping_pong "${rivals[@]}"
        [[ -z $short || $variant == listener ]] || continue
        measure=default_paced duration=$PACED client='--rate 500' each ping_pong "${rivals[@]}"
        measure=default_ahead duration=$PACED client='--rate 500' only=two-cores wake_ahead=10 each ping_pong default:shm
    done
}

measure_defaults() {
    local size=$SIZE only=unpinned rivals=(default:shm cyclone:loopback) variant both
    for variant in listener waitset; do
        [[ -z $short || $variant == listener ]] || continue
        both=${variant/listener/} both=${both:+--waitset}
        measure=default_throughput each stream "${rivals[@]}"
    done
    variant='' measure=default_start each first_sample "${rivals[@]}"
}
