#!/bin/bash
# What scripts/bench concludes from rounds that are made up.
set -euo pipefail
compare=${0%/*}/../../bench/compare

# rounds PROGRAM:WIRE[:SETTING] ROUND...: each is a figure, FIGURE/LOST, or x for a failure.
rounds() {
    local program wire setting round
    IFS=: read -r program wire setting <<<"$1"
    for round in "${@:2}"; do
        printf '{"measure":"%s","program":"%s","wire":"%s","setting":"%s",' "$measure" "$program" "$wire" "${setting/,/, }"
        case $round in
        x) echo '"failure":"client exited with status 139"}' ;;
        */*) echo "\"value\":${round%/*},\"lost\":${round#*/}}" ;;
        *) echo "\"value\":$round,\"p99_us\":$round}" ;;
        esac
    done
}

# judged VERDICT RATIO ROUNDS...: each is the words for `rounds`. Sets $results and $report.
judged() {
    local words
    # shellcheck disable=SC2086
    results=$(for words in "${@:3}"; do rounds $words; done | jq -s -f "$compare/summarise.jq")
    report=$(jq -r -f "$compare/report.jq" <<<"$results")
    jq -f "$compare/plots.jq" <<<"$results" >/dev/null
    shows "^\| $2 .*\| +$1 \|\$"
}

shows() {
    grep -Eq -- "$1" <<<"$report" || {
        printf 'FAILED: no line is like %s in\n%s\n' "$1" "$report" >&2
        exit 1
    }
}

measure=latency floor='Ping-pong on memif, over the floor' peer='Ping-pong: the best peer on one host'
judged met "$floor" 'bora:memif 1.4 1.4 9' 'floor:memif 1 1 1'
judged MISSED "$floor" 'bora:memif 2 2 2' 'floor:memif 1 5 5'
judged MISSED "$floor" 'bora:memif 1 2 2' 'floor:memif 1 1 1'
judged 'not judged' "$floor" 'bora:memif 2' 'floor:memif 5'
judged 'not judged' "$floor" 'bora:memif 2 2 2' 'floor:memif 5 x x'
judged 'not judged' "$floor" 'bora:memif 2 2 2' 'floor:memif x x x'
judged MISSED "$peer," 'bora:shm 1 1 1' 'cyclone:loopback 10 90 90' 'fastdds:shm 50 50 50'
judged 'not judged' "$peer," 'bora:shm 1 1 1' 'cyclone:loopback x x x' 'fastdds:shm 50 50 50'
shows '^\| cyclone .* failed in 3 of 3 '
[[ $(jq .bora_failed <<<"$results") == false ]]

judged FAILED "$floor" 'bora:memif 1 1 1 x' 'floor:memif 1 1 1 1'
shows '^## BORA FAILED'
shows 'bora on memif.*status 139'
[[ $(jq .bora_failed <<<"$results") == true ]]

measure=paced
judged MISSED '500 Hz p99 on memif,' 'bora:memif 3 3 3' 'floor:memif 1 9 9'
measure=fan_out
results=$({ rounds 'bora:memif:1 reading' 1 9 9 && rounds 'bora:memif:32 reading' 3 3 3; } | jq -s -f "$compare/summarise.jq")
[[ $(jq -r '.ratios[].verdict' <<<"$results") == MISSED ]]

measure=throughput rate='Samples a second on memif,'
judged MISSED "$rate" 'bora:memif 300 300 300' 'cyclone:udp 20 2 2'
judged met "$rate" 'bora:memif 400 400 400' 'cyclone:udp 10 2 2' 'fastdds:sharing 7/40 7/2 7'
shows '^\| fastdds \| sharing .* 7 \| .* lost 42 '
[[ $(jq .bora_failed <<<"$results") == false ]]
judged FAILED "$rate" 'bora:memif 300 300/1 300' 'cyclone:udp 10 2 2'
shows '^## BORA FAILED'

measure=loans
judged met 'Loans of 64 bytes:' 'bora:shm:64,spinning 1 1 1' 'iceoryx:shm:64,spinning 2 3 3' \
    'bora:shm:640,spinning 2 2 2' 'iceoryx:shm:640,spinning 1 9 9'
shows '^\| Loans of 640 bytes.* MISSED'

measure=default_latency like='Defaults: ping-pong, waitset on shm, one-core,' here=waitset,one-core
judged met "$like over the best peer" "default:shm:$here 5 5 5" "cyclone:loopback:$here 10 10 10" \
    "bare:shm:$here 2 2 2" 'cyclone:loopback:listener,one-core 1 1 1' 'cyclone:loopback:waitset,unpinned 1 1 1'
judged MISSED "$like over the best peer" "default:shm:$here 5 5 5" "cyclone:loopback:$here 10 10 10" "fastdds:shm:$here 9 9 9"
judged met "$like over the floor" "default:shm:$here 9 9 9" "cyclone:loopback:$here 10 10 10" "bare:shm:$here 8 8 8"
judged MISSED "$like over the floor" "default:shm:$here 9 9 9" "cyclone:loopback:$here 10 10 10" "bare:shm:$here 7 8 8"
judged MISSED 'Defaults: ping-pong p99, waitset on shm, at worst .unpinned.,' "default:shm:$here 5 5 5" \
    "cyclone:loopback:$here 9 9 9" 'default:shm:waitset,unpinned 3 3 3' 'cyclone:loopback:waitset,unpinned 2 2 2'

measure=nodes
judged met 'Many processes: time' 'default:shm 5 5 9' 'cyclone:loopback 10 20 20'
judged MISSED 'Many processes: time' 'default:shm 6 6 6' 'cyclone:loopback 10 20 20'
for measure in nodes_idle nodes_memory; do
    judged met 'Many processes:' 'default:shm 10 10 10' 'cyclone:loopback 10 20 20'
    judged MISSED 'Many processes:' 'default:shm 11 11 11' 'cyclone:loopback 10 20 20'
done

measure=guest
judged met "A guest's" 'bora:memif:owner 3 3 3' 'bora:memif:guest 3.5 3.5 9'
judged MISSED "A guest's" 'bora:memif:owner 3 3 3' 'bora:memif:guest 4 4 4'

measure=frames # which is best effort
judged met 'One sample a frame' 'bora:memif 8/9 8 8' 'floor:memif 10 10 10'
shows '^\| bora .* lost 9 '
