#!/bin/bash
# Bora against Cyclone DDS and Fast DDS, through a switch that loses frames, cuts links or blocks
# multicast. The faults lie between the hosts, so no sender learns of a drop from its socket.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/case.sh"
# shellcheck source=tests/interop/switch.sh
source "${0%/*}/switch.sh"

network=add_three_hosts
TOPIC_GROUP=239.255.7.7

# stream_through_loss SIZE COUNT
stream_through_loss() {
    peer sub "$to" sub
    peer pub "$from" pub --size "$1" --count "$2"
    await_match
    # One datagram in ten, each way. Counted in frames, hardly one of Fast DDS's 45-frame datagrams
    # would arrive anywhere.
    rule lost ip frag-off '&' 0x1fff == 0 numgen random mod 10 == 0 drop
    # Batching can put a whole round in a few datagrams, which may all be lucky.
    until write_round "$1" sub && has_frames lost 5; do :; done
    mend
    stop pub sub
}

test_loss() {
    both_ways stream_through_loss 100 1000
    both_ways stream_through_loss $((1 << 20)) 3
}

# expire_one_side FORGETFUL CUT...: the other end has a short lease, so only this one gives up.
expire_one_side() {
    local -A lease=([pub]=1 [sub]=1 [$1]=300)
    peer sub "$to" sub --lease "${lease[sub]}" --depth 1000
    peer pub "$from" pub --lease "${lease[pub]}" --depth 10 --stream
    await_line sub '^sample'
    await has_matches "$1" 1
    rule cut "${@:2}" drop
    await has_matches "$1" 0
    mend
    await_fresh_sample
    await has_matches "$1" 1
    stop pub sub
    awk '/^sample/ { if ((seen++ && $2 <= last) || $9 != "intact") exit 1; last = $2 }' \
        "$work/sub.out" || fail "$to got a sample twice, out of order or damaged"
}

expire_each_side() {
    local writer=a reader=b
    [[ $from == bora ]] || writer=b reader=a
    expire_one_side pub ether type ip
    expire_one_side sub ether type ip
    expire_one_side pub iifname "to-$reader"
    expire_one_side sub iifname "to-$writer"
}

test_expiry() {
    both_ways expire_each_side
}

test_link_flaps() {
    peer sub "$vendor" sub
    ip link set dev to-a down
    await eval '! is_running a eth0'
    peer pub bora pub --depth 1 --stream
    local round from_bora=(iifname to-a oifname to-b)
    for round in 1 2 3; do
        mend
        rule arp "${from_bora[@]}" arp saddr ip 192.0.2.1 arp daddr ip 192.0.2.1 continue
        rule igmp "${from_bora[@]}" ip protocol igmp continue
        # The usual period is over a second, so these are the quick ones that follow a link-up.
        rule announcements "${from_bora[@]}" udp dport 7400 limit rate over 1/second burst 1 packets continue
        ip link set dev to-a up
        await has_logged 'is up' $round
        await has_frames announcements 2
        if [[ $port == vdev:* ]]; then # elsewhere they are the kernel's business
            await has_frames arp
            await has_frames igmp
        fi
        await_fresh_sample
        ip link set dev to-a down
        await has_logged 'went down' $round
    done
    ip link set dev to-a up
    stop pub sub
}

# The switch forgets a member after 1.3 s, and sends it nothing then. It asks every second.
test_snooping() {
    ip link set dev switch type bridge mcast_snooping 1 mcast_igmp_version 3 \
        mcast_membership_interval 130 mcast_query_interval 100 mcast_startup_query_interval 100 \
        mcast_query_response_interval 10
    ip link set dev switch type bridge mcast_querier 1 # last, or it starts with the defaults
    bridge link set dev to-a mcast_flood off
    peer sub bora sub --best-effort --group $TOPIC_GROUP
    host=b port=udp:eth0 peer pub bora pub --best-effort --multicast --stream
    await_line sub '^sample'
    for version in 3 2; do
        ip link set dev switch type bridge mcast_igmp_version $version
        sleep 2.5 # Bora repeats a join for up to a second, and then the switch may forget it
        await_fresh_sample
    done
    stop sub
    await eval "! bridge mdb | grep -q 'to-a.*$TOPIC_GROUP'"
    stop pub
}

