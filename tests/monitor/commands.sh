#!/bin/bash
# commands.sh CASE [PORT]: bora top and bora capture, on processes that talk to each other.
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../interop/lib.sh"
# shellcheck source=tests/interop/capture.sh
source "${0%/*}/../interop/capture.sh"

bora=${BORA_BUILD:?}/api/tools/cli/bora
node=$BORA_BUILD/tests/host/node
place=here # of the process "one"

# shows NAME CONDITION: whether bora top's JSON of that process satisfies it.
shows() {
    on $place "$bora" top "${pids[$1]}" --json 2>"$work/top.err" | tee "$work/top.out" |
        jq -e "$2" >/dev/null
}

# await_growth COUNTER: of "one", as a jq path.
await_growth() {
    await shows one true
    await shows one "$1 > $(jq "$1 // 0" "$work/top.out") + 20"
}

await_flow() {
    await_growth '.readers[0].counters["reader.delivered"]'
}

# fails MESSAGE ARGUMENT...: bora must fail with that message.
fails() {
    ! "$bora" "${@:2}" >"$work/failure.out" 2>"$work/failure.err" || fail "bora ${*:2} succeeded"
    grep -Eq -- "$1" "$work/failure.err" || fail "bora ${*:2} did not say: $1"
}

# fields FILE FIELD...: a line for each packet.
fields() {
    local fields=("${@:2}")
    HOME=$work tshark -n -r "$1" -o ip.check_checksum:TRUE -o udp.try_heuristic_first:TRUE \
        -T fields "${fields[@]/#/-e}" 2>"$work/tshark.err" || fail "tshark cannot read $1"
}

start_capturing() {
    start "$1" $place "$bora" capture "${pids[one]}" -o "$work/$1.pcapng" "${@:2}"
    await grep -q 'capturing from' "$work/$1.err"
}

# A rate is 0 while a process is held up.
shows_four_rates() {
    "$bora" top -i 0.1 >"$work/text.out" &&
        has_line text '^  0 +1 +[1-9][0-9.]* +[0-9]+ +[0-9]+  Nodes$' 4
}

test_top() {
    fails 'no Bora process' top
    local name=$'a"b\\\e[2J\n\xff'
    ln -s "$node" "$work/$name"
    start one here env BORA_WORKERS=2 "$work/$name" reliable 64
    start two here "$node" reliable 64
    await_flow
    await shows one '(.workers | length) == 2 and (.ports | length) == 4 and
        .counters["engine.peers"] == 1 and .writers[0].topic == "Nodes" and
        .writers[0].counters["writer.matched"] == 1 and
        .process == "a\"b\\\u001b[2J\n\\xff" and (.workers[0].counters |
        .["worker.working_ns"] > 0 and .["worker.asleep_ns"] > 0 and .["worker.busy_polls"] > 20)'

    # A stray datagram is charged to its reason.
    echo stray >/dev/udp/127.0.0.1/7411
    echo stray >/dev/udp/127.0.0.1/7413
    await shows one '.workers[0].counters["rtps.not_rtps"] == 1'
    await shows_four_rates
    has_line text '^ +1 +0/s  rtps.not_rtps \(dropped: ' || fail "the drop is not listed"
    has_line text '^a"b.\\x1b\[2J\\x0a\\xff  pid ' || fail "the name is not kept as text"

    # Each sample parses, belongs to the family declared last, and is the only one of its series.
    "$bora" top --prometheus >"$work/metrics.out"
    local label='[a-z_]+="([^"\\]|\\["\\n])*"'
    ! grep -Ev "^(# (HELP|TYPE) .*|bora_[a-z_]+\{$label(,$label)*\} [0-9.]+)$" "$work/metrics.out" ||
        fail "those lines are not Prometheus's"
    awk '$2 == "TYPE" { family = $3; bad += seen[family]++ } /^#/ { next }
         { bad += index($0, family "{") != 1; sub(/ [^ ]*$/, ""); bad += seen[$0]++ }
         END { exit bad > 0 }' "$work/metrics.out" || fail "a family is split, or a series repeated"
    has_line metrics '^bora_reader_delivered_total\{.*topic="Nodes".*\} [1-9]' 2
    has_line metrics '^bora_worker_working_seconds_total\{.*\} [0-9]+\.[0-9]+$' 3
    has_line metrics '^# TYPE bora_ring_used_bytes gauge$'

    [[ $("$bora" top node --json -n 3 -i 0.01 | jq -c .pid | uniq -c) =~ ^\ +3\ ${pids[two]}$ ]]
    "$bora" top node --json --domain 1 --port udp:lo | jq -e '.writers == []' >/dev/null
    fails 'uses the port' top --port udp:eth0
    fails "'nobody' is no Bora process" top nobody
    fails 'name one of these' capture -o "$work/none"
    fails 'does not use the port' capture node --port udp:eth0 -o "$work/none"
    [[ ! -e $work/none ]] || fail "a capture that was refused made its file"

    # On a terminal it redraws, within the window.
    script -qec "stty rows 12; $bora top -n 2 -i 0.01" /dev/null >"$work/screen.out" </dev/null
    has_line screen $'\e\\[H' 2
    has_line screen 'more lines' 2

    # A process that is stopped holds up no other.
    signal two STOP
    fails "process ${pids[two]}: it does not answer" top --json
    jq -es 'map(has("error")) | sort == [false, true]' "$work/failure.out" >/dev/null
    signal two CONT
    stop one two
}

# All but shared memory, which comes and goes with large samples.
descriptors() {
    find "/proc/${pids[one]}/fd" -ignore_readdir_race -mindepth 1 ! -lname '/memfd:*' | wc -l
}

