#!/bin/bash
# Bora on an interface that changes under it, on IPv6, and beside other stacks on one host.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/case.sh"
# shellcheck source=tests/interop/switch.sh
source "${0%/*}/switch.sh"

bora=$BORA_BUILD/api/tools/cli/bora
kind=${2:-udp}
network=add_network

# Bora is on a. Nothing has IPv6 unless a test gives it.
add_network() {
    add_switch "${1/via/xdp}"
    local host
    for host in here a b; do
        on "$host" sysctl -qw net.ipv6.conf.{all,default}.{disable_ipv6=1,accept_dad=0}
    done
}

# Both streams run throughout: "out" from Bora to the peer, and "in" back.
start_streams() {
    if [[ $kind == via ]]; then
        start owner a "$bora" serve --port "xdp:eth0,share=robot"
        port=via:robot
    fi
    peer out_pub bora pub --topic Out --depth 10 --stream "$@"
    # Only one process can have an interface by xdp:.
    port=${port/xdp:/udp:} peer in_sub bora sub --topic In
    other out_sub sub --topic Out
    other in_pub pub --topic In --depth 10 --stream "$@"
}

other() {
    host=${other_host:-b} port=${other_port:-udp:eth0} peer "$1" "$vendor" "${@:2}"
}

has_caught_up() {
    awk -v least="$2" '/^sample/ && $2 > least { found = 1 } END { exit !found }' "$work/$1_sub.out"
}

# Samples that are written from now on arrive, both ways.
expect_flow() {
    local way began=${EPOCHREALTIME/./}
    local -A before
    for way in out in; do
        before[$way]=$(written "${way}_pub")
    done
    for way in out in; do
        await has_caught_up $way "${before[$way]}"
    done
    echo "$1: flowing after $(((${EPOCHREALTIME/./} - began) / 1000)) ms"
}

stop_streams() {
    local way
    stop out_pub in_pub out_sub in_sub
    for way in out in; do
        awk '/^sample/ { if ((seen++ && $2 <= last) || $9 != "intact") exit 1; last = $2 }' \
            "$work/${way}_sub.out" || fail "a sample came twice, out of order or damaged"
    done
}

# expect_whole WHEN [INTERFACE]: data flows, and any XDP program is attached.
expect_whole() {
    expect_flow "$1"
    if [[ $kind != udp ]]; then
        await eval "on a ip link show dev ${2:-eth0} | grep -q xdp"
    fi
}

# await_listed REGEX [OPTION]...: bora ls, on a, comes to show it.
await_listed() {
    start ls a "$bora" ls --watch --json "${@:2}"
    await_line ls "$1"
    stop ls
}

has_warned() {
    grep -q "warning: .*$1" "$work/out_pub.err"
}

unplug() {
    on a ip link delete dev "${1:-eth0}"
}

# plug [NAME]
plug() {
    add_link here to-a a "${1:-eth0}"
    ip link set dev to-a master switch
}

test_following() {
    unplug
    start_streams --size 3000
    await has_warned "there is no interface 'eth0'; this host has lo"
    on a "$bora" why --port udp:eth0 --wait 0.1 Out >"$work/why.out" 2>&1 || true
    has_line why "no interface 'eth0'" || fail "bora why does not name the missing interface"

    plug late0
    on a ip link set dev late0 down name eth0
    raise a eth0
    await has_warned "has no IPv4.* address"
    add_address a 192.0.2.1
    expect_whole "first address"

    on a ip address delete 192.0.2.1/24 dev eth0
    on a ip address add 192.0.2.77/24 dev eth0
    expect_whole "another address"

    unplug
    plug
    on a ip address add 192.0.2.78/24 dev eth0
    expect_whole "plugged in again"

    on a ip link set dev eth0 mtu 1000
    on b ip link set dev eth0 mtu 1000
    expect_whole "smaller MTU"

    on a ip link set dev eth0 down name lan7
    on a ip link set dev lan7 up
    expect_whole "renamed" lan7

    # The peer's discovery traffic has followed too.
    await has_matches in_sub 1
    signal in_pub USR2
    await has_matches in_sub 0
    stop_streams
}

# The peer is on the subnet of the second address, and refuses what comes from the first.
test_second_address() {
    on a ip address flush dev eth0
    on a ip address add 198.51.100.1/24 dev eth0
    on b sysctl -qw net.ipv4.conf.all.rp_filter=1
    on a sysctl -qw net.ipv4.conf.{all,eth0}.rp_filter=0
    start_streams
    on a ip address add 192.0.2.1/24 dev eth0
    expect_whole "second address"
    on a ip address delete 198.51.100.1/24 dev eth0
    expect_whole "first address gone"
    stop_streams

    on a ip address flush dev eth0
    on a ip address add 203.0.113.1/24 dev eth0
    on a ip address add 192.0.2.1/24 dev eth0
    start_streams
    expect_whole "both from the start"
    stop_streams
}

