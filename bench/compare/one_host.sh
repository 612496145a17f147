# shellcheck shell=bash disable=SC2034,SC2154 # measure.sh and its other parts share the variables
# The test bed on one machine. Hosts a and b are namespaces, with veth pairs between them.

wires=(memif udp shm)
if is_real_root; then
    isolate_as_root "$@"
    wires+=(af_xdp)
    grep -qs '^#define' "$build/pmd/xdp/config.h" || wires+=(xdp)
else
    isolate "$@"
    echo "AF_XDP needs real root, and is left out" >&2
fi
add_pair udp
add_link a xdp0 b xdp0
declare -A addresses=([a]=192.0.2.1 [b]=192.0.2.2) interfaces=([a]=eth0 [b]=eth0)
declare -A builds=([a]=$build [b]=$build)

# dpdk_spec WIRE HOST
dpdk_spec() {
    local -A roles=([a]=client [b]=server)
    case $1 in
    memif) echo "memif:$work/link,role=${roles[$2]},ip=${addresses[$2]}/24" ;;
    af_xdp) echo "vdev:net_af_xdp0,iface=xdp0,ip=${addresses[$2]}/24" ;;
    esac
}

# read_cpu_clock NAME: sets $cpu_clock to the nanoseconds that it has run, and the time in
# microseconds. It starts no process, which would take a CPU from those being measured.
read_cpu_clock() {
    local task ran sum=0
    for task in "/proc/${pids[$1]}/task"/*; do
        read -r ran _ 2>/dev/null <"$task/schedstat" && sum=$((sum + ran))
    done
    cpu_clock=("$sum" "${EPOCHREALTIME/./}")
}