has_fewer_descriptors() {
    (($(descriptors) < $1))
}

can_capture() {
    "$bora" capture "${pids[one]}" -n 5 >/dev/null 2>"$work/again.err"
}

# The nodes end at once if a sample is lost.
test_stalls() {
    start one here "$node" reliable 30000
    start two here "$node" reliable 30000
    await_flow
    start_capturing stalled --buffer 1
    local held dropped='[.workers[].counters["capture.full"]] | add'
    held=$(descriptors)
    signal stalled STOP
    await shows one "$dropped > 10"
    await_flow
    echo kept >"$work/kept"
    fails 'another capture is running' capture "${pids[one]}" -o "$work/kept"
    [[ $(<"$work/kept") == kept ]] || fail "a refused capture overwrote its file"
    signal stalled CONT
    await_flow
    stop stalled
    shows one true
    grep -q " $(jq "$dropped" "$work/top.out") missed" "$work/stalled.err" ||
        fail "the two ends disagree on what was missed"
    [[ $(stat -c %a "$work/stalled.pcapng") == 600 ]] || fail "others can read the capture"

    start_capturing killed
    signal killed KILL
    finish killed 137 2>/dev/null
    await can_capture
    fails 'No space left' capture "${pids[one]}" -o /dev/full
    await can_capture
    await_flow
    await has_fewer_descriptors "$held"
    stop one two
}

# A capture agrees, byte for byte, with the kernel's at the other end of the wire.
test_wire() {
    add_pair
    place=a
    start_capture
    start one a env BORA_PORT=udp:eth0 "$node" reliable 3000 10
    start two b env BORA_PORT=udp:eth0 "$node" reliable 64 10
    await_flow
    start_capturing own
    await_growth '.ports[0].counters["port.rx_datagrams"]'
    await_growth '.ports[0].counters["port.tx_datagrams"]'
    stop one
    finish own
    grep -q ' 0 missed' "$work/own.err"
    stop_capture
    stop two
    local columns=(ip.src udp.srcport ip.dst udp.dstport udp.payload)
    fields "$work/capture.pcapng" icmp.type "${columns[@]}" | sed -n 's/^\t//p' >"$work/wire"
    fields "$work/own.pcapng" frame.packet_flags_direction "${columns[@]}" >"$work/own"
    sed -n 's/^0x0*1\t//p' "$work/own" >"$work/received"
    sed -n 's/^0x0*2\t//p' "$work/own" | sort >"$work/sent"
    (($(wc -l <"$work/received") > 20 && $(wc -l <"$work/sent") > 20)) || fail "too little came"
    ! grep -qvxFf "$work/wire" "$work/received" || fail "it received what the wire never had"
    grep $'^192\.0\.2\.1\t[0-9]' "$work/wire" | tail -n "$(wc -l <"$work/sent")" | sort |
        cmp -s - "$work/sent" || fail "it is not all that was sent, up to the goodbye"
}

# captures_data_both_ways PORT: whether both nodes wrote during a capture, which must be sound.
captures_data_both_ways() {
    on $place "$bora" capture "${pids[one]}" --port "$1" --domain 0 -n 200 >"$work/own.pcapng" \
        2>"$work/own.err" || fail "bora capture failed"
    fields "$work/own.pcapng" frame.interface_name frame.packet_flags_direction frame.time_epoch \
        ip.checksum.status rtps.sm.id _ws.malformed >"$work/decoded.out"
    awk -F '\t' -v name="$1" -v now="$EPOCHSECONDS" '
        $1 == name && $3 > now - 600 && $3 < now + 1 && $4 == 1 && $5 && !$6 { good++ }
        END { exit good != 200 || NR != 200 }' "$work/decoded.out" ||
        fail "tshark does not see 200 RTPS datagrams"
    (($(awk -F '\t' '$5 ~ /0x15/ { print $2 }' "$work/decoded.out" | sort -u | wc -l) == 2))
}

test_port() {
    local one='' two='' far=here name=$1
    case $1 in
    default) name=shm ;;
    memif)
        name=memif:$work/link
        one=$name,role=server,ip=192.0.2.1/24 two=$name,role=client,ip=192.0.2.2/24
        ;;
    via)
        # An owner goes on even if nobody reads what it prints.
        exec 3> >(:)
        wait $!
        start owner here bash -c 'exec "$@" >&3' - \
            "$bora" serve --port "memif:$work/link,role=server,ip=192.0.2.1/24,share=it"
        await shows owner true
        name=via:it one=via:it two=memif:$work/link,role=client,ip=192.0.2.2/24
        ;;
    *xdp)
        add_pair "$1"
        name=${port%%,*} one=$port two=udp:eth0 place=a far=b
        ;;
    esac
    start one $place env BORA_PORT="$one" "$node" reliable 64
    start two $far env BORA_PORT="$two" "$node" reliable 64
    await_flow
    await shows one ".ports[] | select(.port == \"$name\").counters | .[\"port.link_up\"] == 1 and
        .[\"port.rx_datagrams\"] + .[\"port.shm_rx_datagrams\"] > 0 and
        .[\"port.tx_datagrams\"] + .[\"port.shm_tx_datagrams\"] > 0"
    [[ $1 != via ]] || await shows owner '.ports[0].counters["port.rx_datagrams"] > 20'
    await captures_data_both_ways "$name"
    stop one two
}

if [[ ${2:-} == *xdp ]]; then
    isolate_as_root "$@"
else
    isolate "$@"
fi
"test_$1" "${@:2}"