test_auto() {
    port=udp:auto
    start_streams
    expect_flow "at first"
    unplug
    plug wifi0
    on a ip address add 192.0.2.50/24 dev wifi0
    expect_flow "on another interface"
    stop_streams
}

# Default settings on both sides, with either starting first.
meet_on_this_host() {
    local port='' other_host=a
    start_streams --size 3000
    expect_flow "$1, Bora first"
    stop out_pub in_sub
    peer out_pub bora pub --topic Out --depth 10 --stream
    peer in_sub bora sub --topic In
    : >"$work/out_sub.out"
    expect_flow "$1, $vendor first"
    await_listed '"role":"writer"' In
    stop out_pub in_pub out_sub in_sub
}

test_this_host() {
    meet_on_this_host "one interface"
    add_link a docker0 a inner0
    on a ip address add 198.51.100.1/24 dev docker0
    meet_on_this_host "several"
    unplug docker0
    unplug
    meet_on_this_host "only loopback"

    port='' peer sub bora sub
    plug
    add_address a 192.0.2.1
    host=a peer pub "$vendor" pub --stream
    await_line sub '^sample'
    stop pub sub
}

far_frames() {
    HOME=$work tshark -n -r "$work/capture.pcapng" -o udp.try_heuristic_first:TRUE -Y "$1" 2>/dev/null
}

