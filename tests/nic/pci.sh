#!/bin/bash
# pci.sh KERNEL_DIRECTORY MIRROR CALLER BORA [CASE]...: Bora on real PCI drivers, all in one boot.
: "${PATIENCE:=150}" "${TIME_LIMIT:=580}"
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../interop/lib.sh"
# shellcheck source=tests/interop/capture.sh
source "${0%/*}/../interop/capture.sh"
# shellcheck source=tests/nic/guest.sh
source "${0%/*}/guest.sh"

kernel=$1 mirror=$(realpath "$2") caller=$(realpath "$3") bora=$(realpath "$4")
[[ -e $kernel/vmlinuz ]] || skip "there is no kernel for the guest: on amd64, run scripts/guest-kernel"
[[ -w /dev/net/tun ]] || skip "this user cannot make tap interfaces"

e1000e=pci:00:02.0,ip=192.0.2.1/24
queues=pci:0000:81:00.0,ip=198.51.100.1/24,mtu=9000
nobody='/usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups'

# Three NICs share a hub with host b. The one with many queues has a link to this host to itself.
add_network() {
    local tap
    ip link add name hub up type bridge mcast_snooping 0 ageing_time 0
    for tap in tap-{e1000e,plain,kernel}; do
        ip tuntap add "$tap" mode tap
        ip link set "$tap" up master hub
    done
    add_host b
    add_link here to-b b eth0
    ip link set to-b master hub
    add_address b 192.0.2.2
    ip tuntap add tap-queues mode tap multi_queue
    ip link set tap-queues up mtu 9000
    ip address add 198.51.100.2/24 dev tap-queues
}

# start_mirror NAME SETTING... [COMMAND...]
start_mirror() {
    guest_start "$1" exec env "${@:2}"
    await_said "$1" ready
}

# grant ADDRESS: gives a NIC to the ordinary user.
grant() {
    guest_run "grant-${1/:/}" 'chmod 666 /dev/vfio/vfio && chown 1000' \
        "/dev/vfio/\$(basename \$(readlink /sys/bus/pci/devices/0000:$1/iommu_group))"
}

# as_user COMMAND...: prints the command that runs it as that user, with a service's limits.
as_user() {
    echo "sh -c 'ulimit -l unlimited; ulimit -r 80; exec $nobody $*'"
}

# call HOST INTERFACE: has Cyclone's samples come back.
call() {
    start caller "$1" env CYCLONEDDS_URI="$(cyclone_on "$2")" "$caller"
    finish caller
}

# cyclone_on INTERFACE [ATTRIBUTE] [SETTINGS]
cyclone_on() {
    echo "<General><Interfaces><NetworkInterface name=\"$1\" ${2:-}/></Interfaces>${3:-}</General>"
}

# report NAME: no frame may have been damaged, or too long for its buffer.
report() {
    guest_signal "$1" USR1
    await_said "$1" 'end of report'
    expect_unsaid "$1" 'port.rx_(oversize|.*checksum|.*malformed)'
}

stop_mirror() {
    guest_signal "$1" TERM
    await_said "$1" 'exit 0$'
}

# flap NAME NIC
flap() {
    ask_qemu set_link "$2" off
    await_said "$1" 'bora: the link of pci.* went down'
    ask_qemu set_link "$2" on
    await_said "$1" 'bora: the link of pci.* is up' 2
}

# expect_none FILTER
expect_none() {
    [[ -z $(decode "$work/capture.pcapng" "$1") ]] || fail "Bora sent frames that pass: $1"
}

# refused NAME COMMAND REGEX...
refused() {
    local reason
    guest_start "$1" "$2"
    await_said "$1" 'exit 1$'
    for reason in "${@:3}"; do
        expect_said "$1" "mirror: .*$reason"
    done
}

