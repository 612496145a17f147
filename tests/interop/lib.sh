# shellcheck shell=bash
# Network namespaces, veth links and background processes, for tests and benchmarks in bash.
#
#     source lib.sh
#     isolate "$@"
#     add_pair
#     start server b PROGRAM ARGUMENT...
#     await_line server '^ready'
#     stop server
#
# A "host" is a network namespace; the script's own is called "here". Nothing outlives the script.
#
# Any process can be held up for seconds. So a test awaits each state that it needs, and asserts
# nothing about how long that took, or how much happened meanwhile.
set -euo pipefail
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
unset BORA_CONFIG BORA_PORT BORA_PEERS BORA_LOG CYCLONEDDS_URI FAST{RTPS,DDS}_DEFAULT_PROFILES_FILE

: "${PATIENCE:=30}"    # seconds for any one condition
: "${TIME_LIMIT:=240}" # seconds for the whole script
declare -A hosts=([here]=$$) pids=()

skip() {
    echo "skipped: $*" >&2
    exit 77
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# isolate ARGUMENT...: runs the script again, with only loopback and a /dev/shm of its own, and sets
# $work to a scratch directory. Call it first.
isolate() {
    enter -Urnm "$@"
}

# The same, keeping the real root that AF_XDP needs. Skips for anyone else.
isolate_as_root() {
    is_real_root || skip "AF_XDP needs real root"
    enter -nm "$@"
}

is_real_root() {
    ((EUID == 0)) && grep -Eq '^ *0 +0 +4294967295$' /proc/self/uid_map
}

enter() {
    if [[ ${BORA_ISOLATED:-} != "$PPID" ]]; then
        unshare "$1" true || skip "this user cannot create namespaces"
        BORA_ISOLATED=$$ exec timeout --foreground -k 5 "$TIME_LIMIT" \
            unshare "$1" bash "$0" "${@:2}"
    fi
    mount -t tmpfs tmpfs /dev/shm
    ip link set lo up
    work=$(mktemp -d)
    trap clean_up EXIT
    trap 'fail "interrupted, or out of time"' INT TERM
}

clean_up() {
    local status=$? log
    for log in "$work"/*.{out,err}; do
        if ((status != 0)) && [[ -s $log ]]; then
            echo "--- ${log##*/}"
            tail -n 12 "$log"
        fi
    done >&2
    unset 'hosts[here]'
    {
        kill -KILL "${pids[@]}" "${hosts[@]}" || true
        wait
    } 2>/dev/null
    rm -rf "$work"
}

# await COMMAND...: repeats it until it succeeds.
await() {
    local deadline=$((SECONDS + PATIENCE))
    until "$@"; do
        ((SECONDS < deadline)) || fail "waited $PATIENCE s for: $*"
        sleep 0.02
    done
}

# on HOST COMMAND...
on() {
    nsenter -t "${hosts[$1]}" -n "${@:2}"
}

has_own_network() {
    [[ -e /proc/$1/ns/net && ! /proc/$1/ns/net -ef /proc/$$/ns/net ]]
}

# add_host HOST
add_host() {
    setpriv --pdeathsig KILL unshare -n sleep "$TIME_LIMIT" &
    hosts[$1]=$!
    await has_own_network $!
    on "$1" ip link set lo up
}

# add_link HOST DEVICE HOST DEVICE: a veth pair that finishes its checksums, as a wire would.
add_link() {
    ip link add name "$2" netns "${hosts[$1]}" numtxqueues 1 numrxqueues 1 type veth \
        peer name "$4" netns "${hosts[$3]}" numtxqueues 1 numrxqueues 1
    raise "$1" "$2"
    raise "$3" "$4"
    await is_running "$1" "$2"
    await is_running "$3" "$4"
}

raise() {
    on "$1" ethtool -K "$2" tx off >/dev/null
    on "$1" ip link set dev "$2" up
}

is_running() {
    [[ $(on "$1" ip link show dev "$2") == *'state UP'* ]]
}

# add_address HOST ADDRESS: gives the host's eth0 to its kernel.
add_address() {
    on "$1" ip address add "$2/24" dev eth0
    on "$1" ip route add 224.0.0.0/4 dev eth0
}