# Fast DDS lists every address of its host. Bora also looks for static peers that are not there.
test_dead_addresses() {
    on b bash -c 'echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore'
    on b ip address add 198.51.100.1/32 dev lo
    on b ip address add 192.0.2.99/32 dev lo
    rule unanswered arp daddr ip 192.0.2.77 continue
    export BORA_PEERS=192.0.2.77,192.0.2.78,192.0.2.79,192.0.2.80,192.0.2.99
    start_capture
    peer pub bora pub --count 100 --size 3000
    peer sub "$vendor" sub
    await_match
    await has_frames unanswered
    signal pub USR1
    expect_samples sub 0 99 3000
    stop pub sub
    stop_capture
    [[ $(HOME=$work tshark -n -r "$work/capture.pcapng" -Y 'ip.src == 192.0.2.2' -T fields \
        -e rtps.locator.ipv4 2>/dev/null) == *198.51.100.1,192.0.2.99,192.0.2.2* ]] ||
        fail "$vendor did not list the dead addresses first"
}

# two_readers WRITER_OPTION...: on hosts of their own, for a writer of large samples that is there first.
two_readers() {
    peer pub bora pub --size 100000 --count 2 "$@"
    peer one "$vendor" sub --group $TOPIC_GROUP
    host=c peer two "$vendor" sub --group $TOPIC_GROUP
    await_line pub '^matched 2'
}

# count_frames GROUP: in place of all other rules.
count_frames() {
    local full=(oifname to-b ip saddr 192.0.2.1 udp length '>' 1000 "${FRAGMENT[@]}")
    mend
    rule group "${full[@]}" ip daddr "$1" continue
    rule unicast "${full[@]}" ip daddr 192.0.2.2 continue
}

# goes_by multicast|unicast: whether the next samples travel that way. Each reader must get them.
# It is to be awaited, since a reader that is slow to answer probes gets small frames, by unicast.
goes_by() {
    local group unicast
    group=$(frames group) unicast=$(frames unicast)
    write_round 100000 one two
    # A round is 140 frames. A slow reader may be sent some again, by unicast.
    if [[ $1 == multicast ]]; then
        has_frames group $((group + 140))
    else
        ! has_frames group $((group + 1)) && has_frames unicast $((unicast + 140))
    fi
}

has_given_up_the_group() {
    (($(grep -c 'is reached by multicast' "$work/pub.err") ==
        $(grep -c 'no longer reached by multicast' "$work/pub.err")))
}

test_groups() {
    CYCLONEDDS_URI=$(cyclone_group $TOPIC_GROUP) two_readers
    count_frames $TOPIC_GROUP
    await has_logged 'is reached by multicast' 2
    await goes_by multicast
    ! has_logged 'discovery group' || fail "Bora warned of a group that it did not use"

    # Until the writer notices, repairs deliver what multicast does not.
    rule blocked ip daddr 224.0.0.0/4 udp dport != 7400 drop
    write_round 100000 one two
    await has_given_up_the_group
    await goes_by unicast

    count_frames $TOPIC_GROUP
    await has_logged 'is reached by multicast' 4
    await goes_by multicast
    stop pub one two
}

# Fast DDS gives no sign that a group reaches it, so a topic has to insist.
test_unverified_group() {
    count_frames $TOPIC_GROUP
    two_readers
    await goes_by unicast
    ! has_frames group || fail "Bora used a group that nobody answers for"
    stop pub one two
    two_readers --multicast
    await goes_by multicast
    stop pub one two
}

# Best effort has no repairs to hide behind.
test_only_discovery_multicast() {
    rule blocked ip daddr 224.0.0.0/4 udp dport != 7400 drop
    peer one "$vendor" sub --best-effort --group $TOPIC_GROUP
    host=c peer two "$vendor" sub --best-effort --group $TOPIC_GROUP
    peer pub bora pub --best-effort --stream
    await has_frames blocked 3
    await_more one '^sample' 50
    await_more two '^sample' 50
    stop pub one two
    ! has_logged 'is reached by multicast' || fail "Bora believed in a group that is blocked"
}

test_discovery_group() {
    two_readers
    count_frames 239.255.0.1
    await has_logged 'is reached by multicast' 2
    await goes_by multicast
    await has_logged "topic 'Interop': bulk data is going to the discovery group"
    stop pub one two
}

# through_second_participant OPTION...
through_second_participant() {
    peer sub "$to" sub --second-participant "$@"
    peer pub "$from" pub --second-participant --count 20 "$@"
    await_match
    signal pub USR1
    expect_samples sub 0 19
    stop pub
    await_line sub '^matched 0'
    stop sub
}

# In Cyclone's "minimal" and "writers" sets, a process's later participants lack some discovery
# endpoints and rely on the first one's.
test_two_participants() {
    for set in full writers minimal; do
        export CYCLONEDDS_URI="<Internal><BuiltinEndpointSet>$set</BuiltinEndpointSet></Internal>"
        both_ways through_second_participant
        from=bora to=cyclone through_second_participant --best-effort
    done
}

run_case "$@"