# What the bora command makes of a real driver, as root, and of a real sysfs.
expect_watched() {
    await_said watch 'exit 0$'
    sed -En 's|^watch: ([[:alnum:]+/=]+)$|\1|p' "$work/shell.out" | base64 -d >"$work/own.pcapng"
    [[ $(decode "$work/own.pcapng" 'rtps && frame.interface_name == "pci:0000:00:02.0"') ]] ||
        fail "the engine's own capture has no RTPS"
    guest_run top "bora top mirror --prometheus | grep ^bora_port_rx_datagrams; bora doctor --port $e1000e"
    expect_said top 'bora_port_rx_datagrams_total.*port="pci:0000:00:02.0".* [1-9]'
    expect_said top 'ok +(iommu|driver|hugepages|memlock) ' 4
}

test_refusals() {
    refused absent 'BORA_PORT=pci:00:09.0,ip=192.0.2.1/24 mirror' \
        'no such device.*0000:00:02.0 \(vfio-pci\).*0000:00:04.0 \(eth0\)'
    refused kernel "ulimit -l 64; BORA_WORKERS=16 BORA_PORT=pci:00:04.0,ip=192.0.2.1/24,mtu=9000 $nobody mirror" \
        'vfio-pci in place of virtio-pci.*removes eth0' 'MB of hugepages.*384 are free' 'ulimit -l'
    refused user "BORA_PORT=$queues $nobody mirror" 'access to /dev/vfio/[0-9]'
    refused queues "BORA_WORKERS=5 BORA_PORT=${queues%,*} mirror" 'the device has 4'
}

# As an ordinary user, and after the device has been closed once.
test_e1000e() {
    grant 00:02.0
    start_capture
    start_mirror e1000e BORA_PORT=$e1000e BORA_LOCK_MEMORY=yes "$(as_user mirror --reopen)"
    await_said e1000e 'bora: .*net_e1000_em with 1 queue, MTU 1500, a multicast list.*TX checksums'
    await_said e1000e 'bora: the link of .* is up'
    flap e1000e e1000e
    guest_start watch bora capture mirror -n 100 -s 600 -o /tmp/own.pcapng '&& base64 /tmp/own.pcapng'
    await_said watch 'bora capture: capturing'
    call b eth0
    expect_watched
    report e1000e
    expect_said e1000e 'port.rx_reassembled'
    expect_said e1000e 'own policy 0'
    refused second "BORA_PORT=$e1000e mirror" 'another process has it'
    stop_mirror e1000e
    stop_capture
    expect_well_formed
    expect_sent 'ip.dsfield.dscp == 46 && rtps.sm.id == 0x16 && udp.checksum.status == "Good"'
    expect_sent 'ip.dsfield.dscp == 0 && rtps.sm.id == 0x16'
    expect_none 'udp.checksum.status != "Good"'
}

# Four sleeping workers and jumbo frames, beside shared memory.
test_queues() {
    start_mirror four BORA_PORT=shm+$queues BORA_WORKERS=4 'BORA_TOPIC_WORKERS=*/1:1,*/2:2,*/3:3' mirror
    await_said four 'bora: .*net_virtio with 4 queues, MTU 9000, multicast by address, RSS, RX checksums, TX checksums, RX interrupts, link events'
    guest_run groups "ls -l /proc/\$(cat /tmp/four.pid)/fd"
    expect_said groups '.*/dev/vfio/[0-9]'
    expect_unsaid groups '.*/dev/vfio/[0-9]' 2
    call here tap-queues
    flap four queues
    call here tap-queues
    report four
    expect_said four 'worker . received [1-9]' 2
    expect_said four 'worker . is woken' 2
    expect_said four 'worker.handed_over'
    expect_said four 'port.rx_reassembled'
    stop_mirror four
}

# The program runs on node 0, so that nothing lands on the NIC's node by chance.
test_numa() {
    ip link set tap-queues mtu 1500
    start_mirror near BORA_PORT=${queues%,*} BORA_WORKER_CPUS=auto,auto 'BORA_TOPIC_WORKERS=*/1:1' \
        taskset 1 taskset 7f mirror
    call here tap-queues
    report near
    expect_said near 'worker 0 cpus 5$'
    expect_said near 'worker 1 cpus 6$'
    expect_said near 'own policy 0, own stack on node 0'
    expect_said near 'node 1 has' 10
    guest_run pages "cat /proc/\$(cat /tmp/near.pid)/numa_maps | grep huge"
    expect_said pages '.* N1=1 kernelpagesize_kB=2048' 9

    # Another engine is left the best of what remains, though it was not started on isolated CPUs.
    start_mirror other BORA_PORT=udp:lo BORA_WORKER_CPUS=auto mirror
    stop_mirror near
    report other
    expect_said other 'worker 0 cpus 3$'
    stop_mirror other
    ip link set tap-queues mtu 9000
}