# add_pair [udp|af_xdp|xdp]: hosts a (192.0.2.1) and b (192.0.2.2), linked by their eth0. Sets $port to
# the spec for Bora on a.
add_pair() {
    add_host a
    add_host b
    add_link a eth0 b eth0
    add_address b 192.0.2.2
    set_port "${1:-udp}"
}

set_port() {
    if [[ $1 == xdp ]] && grep -qs '^#define' "${BORA_BUILD:-}/pmd/xdp/config.h"; then
        skip "this build has no xdp: port"
    fi
    # shellcheck disable=SC2034 # for the caller
    if [[ $1 == af_xdp ]]; then
        port=vdev:net_af_xdp0,iface=eth0,ip=192.0.2.1/24
    else
        port=$1:eth0
        add_address a 192.0.2.1
    fi
}

# add_switch udp|af_xdp|xdp [HOST]...: as add_pair, but through a bridge here, with more hosts from
# 192.0.2.3 on. The bridge's ports are called to-HOST, and it floods multicast.
add_switch() {
    local host number=0
    ip link add name switch up type bridge mcast_snooping 0
    for host in a b "${@:2}"; do
        add_host "$host"
        add_link here "to-$host" "$host" eth0
        ip link set dev "to-$host" master switch
        ((number++ == 0)) || add_address "$host" "192.0.2.$number"
    done
    set_port "$1"
}

# start NAME HOST COMMAND...: in the background, writing to $work/NAME.out and $work/NAME.err.
start() {
    : >"$work/$1.out" 2>"$work/$1.err"
    setpriv --pdeathsig KILL nsenter -t "${hosts[$2]}" -n "${@:3}" \
        >>"$work/$1.out" 2>>"$work/$1.err" &
    pids[$1]=$!
}

# signal NAME SIGNAL
signal() {
    kill "-$2" "${pids[$1]}"
    [[ $2 != STOP ]] || await is_stopped "$1"
}

# Its threads run on until one of them has been scheduled to take the signal.
is_stopped() {
    [[ $(awk '/^State:/ { print $2 }' "/proc/${pids[$1]}"/task/*/status | sort -u) == T ]]
}

has_ended() {
    ! kill -0 "${pids[$1]}" 2>/dev/null
}

# finish NAME [STATUS]: waits for it to end by itself, with that status (default 0).
finish() {
    local status=0
    await has_ended "$1"
    wait "${pids[$1]}" || status=$?
    unset "pids[$1]"
    ((status == ${2:-0})) || fail "$1 exited with status $status"
}

# stop NAME...: interrupts each, and expects status 0.
stop() {
    local name
    for name; do
        signal "$name" INT
        finish "$name"
    done
}

# count_lines NAME REGEX
count_lines() {
    grep -Ec -- "$2" "$work/$1.out" || true
}

# has_line NAME REGEX [COUNT]: whether it has printed that many such lines (default 1).
has_line() {
    (($(count_lines "$1" "$2") >= ${3:-1}))
}

await_line() {
    await has_line_or_ended "$@"
    has_line "$@" || fail "$1 ended without printing: $2"
}

has_line_or_ended() {
    has_line "$@" || has_ended "$1"
}

# await_more NAME REGEX [COUNT]: that many such lines beyond those that it has printed by now.
await_more() {
    await_line "$1" "$2" $(($(count_lines "$1" "$2") + ${3:-1}))
}

# Checks spend their time listening, so several run at once.
checks=() next_check=0

# meanwhile COMMAND...: until `rejoin`. It gets a name of its own in $as.
meanwhile() {
    ((${#checks[@]} < 8)) || rejoin
    ((++next_check))
    as=check$next_check "$@" &
    pids[check$next_check]=$! # so that a failure ends the others
    checks+=("check$next_check")
}

rejoin() {
    local check
    for check in "${checks[@]}"; do
        wait "${pids[$check]}" || fail "a check failed"
        unset "pids[$check]"
    done
    checks=()
}

# summary NAME FILTER: applies a jq filter to its last line.
summary() {
    tail -n 1 "$work/$1.out" | jq -e "$2"
}

# expect_summary NAME CONDITION
expect_summary() {
    summary "$@" >/dev/null || fail "the summary of $1 does not satisfy: $2"
}
