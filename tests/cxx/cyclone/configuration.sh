#!/bin/bash
# C++ programs that are built in place of Cyclone DDS's follow its configuration. Hosts a and b are
# linked by their eth0.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/../../interop/case.sh"
node=$BORA_BUILD/tests/cxx/cyclone/node

interface() {
    echo "<General><Interfaces><NetworkInterface name='$1'/></Interfaces></General>"
}

# node NAME HOST ARGUMENT...
node() {
    start "$1" "$2" "$node" "${@:3}"
    await_line "$1" '^ready'
}

says() {
    grep -q -- "$2" "$work/$1.err" || fail "$1 did not say: $2"
}

# Readers that must hear nothing start before the one that must hear.
test_interfaces() {
    node local a sub 0 "$(interface lo)"
    CYCLONEDDS_URI=$(interface eth0) BORA_PORT=shm+udp:lo node overridden a sub
    CYCLONEDDS_URI=$(interface eth0) node pub a pub
    CYCLONEDDS_URI=$(interface eth0) node near a sub
    node far b sub
    await_line near '^sample' 20
    await_line far '^sample' 20
    stop pub near far local overridden
    if has_line local '^sample' || has_line overridden '^sample'; then
        fail "a program on loopback heard one on eth0"
    fi
}

test_file() {
    cat >"$work/robot.xml" <<END
<CycloneDDS><Domain id="7">
  <General><AllowMulticast>false</AllowMulticast><MaxMessageSize>1400B</MaxMessageSize></General>
  <Discovery><Peers><Peer address="192.0.2.1"/><Peer address="192.0.2.2"/></Peers></Discovery>
  <Tracing><Verbosity>config</Verbosity><OutputFile>$work/\${NODE}.trace</OutputFile></Tracing>
</Domain></CycloneDDS>
END
    export CYCLONEDDS_URI=file://$work/robot.xml
    start_capture
    NODE=pub node pub a pub
    NODE=sub node sub b sub
    await_line sub '^sample' 20
    stop pub sub
    stop_capture
    has_line sub 'domain 7' || fail "the default domain is not the file's"
    [[ $(grep -c 'no effect on Bora: General/MaxMessageSize$' "$work/pub.err") == 1 ]] ||
        fail "what was ignored is not listed once"
    grep -q 'joins domain 7' "$work/pub.trace" || fail "nothing was traced"
    expect_sent 'udp.dstport == 9160'
    [[ -z $(decode "$work/capture.pcapng" 'ip.dst == 239.0.0.0/8') ]] || fail "it used multicast"
}

test_refusals() {
    CYCLONEDDS_URI='<Security><Cryptographic><Library path="x"/></Cryptographic></Security>' \
        start secure a "$node" pub
    finish secure 1
    says secure 'Bora has no security'
    start mixed a "$node" pub 0 "$(interface eth0)" 1 "$(interface lo)"
    finish mixed 1
    says mixed 'domain 1 has other network settings'
    node same a pub 0 "$(interface eth0)" 1 "$(interface eth0)" 0 ''
    stop same
}

run_case "$@"