# The far end is the guest's own kernel, since the host's need not know VLANs. The program starts
# DPDK itself.
test_vlan() {
    guest_run tagged 'ip link set eth0 up && vconfig add eth0 5 && ip link set eth0.5 up &&' \
        'ip address add 192.0.2.5/24 dev eth0.5'
    start_capture
    start_mirror vlan BORA_PORT=pci:00:03.0,ip=192.0.2.1/24,vlan=5 \
        mirror --in-memory -a 00:03.0 -l 0
    await_said vlan 'bora: .*net_virtio with 1 queue'
    expect_unsaid vlan 'bora: .*RX interrupts'
    on b bash -c 'echo untagged >/dev/udp/239.255.0.1/7400'
    guest_run tagged-caller "CYCLONEDDS_URI='$(cyclone_on eth0.5)' caller"
    report vlan
    expect_said vlan 'port.rx_vlan'
    stop_mirror vlan
    stop_capture
    expect_well_formed
    expect_sent 'vlan.priority == 5 && ip.dsfield.dscp == 46'
    expect_none '!(vlan.id == 5) || vlan.priority != {ip.dsfield.dscp / 8} || udp.checksum.status != "Good"'
}

# The kernel spreads flows over a tap's queues, so only rules bring each to its home. Cyclone is kept
# from making IP fragments, which no rule can sort.
test_rules() {
    local whole='<MaxMessageSize>1400B</MaxMessageSize><MaxRexmitMessageSize>1400B</MaxRexmitMessageSize><FragmentSize>1200B</FragmentSize>'
    start_mirror rules BORA_PORT=vdev:net_tap0,iface=dtap,ip=203.0.113.1/24 BORA_WORKERS=4 \
        'BORA_TOPIC_WORKERS=*/1:1,*/2:2,*/3:3' mirror
    await_said rules 'bora: .*net_tap with 4 queues.*flow rules'
    guest_run address ip address add 203.0.113.2/24 dev dtap
    guest_run unicast "CYCLONEDDS_URI='$(cyclone_on dtap '' "$whole")' caller"
    guest_run multicast "CYCLONEDDS_URI='$(cyclone_on dtap 'prefer_multicast="true"' "$whole")' caller"
    report rules
    expect_said rules 'worker . received [0-9]{3}' 4
    expect_unsaid rules 'worker.handed_over'
    stop_mirror rules
}

# serve NAME
serve() {
    guest_start "$1" exec env BORA_WORKER_CPUS=3 BORA_LOCK_MEMORY=yes \
        "$(as_user bora serve --port pci:00:03.0,ip=192.0.2.1/24,share=robot)"
    await_said "$1" 'serving via:robot'
}

# The layout of docs/deployment.md. The owner is killed, and so leaves its NIC running.
test_robot() {
    grant 00:03.0
    serve owner
    start_mirror hardware BORA_PORT=shm+via:robot,wait=30 BORA_LOCK_MEMORY=yes \
        BORA_WORKER_PRIORITIES=70 BORA_CONTROL_PRIORITY=71 "$(as_user taskset 5 mirror)"
    call b eth0
    guest_signal owner KILL
    await_said owner 'exit 137'
    serve successor
    call b eth0
    report hardware
    expect_said hardware 'worker 0 cpus 0$'
    stop_mirror hardware
    stop_mirror successor
}

isolate "$@"
add_network
make_image "$kernel" "$mirror" "$caller" "$bora"
boot "$kernel"
tail -n +1 -f "$work/shell.out" &
pids[transcript]=$!
echo "booted after $SECONDS s"
shift 4
(($#)) || set -- refusals e1000e queues numa vlan rules robot
for name; do
    "test_$name"
    echo "$name passed after $SECONDS s"
done
