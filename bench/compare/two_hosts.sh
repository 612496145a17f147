# shellcheck shell=bash disable=SC2034,SC2154 # measure.sh and its other parts share the variables
# The test bed on a real network. Host a is this machine, and b is reached with ssh.

wires=(udp)
[[ -z $port ]] || wires+=(nic)
work=$(mktemp -d)
declare -A remote_pids=()

# ssh_b COMMAND...: each word arrives as it is. One connection serves them all.
ssh_b() {
    # shellcheck disable=SC2029 # it is quoted for the far side
    ${BENCH_SSH:-ssh} -n -o BatchMode=yes -o ControlMaster=auto -o "ControlPath=$work/ssh" \
        -o ControlPersist=5 -- "$remote" "${*@Q}"
}

leave_hosts() {
    local status=$? name
    for name in "${!pids[@]}"; do
        signal "$name" KILL 2>/dev/null || true
    done
    (exit $status) || clean_up
    rm -rf "$work"
}
trap leave_hosts EXIT
trap 'fail interrupted' INT TERM

address_in() {
    jq -er '.[0].addr_info[0].local'
}

declare -A interfaces=([a]=$interface [b]=$remote_interface) builds=([a]=$build [b]=$remote_build)
declare -A addresses
ssh_b test -x "$remote_build/bench/contest/contest-cyclone" ||
    fail "$remote cannot be reached without a password, or has no build in $remote_build"
addresses[a]=$(ip -4 -j address show dev "$interface" | address_in) ||
    fail "$interface has no IPv4 address"
addresses[b]=$(ssh_b ip -4 -j address show dev "$remote_interface" | address_in) ||
    fail "$remote_interface on $remote has no IPv4 address"

# dpdk_spec WIRE HOST
dpdk_spec() {
    if [[ $2 == a ]]; then echo "$port"; else echo "$remote_port"; fi
}

# These two replace lib.sh's. A remote program prints its process id, and has a time limit.
start() {
    : >"$work/$1.out" 2>"$work/$1.err"
    unset "remote_pids[$1]"
    if [[ $2 == a ]]; then
        "${@:3}" >>"$work/$1.out" 2>>"$work/$1.err" &
        pids[$1]=$!
        return
    fi
    # shellcheck disable=SC2016 # for the far side
    ssh_b timeout -k 5 $((2 * PATIENCE)) sh -c 'echo $$; exec "$@"' sh "${@:3}" \
        >>"$work/$1.out" 2>>"$work/$1.err" &
    pids[$1]=$!
    await_line "$1" '^[0-9]+$'
    read -r "remote_pids[$1]" <"$work/$1.out"
}

signal() {
    if [[ -v remote_pids[$1] ]]; then
        ssh_b kill "-$2" "${remote_pids[$1]}"
    else
        kill "-$2" "${pids[$1]}"
    fi
}

# read_cpu_clock NAME: sets $cpu_clock to the nanoseconds that it has run, and its host's time in
# microseconds.
read_cpu_clock() {
    local where=() pid=${pids[$1]}
    [[ ! -v remote_pids[$1] ]] || where=(ssh_b) pid=${remote_pids[$1]}
    # shellcheck disable=SC2016 # for the inner shell
    read -ra cpu_clock < <("${where[@]}" sh -c 'cat /proc/$0/task/*/schedstat |
        awk -v now="$(date +%s%6N)" "{ sum += \$1 } END { printf \"%.0f %s\\n\", sum, now }"' "$pid")
}
