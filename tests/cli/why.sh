#!/bin/bash
# bora why: each cause is set up, and must be the one that is named.
# shellcheck source=tests/cli/common.sh
source "${0%/*}/common.sh"

# pair_fails TOPIC CAUSES TEXT: just these causes, each with a fix, and this among their texts.
pair_fails() {
    must satisfies 1 "[.readers[].pairs[].causes[]] | (map(.cause) | join(\" \")) == \"$2\" and
        all(.fix != \"\") and any(.text | contains(\"$3\"))" why --json --wait 0.2 "$1"
}

# finding CAUSE TEXT: prints jq's condition for it.
finding() {
    echo "any(.findings[]; .cause == \"$1\" and .fix != \"\" and (.text | contains(\"$2\")))"
}

# finds TOPIC CAUSE TEXT [OPTION]...
finds() {
    must satisfies 1 "$(finding "$2" "$3")" why --json --wait 0.2 "$1" "${@:4}"
}

# finds_elsewhere NAME TOPIC TEXT: whether it heard that program, of which it must then say this.
# It listens in other domains for a fixed time, which a program that is held up can miss.
finds_elsewhere() {
    BORA_LOG=info must gives 1 why --json --wait 1 "$2"
    grep -q "\[${pids[$1]}\].* discovered$" "$work/$as.err" || return
    must jq -e "$(finding other_domain "$3")" "$work/$as.out"
}

has_ignored_somebody() {
    on a "$bora" top "${pids[$1]}" --json >"$work/top.out" 2>"$work/top.err" &&
        has_line top '"discovery.other_domain":[1-9]'
}

# Each row: topic, the writer's words, the reader's, the causes, and a text.
pairs=(
    'reliability|Level,best_effort|Level,reliable|reliability|offers BEST_EFFORT and the reader requests RELIABLE'
    'durability|Level|Level,durable|durability|offers VOLATILE and the reader requests TRANSIENT_LOCAL'
    'presentation|Level|Level,coherent|presentation|offers INSTANCE and the reader requests TOPIC, coherent'
    'deadline|Level,deadline=5000|Level,deadline=2000|deadline|offers 5000 ms and the reader requests 2000 ms'
    'budget|Level,budget=5|Level|latency_budget|offers 5 ms and the reader requests 0 ms'
    'ownership|Level,exclusive|Level|ownership|offers EXCLUSIVE and the reader requests SHARED'
    'liveliness|Level|Level,manual=900|liveliness|AUTOMATIC, lease infinite and the reader requests MANUAL_BY_TOPIC, lease 900 ms'
    'order|Level|Level,by_source|destination_order|BY_RECEPTION_TIMESTAMP and the reader requests BY_SOURCE_TIMESTAMP'
    'encoding|Level,xcdr=2|Level,xcdr=1|encoding|offers XCDR2 and the reader requests XCDR1'
    "partition|Level,partition=left|Level,partition=right|partition|is 'left' and the reader's is 'right'"
    "name|Level,only_name=a::Level|Level,only_name=b::Level|type_name|is a::Level and the reader's is b::Level"
    "member|Level|RealLevel|type|'value' differs: the writer has long value and the reader has float value"
    'unchecked|Level,only_name=robot::Level|Level,validate|type_unchecked|forces type validation'
    "key|KeyedLevel,only_name=L|Level,only_name=L|key|is keyed and the reader's is keyless"
    'everything|Level,best_effort,partition=p|RealLevel,reliable,durable|partition type reliability durability|DURABILITY'
)

test_pairs() {
    local writers=() readers=() row topic writer reader causes text
    for row in "${pairs[@]}"; do
        IFS='|' read -r topic writer reader _ <<<"$row"
        writers+=("writer,$topic,$writer") readers+=("reader,$topic,$reader")
    done
    cyclone writers "${writers[@]}" writer,grown,Wider writer,two,Level{,} writer,keys,KeyedLevel{,} \
        writer,half,Level,best_effort
    cyclone readers "${readers[@]}" reader,grown,Open reader,two,Level reader,keys,KeyedLevel \
        reader,half,Level reader,half,Level,reliable reader,Interop,KeyedLevel,only_name=KeyedSeq,reliable
    for row in "${pairs[@]}"; do
        IFS='|' read -r topic _ _ causes text <<<"$row"
        meanwhile pair_fails "$topic" "$causes" "$text"
    done
    meanwhile must satisfies 0 '.matched and .findings == [] and
        .readers[0].pairs[0].by_name_alone == null' why --json grown
    meanwhile must satisfies 0 '.readers[0].warnings[0] | .cause == "several_writers" and
        (.text | startswith("2 writers"))' why --json two
    meanwhile must satisfies 0 '(.writers | length) == 2 and .readers[0].warnings == []' \
        why --json keys
    meanwhile must says 1 '1 of 2 readers will get nothing' why half
    meanwhile must says 1 'Fix: Make the writer RELIABLE, or the reader BEST_EFFORT.' why reliability
    peer own bora pub --best-effort
    expect own
    meanwhile pair_fails Interop reliability BEST_EFFORT
    rejoin

    # Cyclone agrees.
    await_line readers '^matched (grown 1|two 2|keys 2|half 1)$' 4
    await_line readers '^incompatible Interop'
    must test "$(grep -Evc '^(ready|incompatible|matched (grown|two|keys|half) )' "$work/readers.out")" = 0
}

test_absent() {
    cyclone here writer,Robot/State,Level reader,robot/stat,Level writer,rt/chatter,Level \
        reader,chatter,Level reader,far,Level reader,rt/far,Level
    domain=2 cyclone near writer,far,Level
    domain=42 cyclone ros writer,rt/far,Level
    meanwhile finds robot/stat similar_topic "a writer on 'Robot/State'"
    meanwhile finds Robot/State similar_topic "a reader on 'robot/stat'"
    meanwhile finds chatter ros_prefix "a writer on 'rt/chatter'"
    meanwhile finds /chatter ros_prefix "a reader on 'chatter'"
    meanwhile await finds_elsewhere near far "a writer on 'far' in domain 2"
    ROS_DOMAIN_ID=42 meanwhile await finds_elsewhere ros /far "a writer on 'rt/far' in domain 42"
    domain=41 meanwhile await finds_elsewhere ros other 'nobody is in domain 41, but somebody is in domain 42'
    unheard=yes meanwhile finds far local_port 'sees no network' --port shm+udp:lo
    domain=100 meanwhile finds far silent_network 'nobody in domain 100 is heard through udp:eth0'
    # It answers nobody without its tag, so only its own announcements show it.
    CYCLONEDDS_URI='<Discovery><Tag>lab</Tag><SPDPInterval>100 ms</SPDPInterval></Discovery>' \
        domain=60 cyclone tagged writer,far,Level
    domain=60 launch_gated why --json --wait 0.2 far
    await has_ignored_somebody gated
    domain=60 open_gate
    finish gated 1
    must jq -e "$(finding domain_tag 'has a domain tag')" "$work/gated.out"
    rejoin
    on a ip link set eth0 multicast off
    domain=100 finds far no_multicast 'udp:eth0 carries no multicast'
    on b ip link set eth0 down
    await eval '! is_running a eth0'
    unheard=yes finds far link_down 'the link of udp:eth0 is down'
}

test_unreachable() {
    local name=silent address
    for address in 192.0.2.77 198.51.100.7; do
        CYCLONEDDS_URI="<General><ExternalNetworkAddress>$address</ExternalNetworkAddress></General>" \
            domain=${address##*.} cyclone "$name" writer,t,Level
        name=unrouted
    done
    domain=77 meanwhile finds t unreachable_locator 'from 192.0.2.2, but does not answer at 192.0.2.77:'
    domain=7 meanwhile finds t unreachable_locator 'there is no way to 198.51.100.7:'

    # Bora with its default port, and another stack on another host.
    cyclone reader reader,Interop,KeyedLevel,only_name=KeyedSeq
    port=shm+udp:lo peer writer bora pub
    expect writer
    export BORA_PORT=shm+udp:lo+udp:eth0
    pair_fails Interop unreachable "the writer is only at this host's loopback and the reader only at 192.0.2.2:"
    must test "$(grep -c ^matched "$work/reader.out")" = 0
    stop writer
    port=$BORA_PORT peer writer bora pub
    await_line reader '^matched Interop 1'
    must says 0 'Every reader is matched.' why Interop
    stop writer reader
    # On the same host they meet.
    host=a cyclone reader reader,Interop,KeyedLevel,only_name=KeyedSeq
    port=shm+udp:lo peer writer bora pub
    await_line reader '^matched Interop 1'
    must says 0 'Every reader is matched.' why Interop
    # Cyclone answers over loopback, and is found without waiting for its next multicast.
    CYCLONEDDS_URI='<Discovery><SPDPInterval>10 min</SPDPInterval><LeaseDuration>20 min</LeaseDuration></Discovery>' \
        host=a domain=1 cyclone quiet {writer,reader},t,Level
    sleep 0.5 # past its first announcements, which would let the check pass for another reason
    domain=1 must gives 0 why t
    rejoin
}

# drop_on_b MATCH...: of what b receives.
drop_on_b() {
    on b nft "flush ruleset; add table ip faults
        add chain ip faults input { type filter hook input priority 0; }; add rule ip faults input $* drop"
}

test_paths() {
    CYCLONEDDS_URI='<Discovery><SPDPInterval>100 ms</SPDPInterval></Discovery>' cyclone far writer,t,Level
    drop_on_b ip length '>' 560
    finds t narrow_path 'but packets of 576 bytes'
    drop_on_b ip length '>' 1000
    must satisfies 1 'all(.findings[]; .cause != "narrow_path")' why --json --wait 0.2 t
    drop_on_b ip saddr 192.0.2.1 ip protocol udp
    finds t unreachable_locator 'from 192.0.2.2, but does not answer at 192.0.2.2:'
}

run_case "$@"
