#!/bin/bash
# doctor.sh BORA: bora doctor on a made-up machine that is in order, and then with each fault.
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../interop/lib.sh"
isolate "$@"
bora=$(realpath "$1")
cd "$work"

nic=0000:03:00.0
device=sys/bus/pci/devices/$nic
cpus=sys/devices/system/cpu
nodes=sys/devices/system/node
pages=hugepages/hugepages-2048kB
export BORA_PORT=pci:$nic,ip=192.0.2.1/24 BORA_WORKER_CPUS=3

# put FILE LINE...
put() {
    mkdir -p "machine/${1%/*}"
    printf '%s\n' "${@:2}" >"machine/$1"
}

# link FILE TARGET
link() {
    mkdir -p "machine/${1%/*}"
    ln -sfn "$2" "machine/$1"
}

# add_device ADDRESS CLASS DRIVER: in IOMMU group 7.
add_device() {
    put "${device%/*}/$1/class" "$2"
    link "${device%/*}/$1/driver" "../../drivers/$3"
    link "${device%/*}/$1/iommu_group" ../../../../kernel/iommu_groups/7
    put "sys/kernel/iommu_groups/7/devices/$1"
}

give_to_kernel() {
    add_device $nic 0x020000 "${1:-ixgbe}"
    put $device/net/eth1/flags
}

# route_by INTERFACE
route_by() {
    put proc/net/route 'Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT' \
        $'eth1\t000200C0\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\t0\t0' \
        "$1"$'\t00000000\t010200C0\t0003\t0\t0\t0\t00000000\t0\t0\t0'
}

# limit LOCKED_BYTES PRIORITY
limit() {
    put proc/self/limits "Max locked memory         $1    unlimited    bytes" \
        "Max realtime priority     $2    $2"
}

# Two nodes of two cores, each with two threads. The NIC and the isolated core are on the second.
add_device $nic 0x020000 vfio-pci
add_device 0000:00:1c.0 0x060400 pcieport
put $device/vendor 0x8086
put $device/numa_node 1
put dev/vfio/7
put $cpus/online 0-7
put $cpus/isolated 3,7
put $cpus/nohz_full 3,7
put $cpus/cpu3/topology/thread_siblings_list 3,7
put $cpus/cpu0/cpufreq/scaling_governor powersave
put $cpus/cpu3/cpufreq/scaling_governor performance
put $nodes/node0/cpulist 0-1,4-5
put $nodes/node1/cpulist 2-3,6-7
for directory in sys/kernel/mm $nodes/node{0,1}; do
    put "$directory/$pages/nr_hugepages" 128
    put "$directory/$pages/free_hugepages" 128
done
put proc/self/status $'CapEff:\t0000000000000000'
put proc/sys/kernel/sched_rt_runtime_us 950000
limit unlimited 0
route_by eth0
mv machine sound

# finds [CHECK STATUS TEXT]...: those are all that is amiss, and each TEXT matches its
# "FINDING; REMEDY". The machine is then put in order again.
finds() {
    local status=0
    "$bora" doctor --root machine --json ${spec:+--port "$spec"} >doctor.out || status=$?
    jq -e --argjson status $status '
        [.findings[] | select(.status == "warning" or .status == "problem")] as $amiss |
        ($amiss | length) * 3 == ($ARGS.positional | length) and
        ($amiss | any(.status == "problem")) == ($status == 1) and $status < 2 and
        all($amiss | to_entries[]; $ARGS.positional[3 * .key:] as [$check, $verdict, $text] |
            .value | .check == $check and .status == $verdict and .remedy and
            ("\(.finding); \(.remedy)" | test($text)))' doctor.out --args "$@" >/dev/null ||
        fail "expected exactly: ${*:-nothing}"
    rm -r machine
    cp -a sound machine
}

cp -a sound machine
"$bora" doctor --root machine >text.out
has_line text '^ok +(hugepages|iommu|driver|default route|memlock|isolated cores|governor|numa|multicast) ' 9
diff -r --no-dereference sound machine
finds

put $nodes/node1/$pages/free_hugepages 2
finds hugepages problem "on node 1, and 4 are free; echo 1[3-9]. > /$nodes/node1/$pages/nr_hugepages"
put $nodes/node1/$pages/free_hugepages 0
put $nodes/node1/hugepages/hugepages-1048576kB/free_hugepages 1
finds

give_to_kernel
rm machine/$device/iommu_group
finds iommu problem intel_iommu=on driver problem "ixgbe.*driverctl set-override $nic vfio-pci"
add_device 0000:03:00.1 0x010601 ahci
finds iommu problem 'group 7 with 0000:03:00.1, which ahci drives'
put sys/kernel/iommu_groups/7/name vfio-noiommu
put dev/vfio/noiommu-7
finds iommu warning no-IOMMU capabilities problem cap_sys_rawio
rm machine/dev/vfio/7
finds driver problem '/dev/vfio/7.*udev'
rm machine/$device/driver
finds driver problem 'bound to no driver'
give_to_kernel mlx5_core
finds capabilities problem 'lacks cap_net_raw;'
give_to_kernel mlx5_core
route_by eth1
put sys/class/net/eth1/flags 0x1002
finds interface problem 'ip link set eth1 up' capabilities problem lacks
BORA_PORT=pci:0000:00:1c.0,ip=192.0.2.1/24 finds device problem 'no Ethernet device'

