#!/bin/bash
# Bora against a Cyclone DDS or Fast DDS peer program, across a veth pair.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/case.sh"

SIZES=(64 2088 100000) # one frame; IP fragments from a peer; DATA_FRAG from everyone
RELIABILITY_POLICY=11

send_reliably() {
    peer sub "$to" sub
    peer pub "$from" pub --size "$1" --count "$2"
    await_match
    signal pub USR1
    expect_samples sub 0 $(($2 - 1)) "$1"
    stop pub sub
}

test_reliable() {
    start_capture
    both_ways send_reliably 64 300
    both_ways send_reliably 2088 300
    both_ways send_reliably 100000 20
    stop_capture
    expect_well_formed
}

send_through_loss() {
    peer sub "$to" sub
    peer pub "$from" pub --size 20000 --count 30
    await_match
    local hook=input
    [[ $from == bora ]] || hook=postrouting
    drop b $hook udp length '>' 1000 numgen inc mod 7 == 3
    signal pub USR1
    await has_dropped b $hook
    await_line pub '^written'
    on b nft flush ruleset
    expect_samples sub 0 29 20000
    stop pub sub
}

test_repair() {
    start_capture
    both_ways send_through_loss
    stop_capture
    expect_well_formed
}

send_best_effort() {
    peer sub "$to" sub --best-effort
    peer pub "$from" pub --best-effort --stream --size "$1"
    await_line sub '^sample' 20
    stop pub sub
    awk -v size="$1" '/^sample/ {
        if ((seen++ && $2 <= last) || $8 != size || $9 != "intact") exit 1
        last = $2
    }' "$work/sub.out" || fail "samples from $from were damaged or out of order"
}

test_best_effort() {
    start_capture
    for size in "${SIZES[@]}"; do
        both_ways send_best_effort "$size"
    done
    stop_capture
    expect_well_formed
}

test_first_write() {
    for _ in {1..5}; do
        peer sub "$vendor" sub
        peer pub bora pub --on-match
        expect_samples sub 0 0
        stop pub sub
    done
}

# Of Bora's unicast discovery traffic, only announcements are this long. So Bora learns of the
# reader, while the reader cannot learn of Bora's writer.
test_delayed_discovery() {
    peer sub "$vendor" sub
    # Every heartbeat and ACKNACK together is shorter than this, and an announcement longer.
    drop b input ip daddr 192.0.2.2 udp sport 7410 udp length '>' 240
    peer pub bora pub --on-match
    await grep -q 'matched' "$work/pub.err"
    await has_dropped b input
    sleep 0.5 # the delay under test
    ! has_line sub '^matched' || fail "the reader's discovery was not delayed"
    on b nft flush ruleset
    expect_samples sub 0 0
    stop pub sub
}

# write_alone ARGUMENT...: leaves a transient-local writer with a history and no reader.
write_alone() {
    peer pub "$from" pub --transient-local "$@"
    signal pub USR1
    await_line pub '^written'
}

join_late() {
    write_alone --depth 4 --count 10
    peer sub "$to" sub --transient-local
    expect_samples sub 6 9
    stop pub sub
}

join_late_volatile() {
    write_alone --count 10
    peer sub "$to" sub
    await_match
    signal pub USR1
    expect_samples sub 10 19
    stop pub sub
}

test_late_joiner() {
    both_ways join_late
    both_ways join_late_volatile
}

# The writer keeps the latest of each instance, and the reader tells the instances apart.
keep_instances() {
    write_alone --depth 2 --keys 3 --count 12
    peer sub "$to" sub --transient-local
    await_line sub '^sample' 6
    stop pub sub
    diff <(printf '%s\n' '6 0' '7 1' '8 2' '9 0' '10 1' '11 2') \
        <(awk '/^sample.*intact/ { print $2, $4 }' "$work/sub.out" | sort -n) ||
        fail "$to did not get the last two of each instance"
    diff <(printf '%s\n' '0 0' '1 1' '2 2') \
        <(awk '/^sample/ { print $4, $6 }' "$work/sub.out" | sort -u) ||
        fail "$to did not give each key an instance"
}

test_instances() {
    both_ways keep_instances
}

refuse_reliability() {
    peer sub "$to" sub
    peer pub "$from" pub --best-effort --stream
    await_line pub "^incompatible $RELIABILITY_POLICY"
    await_line sub "^incompatible $RELIABILITY_POLICY"
    stop pub sub
    ! grep -E '^(matched|sample)' "$work"/{pub,sub}.out || fail "they matched all the same"
    grep -qi 'reliab' "$work"/{pub,sub}.err || fail "Bora's log does not name the policy"
}

