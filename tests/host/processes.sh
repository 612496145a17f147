#!/bin/bash
# processes.sh CASE [PORT]: many Bora processes on one host, and hosts with several ports.
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../interop/lib.sh"

node=${BORA_BUILD:?}/tests/host/node
mapfile -t cpus < <(grep Cpus_allowed_list /proc/self/status | grep -Eo '[0-9]+')
export BORA_LOG=info

holds() {
    ! has_ended "$1" || fail "$1 has ended"
    [[ -s $work/$1.out ]] && summary "$@" >/dev/null 2>&1
}

# await_state NAME CONDITION
await_state() {
    await holds "$@"
}

# await_flow NAME: it goes on receiving.
await_flow() {
    await_state "$1" true
    await_state "$1" ".received > $(summary "$1" .received) + 50"
}

await_log() {
    await grep -Eq -- "$2" "$work/$1.err"
}

# expect_no_warning NAME...: but for those which rightly say that a process was held up.
expect_no_warning() {
    local name
    for name; do
        ! grep warning "$work/$name.err" |
            grep -Ev 'did not poll for|does not answer at any address|no longer hears this host' ||
            fail "$name gave a warning"
    done
}

crash() {
    signal "$1" KILL
    finish "$1" 137 2>/dev/null
}

holdings() {
    local descriptors=("/proc/${pids[$1]}/fd"/*)
    echo "${#descriptors[@]} descriptors, $(grep -c memfd "/proc/${pids[$1]}/maps") segments"
}

# holds_at_most NAME HOLDINGS: which may have included something short-lived.
holds_at_most() {
    local now limit
    read -ra now < <(holdings "$1")
    read -ra limit <<<"$2"
    ((now[0] <= limit[0] && now[2] <= limit[2]))
}

has_segments() {
    [[ $(holdings "$1") == *" $2 segments" ]]
}

all_hold() {
    tail -qn 1 "$work"/*.out | jq -es "length == $1 and all($2)" >/dev/null 2>&1
}

test_mesh() {
    local names=(node{1..32}) name
    for name in "${names[@]}"; do
        BORA_LOG='' start "$name" here "$node" reliable 64 300
    done
    await all_hold 32 '.readers == 31 and .writers == 31 and .heard == 31'
    await all_hold 32 '.shm_rx_datagrams > .received + .rx_datagrams'
    await has_segments node1 62
    kill -INT "${pids[@]}"
    for name in "${names[@]}"; do
        finish "$name"
    done
    expect_no_warning "${names[@]}"
}

# For 50 samples, which take longer than the time between two announcements.
hears_no_udp() {
    local before
    before=$(summary one .rx_datagrams)
    await_flow one
    holds one ".rx_datagrams == $before"
}

# Neighbours stop waking each other on loopback, and still meet a newcomer there.
test_settled() {
    start one here "$node" reliable 64 50
    start two here "$node" reliable 64 50
    await_state one '.heard == 1'
    PATIENCE=120 await hears_no_udp
    start newcomer here env BORA_PORT=udp:lo "$node" reliable 64 50
    await_state newcomer '.heard == 2'
    await_state one '.heard == 2'
    stop one two newcomer
}

# Each end is killed in mid-traffic and restarted, and the survivor must hear each newcomer. The
# samples are too small to be lent, since a pool of those grows with the backlog: kills.c has them.
test_restart() {
    local -A specs=() places=([one]=here [two]=here)
    local victim survivor round held
    case $1 in
    default) ;;
    shm) specs=([one]=shm [two]=shm) ;;
    memif)
        specs=([one]="memif:$work/link,role=server,ip=192.0.2.1/24"
            [two]="memif:$work/link,role=client,ip=192.0.2.2/24")
        ;;
    *)
        add_pair "$1"
        specs=([one]=$port [two]=udp:eth0) places=([one]=a [two]=b)
        ;;
    esac
    launch() {
        start "$1" "${places[$1]}" env BORA_PORT="${specs[$1]:-}" "$node" reliable 2000
        await_state "$1" '.heard >= 1'
    }
    start one "${places[one]}" env BORA_PORT="${specs[one]:-}" "$node" reliable 2000
    launch two
    for victim in one two; do
        survivor=$([[ $victim == one ]] && echo two || echo one)
        await_state "$survivor" '.heard == 1'
        [[ $1 != default ]] || await_state "$survivor" '.shm_rx_datagrams > 20'
        held=$(holdings "$survivor")
        for round in 2 3; do
            crash $victim
            launch $victim
            await_state "$survivor" ".heard == $round"
        done
        await holds_at_most "$survivor" "$held"
        await_state "$survivor" '.readers == 1 and .writers == 1'
        await_log "$survivor" 'has gone without a goodbye'
        [[ $1 != default ]] ||
            await_state "$survivor" ".shm_rx_datagrams > $(summary "$survivor" .shm_rx_datagrams) + 20"
    done
    crash one
    crash two
    [[ -z $(ls -A /dev/shm) ]] || fail "/dev/shm holds: $(ls -A /dev/shm)"
    ! grep @bora /proc/net/unix || fail "a socket is left"
}

test_stopped() {
    start frozen here "$node" best-effort 64
    start camera here "$node" best-effort 200000 5
    await_flow frozen
    signal frozen STOP
    await_state camera '.shm_ring_full > 20'
    start late here "$node" best-effort 64
    await_flow late
    await_flow camera
    signal frozen CONT
    await_state frozen '.heard == 2'
    await_log frozen 'on shm, (discovered|is now reached)'
    stop frozen camera late
}

# expect_wire shm|udp PREFIX... -- PREFIX...: two nodes, each started through its prefix.
expect_wire() {
    local wire=$1 first=() name
    while shift && [[ $1 != -- ]]; do
        first+=("$1")
    done
    start one here "${first[@]}" "$work/node"
    start two here "${@:2}" "$work/node"
    for name in one two; do
        await_flow $name
        if [[ $wire == shm ]]; then
            await_state $name '.shm_rx_datagrams > 20'
        else
            expect_summary $name '.shm_rx_datagrams == 0'
        fi
    done
    stop one two
    expect_no_warning one two
}

# A spinning worker does not poll UDP at first, and must still hear the other.
test_containers() {
    cp "$node" "$work/node"
    # shellcheck disable=SC2016 # for that shell
    expect_wire udp env BORA_WORKER_CPUS="${cpus[0]}" -- \
        unshare -m sh -c 'mount -t tmpfs tmpfs /dev/shm && exec "$0"'
    expect_wire shm env -- unshare -m
    expect_wire udp env BORA_PORT=shm,name=left+udp:lo -- env
    expect_wire shm env BORA_PORT=shm,name=left+udp:lo -- env BORA_PORT=shm,name=left+udp:lo
}

test_users() {
    local as=(setpriv --pdeathsig KILL) group=(env 'BORA_PORT=shm,group=4000+udp:lo')
    local ann=("${as[@]}" --reuid 4001 --regid 4001) bob=("${as[@]}" --reuid 4002 --regid 4002)
    chmod 755 "$work"
    cp "$node" "$work/node"
    expect_wire shm "${ann[@]}" --clear-groups -- "${ann[@]}" --clear-groups
    expect_wire udp "${ann[@]}" --groups 4000 -- "${bob[@]}" --groups 4000
    expect_wire udp env -- "${bob[@]}" --clear-groups
    expect_wire shm "${group[@]}" "${ann[@]}" --groups 4000 -- "${group[@]}" "${bob[@]}" --groups 4000
}

# count_udp HOST DEVICE MATCH: starts counting what arrives there, under the device's name.
count_udp() {
    on "$1" nft "add table ip tally; add chain ip tally $2 { type filter hook prerouting priority 0; }
        add rule ip tally $2 iifname $2 $3 counter"
}

tally() {
    on "$1" nft list chain ip tally "$2" | sed -n 's/.*packets \([0-9]*\).*/\1/p'
}

tally_exceeds() {
    (($(tally "$1" "$2") > $3))
}

# Over several cycles of each of the robot's programs.
stays_off_udp() {
    local before
    before=$(tally here lo)
    for line in '^frame' '^stick' '^command'; do
        await_more logger $line 5
    done
    (($(tally here lo) == before))
}

# The example as an ordinary user, with no setting at all. Its samples leave the UDP ports as soon
# as the programs have met in shared memory.
test_robot() {
    local name names=(logger hardware controller remote)
    unset BORA_LOG
    chmod 755 "$work"
    cp "$BORA_BUILD"/api/libbora.so.0 "$work"
    count_udp here lo 'udp dport { 7401, 7411, 7413, 7415, 7417 }'
    mkfifo -m 644 "$work/keys"
    exec 3<>"$work/keys"
    for name in "${names[@]}"; do
        cp "$BORA_BUILD/api/examples/robot-$name" "$work"
        # shellcheck disable=SC2016 # for that shell
        start "$name" here setpriv --reuid 4001 --regid 4001 --clear-groups --pdeathsig KILL \
            env -i LD_LIBRARY_PATH="$work" /bin/sh -c 'exec "$0" <"$1"' "$work/robot-$name" "$work/keys"
    done
    echo -n r3 >&3
    await_line hardware '^speed 3.0 '
    await_line logger '^command: 3.0' 2
    await stays_off_udp
    stop "${names[@]}"
}

test_confined() {
    add_pair udp
    on a ip route add default via 192.0.2.2
    on a ip address add 239.255.0.1/32 dev eth0 autojoin # as if another program there used DDS
    count_udp a eth0 'meta l4proto udp'
    count_udp b eth0 'ip saddr != 192.0.2.2 meta l4proto udp'
    start outsider b env BORA_PORT=udp:eth0 BORA_PEERS=192.0.2.1 "$node"
    start alone a "$node"
    await_state alone true
    await tally_exceeds a eth0 $(($(tally a eth0) + 60))
    start second a "$node"
    await_flow alone
    await_flow second
    expect_summary alone '.readers == 1 and .writers == 1 and .heard == 1'
    stop alone second
    ! grep 192.0.2 "$work"/{alone,second}.err || fail "another host was heard"
    (($(tally b eth0) == 0)) || fail "datagrams left the host"
    expect_summary outsider '.writers == 0'

    # The same set-up does carry data once the interface is named.
    start named a env BORA_PORT=shm+udp:eth0 "$node"
    await_flow named
    await tally_exceeds b eth0 20
}

# uses_only HOST DEVICE OTHER: a run of samples arrives on one link, and none on the other.
uses_only() {
    local before
    before=$(tally "$1" "$3")
    await tally_exceeds "$1" "$2" $(($(tally "$1" "$2") + 200))
    (($(tally "$1" "$3") == before))
}

expect_only() {
    await uses_only a "$@"
    await uses_only b "$@"
}

# Each sample is 5 datagrams and a few to acknowledge it, where Ethernet's would be over 200. The
# first may go by UDP, and be sent again.
comes_in_few_pieces() {
    local before
    before=$(summary viewer .)
    await_flow viewer
    holds viewer "$before as \$before | .duplicate == \$before.duplicate and
        .rx_datagrams - \$before.rx_datagrams + .shm_rx_datagrams - \$before.shm_rx_datagrams <
        10 * (.received - \$before.received)"
}

test_pieces() {
    add_pair udp
    export BORA_PORT=shm+udp:eth0
    start camera a "$node" reliable 300000 10
    start viewer a "$node" reliable 64 50
    await_state viewer '.shm_rx_datagrams > 50'
    await comes_in_few_pieces
    stop camera viewer
}

# The nodes fail if a sample is missing, repeated or out of order.
test_fail_over() {
    local host device samples='udp length > 1000'
    add_pair udp
    add_link a eth1 b eth1
    on a ip address add 198.51.100.1/24 dev eth1
    on b ip address add 198.51.100.2/24 dev eth1
    for host in a b; do
        for device in eth0 eth1; do
            count_udp $host $device "$samples"
        done
    done
    export BORA_PORT=udp:eth0+udp:eth1+shm
    start one a "$node" reliable 5000
    start beside a "$node" reliable 64
    start two b "$node" reliable 5000
    await_state one '.heard == 2 and .shm_rx_datagrams > 50'
    expect_only eth0 eth1

    on a ip link set eth0 down
    expect_only eth1 eth0
    on a ip link set eth0 up
    expect_only eth0 eth1

    # Both links stay up, as when a switch between them fails.
    for host in a b; do
        on $host nft 'add table ip cut; add chain ip cut in { type filter hook prerouting priority -10; }
            add rule ip cut in iifname eth0 drop'
    done
    expect_only eth1 eth0
    for host in one beside two; do
        await_flow $host
        expect_summary $host '.readers == 2 and .heard == 2 and .lost == 0'
    done
    expect_no_warning one beside two
    stop one beside two
}

has_pinged() {
    (($(awk '$3 == "count" { sum += $4 } END { print sum + 0 }' "$work/ping.out") > $1))
}

# strace counts for the thread that runs ping's worker, from its start.
test_spinning() {
    local perf=$BORA_BUILD/bench/perf/bora-perf calls
    start pong here "$perf" pong --cpu "${cpus[0]}"
    start ping here strace -D -c -o "$work/calls" "$perf" ping --cpu "${cpus[-1]}"
    await has_pinged 100000
    stop ping pong
    await grep -q total "$work/calls"
    calls=$(awk '$NF == "total" { print $4 }' "$work/calls")
    ((calls < 5000)) || fail "$calls system calls: $(cat "$work/calls")"
}

if [[ $1 == @(users|robot) || ${2:-} == af_xdp ]]; then
    is_real_root || skip "this needs real root"
    isolate_as_root "$@"
else
    isolate "$@"
fi
"test_$1" "${@:2}"
