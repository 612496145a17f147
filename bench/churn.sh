#!/bin/bash
# churn.sh BUILD [SECONDS]: shows that memory stays flat while peers come and go (default 600 s).
# A Bora writer and a Bora reader run throughout, with fragmented reliable samples at up to 500 Hz.
# Bora, Cyclone DDS and Fast DDS peers join them in turn, and leave, withdraw or are killed.
# BUILD must have -Dtests=true. Fails if either gains over 128 KiB after the first quarter, beyond
# one segment.
export BORA_BUILD=${1:?usage: churn.sh BUILD [SECONDS]}
seconds=${2:-600}
TIME_LIMIT=$((seconds + 120))
# shellcheck source=tests/interop/case.sh
source "${0%/*}/../tests/interop/case.sh"

TOLERANCE_KIB=128
SEGMENT_KIB=2048 # what discovery takes once, when it first has to hold something back
traffic=(--size 3000 --depth 10 --lease 1)

resident_kib() {
    awk '$1 == "Anonymous:" { print $2 }' "/proc/${pids[$1]}/smaps_rollup"
}

# visit NUMBER: every combination of implementation, role and way of leaving comes round.
visit() {
    local vendors=(bora cyclone fastdds) ways=(INT KILL USR2)
    local name=${vendors[$1 % 3]} way=${ways[$1 / 3 % 3]}
    if (($1 % 2)); then
        host=b peer visitor "$name" sub "${traffic[@]}"
        await_line visitor '^sample'
    else
        host=b peer visitor "$name" pub --stream "${traffic[@]}"
        await_line visitor '^written' 10
    fi
    signal visitor "$way"
    case $way in
    INT) finish visitor ;;
    KILL) finish visitor 137 2>/dev/null ;;
    USR2) await_line visitor '^deleted' && stop visitor ;;
    esac
}

isolate "$@"
add_pair udp
peer writer bora pub --stream "${traffic[@]}"
peer reader bora sub "${traffic[@]}"

echo "seconds peers writer_kib reader_kib"
began=$SECONDS visits=0
declare -A settled
for quarter in 1 2 3 4; do
    while ((SECONDS - began < seconds * quarter / 4)); do
        visit $((visits++))
        rm -f /dev/shm/*fastrtps* # which a killed Fast DDS leaves
        sleep 0.1
    done
    echo "$((SECONDS - began)) $visits $(resident_kib writer) $(resident_kib reader)"
    for name in writer reader; do
        ((quarter > 1)) || settled[$name]=$(resident_kib $name)
    done
done
for name in writer reader; do
    growth=$(($(resident_kib $name) - settled[$name]))
    ((growth < SEGMENT_KIB - TOLERANCE_KIB)) || growth=$((growth - SEGMENT_KIB))
    ((growth <= TOLERANCE_KIB)) || fail "the $name grew"
done
! has_line reader corrupt || fail "a sample was damaged"
stop writer reader