test_incompatible() {
    both_ways refuse_reliability
}

# leave LEAVER STAYER SIGNAL. The leases outlast the test, so only a message can end the match.
leave() {
    peer sub "$to" sub
    peer pub "$from" pub
    await_match
    signal "$1" "$3"
    await_line "$2" '^matched 0'
    if [[ $3 == INT ]]; then
        finish "$1"
    else
        stop "$1"
    fi
    stop "$2"
}

test_leaving() {
    start_capture
    for how in USR2 INT; do
        both_ways leave pub sub $how
        both_ways leave sub pub $how
    done
    stop_capture
    expect_well_formed
}

test_static_peers() {
    drop b input ip daddr 224.0.0.0/4
    drop b output ip daddr 224.0.0.0/4
    # Cyclone's unicast ports are random unless it is told otherwise.
    export CYCLONEDDS_URI='<General><AllowMulticast>false</AllowMulticast></General>
        <Discovery><ParticipantIndex>auto</ParticipantIndex></Discovery>'
    BORA_PEERS=192.0.2.2 both_ways send_reliably 64 100
}

# Whether b received the next samples through the group. The readers must get them either way.
multicasts_a_round() {
    write_round 64 one two three
    [[ $(on b nft list chain ip tally input) == *'counter packets '[1-9]* ]]
}

# Cyclone's readers listen to the group; Fast DDS's do not. Bora sends unicast until the group is
# seen to reach both, which takes a tenth of a second after the match, or longer if one is held up.
test_fan_out() {
    # It counts datagrams that start with an INFO_TS, as samples do and Bora's checks do not.
    on b nft 'add table ip tally; add chain ip tally input { type filter hook input priority 0; }
        add rule ip tally input ip saddr 192.0.2.1 ip daddr 239.255.0.1 udp dport 7401 @th,224,8 0x09 counter'
    start_capture
    peer pub bora pub --count 100
    peer three fastdds sub
    peer one cyclone sub
    peer two cyclone sub
    await_line pub '^matched 3'
    await multicasts_a_round
    stop pub one two three
    stop_capture
    expect_well_formed
    expect_sent 'ip.dst == 239.255.0.1 && udp.dstport == 7401 && rtps.sm.id == 0x15'
}

# Two readers that offered it one group would make Debian's Fast DDS abort.
test_second_reader() {
    peer pub fastdds pub --stream
    for name in one two; do
        peer $name bora sub
        await_line $name '^sample' 20
    done
    stop one two pub
}

# The history holds the first sample and the last, so it takes a GAP to describe.
join_across_gap() {
    write_alone --depth 1 --lone-first --count 10
    peer sub "$to" sub --transient-local
    await_line sub '^sample' 2
    stop pub sub
    [[ $(awk '/^sample/ { print $2 }' "$work/sub.out" | sort -n | xargs) == '0 9' ]] ||
        fail "$to did not get the samples on both sides of the gap"
}

test_decoding() {
    start_capture
    both_ways send_reliably 64 10
    both_ways send_reliably 100000 2
    both_ways join_across_gap
    stop_capture
    expect_well_formed

    local user_writer='rtps.sm.wrEntityId.entityKind == 0x02' id
    for id in 0x15 0x16 0x07 0x06 0x08; do # DATA, DATA_FRAG, HEARTBEAT, ACKNACK, GAP
        expect_sent "rtps.sm.id == $id && $user_writer"
    done
    local spdp='rtps.sm.wrEntityId == 0x000100c2 && rtps.param.id == 0x0032'
    expect_sent "$spdp"
    for id in 0x000003c2 0x000004c2; do # SEDP's publications and subscriptions
        expect_sent "rtps.sm.wrEntityId == $id && rtps.param.topicName == \"Interop\""
    done

    # The judge passes one of those announcements whole, and objects to it cut short.
    decode "$work/capture.pcapng" "$spdp" -T fields -e udp.payload >"$work/payloads"
    local payload
    read -r payload <"$work/payloads"
    [[ -z $(faults_in "$payload") ]] || fail "tshark objects to a whole announcement"
    [[ $(faults_in "${payload:0:180}") ]] || fail "tshark accepts a truncated announcement"
}

# faults_in HEX: of a datagram with that payload.
faults_in() {
    echo "0000 $(fold -w 2 <<<"$1" | paste -sd ' ')" |
        text2pcap -q -4 192.0.2.1,192.0.2.2 -u 7410,7400 - "$work/one.pcapng" &>/dev/null
    faults "$work/one.pcapng"
}

run_case "$@"