# The switch asks every 100 ms who has joined what, and host b captures.
test_private() {
    on a sysctl -qw net.ipv6.conf.all.disable_ipv6=0
    start_capture
    ip address add 192.0.2.254/24 dev switch
    ip link set dev switch type bridge mcast_snooping 1 mcast_igmp_version 3 mcast_mld_version 2 \
        mcast_query_interval 10 mcast_startup_query_interval 10 mcast_query_response_interval 5
    bridge link set dev to-b mcast_router 2
    ip link set dev switch type bridge mcast_querier 1
    port=''
    other_port=udp:eth0 other far pub --stream
    peer sub bora sub
    peer pub bora pub --topic Own --stream
    peer own bora sub --topic Own
    await_line own '^sample' 100
    stop own
    stop_capture
    [[ $(far_frames 'igmp.type == 0x11') ]] || fail "nobody asked for reports"
    [[ -z $(far_frames 'ip.src == 192.0.2.1 || ip.src == 127.0.0.0/8 || (ipv6 && udp) ||
        icmpv6.mldr.mar.multicast_address == ::ffff:0:0/96 ||
        icmpv6.mldr.mar.multicast_address contains ef:ff') ]] || fail "something left the host"

    # A local program that joins the group on eth0 lets the far host's multicast into the kernel.
    host=a peer near "$vendor" sub
    host=a peer own "$vendor" sub --topic Own
    await_line near '^sample'
    await_line own '^sample'
    start_capture
    start tap a "$bora" capture "${pids[sub]}" --output "$work/tap.pcapng"
    await grep -q 'capturing from' "$work/tap.err"
    BORA_PEERS=192.0.2.1 host=b port=udp:eth0 peer knocker bora pub --stream
    await_line knocker '^written' 50
    stop tap
    stop_capture
    ! has_line sub '^(sample|matched [1-9])' || fail "another host got in"
    [[ -z $(HOME=$work tshark -n -r "$work/tap.pcapng" -Y 'ip.src == 192.0.2.2' 2>/dev/null) ]] ||
        fail "a datagram from another host was received"
    [[ -z $(far_frames 'ip.src == 192.0.2.1 && !icmp && udp.payload[6:2] == b0:7a') ]] || fail "a datagram of Bora's left the host"
    stop knocker near own far pub sub
}

test_ttl() {
    start_capture
    BORA_MULTICAST_TTL=7 peer pub bora pub --multicast --best-effort --stream
    other_port=udp:eth0 vendor=bora other sub sub --multicast --best-effort
    await_line sub '^sample' 30
    stop pub sub
    stop_capture
    expect_sent 'ip.dst == 239.0.0.0/8 && ip.ttl == 7'
    [[ -z $(far_frames 'ip.src == 192.0.2.1 && ((udp && ip.dst == 239.0.0.0/8 && ip.ttl != 7) ||
        (igmp && ip.ttl != 1))') ]] || fail "some multicast has the wrong TTL"
}

# Cyclone DDS multicasts, and Bora finds it without answering in kind.
test_no_multicast() {
    export BORA_MULTICAST=none BORA_PEERS=192.0.2.2 BORA_FIRST_PARTICIPANT_INDEX=5
    export CYCLONEDDS_URI='<Discovery><ParticipantIndex>auto</ParticipantIndex></Discovery>'
    start_capture
    peer one "$vendor" sub
    peer two "$vendor" sub
    peer pub bora pub --stream
    await_line one '^sample' 30
    await_line two '^sample' 30
    stop pub one two
    stop_capture
    expect_sent 'udp.srcport == 7420'
    [[ -z $(far_frames 'ip.src == 192.0.2.1 && ip.dst == 224.0.0.0/4') ]] || fail "Bora used multicast"
}

test_discovery_multicast() {
    start_capture
    BORA_MULTICAST=discovery peer pub bora pub --stream
    peer one "$vendor" sub
    peer two "$vendor" sub
    await_line one '^sample' 100
    await_line two '^sample' 100
    stop pub one two
    stop_capture
    expect_sent 'ip.dst == 239.255.0.1 && udp.dstport == 7400'
    [[ -z $(far_frames 'ip.src == 192.0.2.1 && ip.dst == 224.0.0.0/4 && udp.dstport == 7401') ]] ||
        fail "Bora multicast more than discovery"
}

# The readers that must hear nothing start first, so they have had longer than the one that must.
test_domain_tag() {
    peer untagged "$vendor" sub
    CYCLONEDDS_URI='<Discovery><Tag>right</Tag></Discovery>' peer right "$vendor" sub
    BORA_DOMAIN_TAG=left peer pub bora pub --stream
    CYCLONEDDS_URI='<Discovery><Tag>left</Tag></Discovery>' peer left "$vendor" sub
    await_line left '^sample' 30
    stop pub left right untagged
    if has_line untagged '^matched [1-9]' || has_line right '^matched [1-9]' || has_line pub '^matched [2-9]'; then
        fail "participants with different tags met"
    fi
}

# use_ip6 [PREFIX]: leaves the hosts with link-local addresses, and any on the prefix.
use_ip6() {
    local host number=0
    for host in a b; do
        on $host ip address flush dev eth0
        on $host sysctl -qw net.ipv6.conf.eth0.accept_dad=0 net.ipv6.conf.all.disable_ipv6={1,0}
        [[ -z ${1:-} ]] || on $host ip address add "$1$((++number))/64" dev eth0 nodad
        await eval "on $host ip -6 address show dev eth0 scope link -tentative | grep -q inet6"
    done
    export CYCLONEDDS_URI='<General><Transport>udp6</Transport></General>'
    export FASTRTPS_DEFAULT_PROFILES_FILE=$work/profiles.xml
    export FASTDDS_DEFAULT_PROFILES_FILE=$work/profiles.xml
    cat >"$work/profiles.xml" <<'END'
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor><transport_id>six</transport_id><type>UDPv6</type></transport_descriptor>
  </transport_descriptors>
  <participant profile_name="six" is_default_profile="true"><rtps>
    <userTransports><transport_id>six</transport_id></userTransports>
    <useBuiltinTransports>false</useBuiltinTransports>
  </rtps></participant>
</profiles>
END
}

# Whether the peer speaks during a capture, which must be sound either way.
captures_both_ways() {
    on a "$bora" capture "${pids[out_pub]}" --count 200 --output "$work/capture.pcapng" 2>/dev/null ||
        fail "bora capture failed"
    [[ -z $(HOME=$work tshark -n -r "$work/capture.pcapng" -o udp.check_checksum:TRUE \
        -Y 'udp.checksum.status != 1 || _ws.malformed' 2>/dev/null) ]] || fail "the capture is faulty"
    [[ $(far_frames 'rtps && ipv6.src == 2001:db8::1 && ipv6.dst == 2001:db8::2') &&
        $(far_frames 'rtps && ipv6.src == 2001:db8::2') ]]
}

test_ip6() {
    local prefix
    for prefix in '' fd00:b07a:: 2001:db8::; do
        use_ip6 $prefix
        start_streams --size 20000
        expect_flow "${prefix:-link-local}"
        [[ $prefix == 2001:* ]] || stop_streams
    done
    await_listed '\[2001:db8::2\]:[0-9]+' --port udp:eth0
    await captures_both_ways

    on a ip address add 2001:db8::77/64 dev eth0 nodad
    on a ip address delete 2001:db8::1/64 dev eth0
    expect_flow "another address"
    stop_streams
}

# With IPv4 on the interface too, and no multicast but IPv6's own.
test_ip6_peers() {
    use_ip6 2001:db8::
    on a ip address add 192.0.2.1/24 dev eth0
    nft 'add table bridge faults; add chain bridge faults forward { type filter hook forward priority 0; }'
    rule blocked ip6 daddr ff00::/8 meta l4proto udp drop
    export BORA_PEERS=2001:db8::2
    # Cyclone does not reply to an announcement that comes before it has a participant. So without
    # multicast, it too must be told where to announce itself.
    CYCLONEDDS_URI+='<Discovery><ParticipantIndex>auto</ParticipantIndex>
        <Peers><Peer Address="[2001:db8::1]"/></Peers></Discovery>'
    port=udp:eth0+udp:eth0,family=ipv6
    start_streams
    expect_flow "static peers"
    has_frames blocked || fail "no multicast was blocked"
    stop_streams
}

[[ $kind != via ]] || isolate() { isolate_as_root "$@"; }
run_case "$@"
