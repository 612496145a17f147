#!/bin/bash
# Bora writes to Cyclone DDS and Fast DDS over paths that are narrow, that change, or that fail.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/case.sh"
# shellcheck source=tests/interop/switch.sh
source "${0%/*}/switch.sh"

network=add_three_hosts
SIZE=30000

# carry BYTES [MATCH...]: the switch drops Bora's larger packets, and tells nobody. Rule "full" counts
# fragments of samples in packets of nearly that size.
carry() {
    mend
    rule too_large iifname to-a "${@:2}" ip length '>' "$1" drop
    rule full iifname to-a oifname to-b ip length '>' $(($1 - 40)) "${FRAGMENT[@]}" continue
}

start_stream() {
    peer sub "$vendor" sub "$@"
    peer pub bora pub --size $SIZE --stream "$@"
    await_line sub '^sample'
}

finish_stream() {
    stop pub sub
    ! grep -q corrupt "$work/sub.out" || fail "$vendor got a damaged sample"
}

# The path shrinks in mid-stream, so a reliable reader is left with part of a sample.
follow_the_path() {
    carry 1500
    start_stream "$@"
    for size in 1400 576 1500; do
        carry $size
        await has_frames full 100
        await_fresh_sample
    done
    finish_stream
}

test_black_hole() {
    follow_the_path
    awk '/^sample/ && $2 != next_one++ { exit 1 }' "$work/sub.out" || fail "$vendor lost a sample"
    # Cyclone's second participant then has no discovery readers, so the first is probed for it.
    export CYCLONEDDS_URI='<Internal><BuiltinEndpointSet>minimal</BuiltinEndpointSet></Internal>'
    follow_the_path --best-effort --second-participant
}

# first_samples SIZE COUNT OPTION...
first_samples() {
    peer sub "$vendor" sub "${@:3}"
    peer pub bora pub --size "$1" --count "$2" "${@:3}"
    await_match
    signal pub USR1
    expect_samples sub 0 $(($2 - 1)) "$1"
    stop pub sub
}

# Frames are small until a probe is answered, so a reader that is held up gets small ones at first.
fills_frames() {
    carry 1500
    write_round $SIZE sub
    has_frames full 40
}

test_first_samples() {
    start_capture
    peer sub "$vendor" sub
    peer pub bora pub --size $SIZE --count 2
    await_match
    await fills_frames
    stop pub sub
    stop_capture
    expect_well_formed
    expect_sent 'rtps.sm.id == 0x07 && rtps.sm.octetsToNextHeader > 1400'
    carry 1280
    first_samples $SIZE 2 --best-effort
    first_samples 20 1000
}

test_jumbo_on_one_side() {
    on a ip link set dev eth0 mtu 9000
    ip link set dev to-a mtu 9000
    carry 1500 oifname none
    start_stream
    await has_frames full 100
    finish_stream
}

# A router answers with ICMP, which the kernel would hold against the path long after it has grown.
test_router() {
    ip link set dev to-b nomaster
    ip address add 192.0.2.254/24 dev switch
    ip address add 198.51.100.254/24 dev to-b
    on b ip address flush dev eth0
    on b ip address add 198.51.100.2/24 dev eth0
    on a ip route add 198.51.100.0/24 via 192.0.2.254
    on b ip route add 192.0.2.0/24 via 198.51.100.254
    echo 1 >/proc/sys/net/ipv4/ip_forward
    ip link set dev to-b mtu 1400
    export BORA_PEERS=198.51.100.2 CYCLONEDDS_URI='<General><AllowMulticast>false</AllowMulticast></General>
        <Discovery><ParticipantIndex>auto</ParticipantIndex></Discovery>'
    start_stream
    await has_logged 'datagrams of up to 1372 bytes'
    await_fresh_sample
    ip link set dev to-b mtu 1500
    await has_logged 'datagrams of up to 1472 bytes'
    await_fresh_sample
    finish_stream
}

# The group's members are on different paths.
test_group() {
    export CYCLONEDDS_URI
    CYCLONEDDS_URI=$(cyclone_group 239.255.7.7)
    carry 1500
    host=c peer other "$vendor" sub --best-effort --group 239.255.7.7
    start_stream --best-effort --group 239.255.7.7
    await has_logged 'is reached by multicast' 2
    carry 1200 oifname to-b
    rule group ip daddr 239.255.7.7 ip length '>' 1100 ip length '<=' 1200 "${FRAGMENT[@]}" continue
    await has_frames group 100
    await_fresh_sample
    stop other
    finish_stream
}

# Fast DDS lists every address of its host: here two on the link, and one that both hosts have.
test_addresses() {
    local side address
    for side in a b; do
        on $side ip link add name bridge0 up type bridge
        on $side ip address add 198.51.100.1/24 dev bridge0
    done
    on b ip address add 192.0.2.22/24 dev eth0
    start_stream --best-effort
    for address in 192.0.2.2 192.0.2.22 192.0.2.2; do
        mend
        rule dead ip daddr $address drop
        await_fresh_sample
    done
    finish_stream
}

test_one_way() {
    local side number=0
    add_link a eth1 b eth1
    for side in a b; do
        on $side ip address add "198.51.100.$((++number))/24" dev eth1
    done
    export CYCLONEDDS_URI='<General><Interfaces><NetworkInterface name="eth0"/>
        <NetworkInterface name="eth1"/></Interfaces></General>
        <Discovery><SPDPInterval>500 ms</SPDPInterval></Discovery>'
    port=udp:eth0+udp:eth1
    start_stream --best-effort
    carry 1500
    await has_frames full 100 # it may have begun on the other link
    rule cut iifname to-a ip protocol udp drop
    await has_logged 'is now reached through udp:eth1'
    await_fresh_sample
    carry 1500
    await has_frames full 100
    finish_stream
}

run_case "$@"