# The NIC that must be left alone is never prescribed a new driver.
cut_off=('default route' problem 'eth1 carries it.*xdp:eth1' driver problem '; leave it so')
give_to_kernel
route_by eth1
finds "${cut_off[@]}"
give_to_kernel
route_by br0
link sys/class/net/eth1/upper_bond0 ../bond0
link sys/class/net/bond0/upper_br0 ../br0
finds "${cut_off[@]}"
give_to_kernel
zeros=00000000000000000000000000000000
put proc/net/ipv6_route "$zeros 00 $zeros 00 fe80${zeros:5}1 00000400 00000001 00000000 00450003 eth1"
finds "${cut_off[@]}"
give_to_kernel
route_by eth1
BORA_PORT='' "$bora" doctor --root machine >text.out
has_line text "pci:$nic has ixgbe as eth1, an IOMMU group, and the default route"
BORA_PORT='' finds

limit 8388608 0
finds memlock problem '8192 KB; ulimit -l unlimited'
limit 8388608 0
put proc/self/status $'CapEff:\t0000000000004000'
finds
limit 1073741824 0
BORA_LOCK_MEMORY=yes finds memlock problem lock_memory
BORA_WORKER_PRIORITIES=80 finds priority problem 'rtprio to 80'
limit unlimited 90
BORA_WORKER_PRIORITIES=80 finds priority warning 'sched_rt_runtime_us=-1'

BORA_WORKER_CPUS=auto,auto finds 'isolated cores' warning 'CPU 6, where'
BORA_WORKER_CPUS=2 finds 'isolated cores' warning 'CPU 2, where.*isolcpus=2-3,7 '
put $cpus/isolated 3
finds 'isolated cores' warning "CPU 7, which shares.*isolcpus=3,7 "
put $cpus/nohz_full ''
finds 'isolated cores' warning 'tick.*nohz_full=3,7 '
put $cpus/cpu3/cpufreq/scaling_governor schedutil
finds governor warning 'schedutil.*cpupower -c 3 '
put $device/numa_node 0
finds numa warning 'CPU 3 is not; choose worker_cpus from 0-1,4-5'
BORA_WORKER_CPUS='' finds numa warning 'may run on any' governor warning 'powersave.* CPU 0 '
put $device/vendor 0x1d0f
finds multicast warning BORA_PEERS

spec=pci:$nic finds port warning 'add ,ip='
spec=tcp:eth0 finds port problem tcp
BORA_LOG=loud finds settings problem "BORA_LOG is 'loud'"

# Interfaces are asked of the kernel.
ip link add name eth0 numtxqueues 1 numrxqueues 1 type veth peer name eth1
export BORA_PORT=udp:eth0
finds interface problem IPv4
ip address add 192.0.2.1/24 dev eth0
finds interface problem 'ip link set eth0 up'
ip link set eth1 up
ip link set eth0 up multicast off
await is_running here eth0
finds multicast warning 'ip link set eth0 multicast on'
BORA_PEERS=192.0.2.2 finds
ip link set eth0 multicast on
put proc/sys/net/core/rmem_max 212992
finds 'socket buffers' warning 'sysctl net.core.rmem_max='

export BORA_PORT=xdp:eth0
finds capabilities problem 'lacks cap_net_admin,cap_net_raw,cap_ipc_lock,cap_bpf;'
put proc/self/status $'CapEff:\t000001ffffffffff'
put proc/self/uid_map '0 1000 1'
finds capabilities problem lacks
echo $'CapEff:\t000001ffffffffff' | tee {sound,machine}/proc/self/status >/dev/null
finds
BORA_WORKERS=2 finds queues problem 'has 1 for 2 workers; ethtool -L eth0 combined 2'
BORA_PORT=xdp:lo finds queues problem 'use udp:lo'
BORA_PORT=vdev:net_af_xdp0,iface=eth0,ip=192.0.2.9/24 finds 'default route' problem xdp:eth0
BORA_PORT=vdev:net_af_xdp0,iface=eth1,ip=192.0.2.9/24 finds
ip address add 198.51.100.1/24 dev eth1
ip link set eth1 mtu 9000
BORA_PORT=vdev:net_af_xdp0,iface=eth1,ip=192.0.2.9/24 finds interface problem 'use xdp:eth1' \
    mtu warning 'ip link set eth1 mtu 1500'

# Whatever this machine is like, the default port needs nothing of it.
BORA_PORT='' BORA_WORKER_CPUS='' "$bora" doctor >text.out
has_line text '^0 problems'
