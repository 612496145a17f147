#!/bin/bash
# Shared ports and xdp:, with whole programs, against Cyclone DDS.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/../interop/case.sh"

bora=$BORA_BUILD/api/tools/cli/bora
hub=(env ASAN_OPTIONS=detect_leaks=0 "$BORA_BUILD/tests/share/cyclone/share-hub")
guests=(1 2 3 4)
STATE_GROUP=239.255.7.7 # as in node.c

# as_user UID GID: sets $user to what runs a command as them, with no capabilities.
as_user() {
    user=(setpriv --reuid "$1" --regid "$2" --clear-groups --inh-caps=-all --pdeathsig KILL)
    chmod 755 "$work"
    [[ -e $work/share-node ]] || install "$BORA_BUILD/tests/share/share-node" "$bora" "$work"
}

# node NUMBER SPEC [COMMAND]...: through the command, if there is one.
node() {
    start "node$1" a "${@:3}" env BORA_PORT="$2" "$work/share-node" "$1"
}

serve() {
    start owner "${2:-a}" "$bora" serve --port "$1"
    await_line owner '^serving via:robot on '
}

crash() {
    signal "$1" KILL
    finish "$1" 137 2>/dev/null
}

# expect_stream NAME...: each gets 250 states in a row, all sent from now on.
expect_stream() {
    local name
    local -A runs
    for name; do
        runs[$name]=$(count_lines "$name" '^run')
    done
    for name; do
        await_line "$name" '^run' $((runs[$name] + 2))
    done
}

# The state can reach its readers by multicast only.
start_robot() {
    local number
    on b nft 'add table ip test; add chain ip test out { type filter hook output priority 0; };
        add rule ip test out ip daddr 192.0.2.1 udp length > 2088 drop'
    start hub b "${hub[@]}" hub
    as_user 40000 40000
    for number in "${guests[@]}"; do
        node "$number" via:robot,wait=60 "${user[@]}"
    done
}

# stop_robot [NUMBER]: the hub must have every command of the guests and that node, once and in order.
stop_robot() {
    local number numbers=("${guests[@]}" "$@")
    stop "${numbers[@]/#/node}" hub
    for number in "${numbers[@]}"; do
        has_line "node$number" '^written [1-9][0-9]' || fail "node $number wrote too little"
        has_line hub "^node $number $(tail -n 1 "$work/node$number.out")$" ||
            fail "the hub lacks commands of node $number"
    done
}

# The owner is one of the robot's programs, and has a NIC to itself. Its guests start first.
test_robot() {
    start_robot
    node 5 "$port,share=robot"
    expect_stream "${guests[@]/#/node}" node5
    crash node5
    node 6 "$port,share=robot"
    expect_stream "${guests[@]/#/node}" node6

    signal node1 STOP
    expect_stream node2 node3 node4 node6
    signal node1 CONT
    stop_robot 6
}

# Afresh, so that it takes ARP too. A refusal shows that TCP gets there and back.
expect_host() {
    on b ip neighbour flush dev eth0
    on b ping -q -c 1 -W "$PATIENCE" 192.0.2.1 >/dev/null || fail "the host does not answer ping"
    [[ $(on b timeout "$PATIENCE" bash -c ': </dev/tcp/192.0.2.1/22' 2>&1) == *refused* ]] ||
        fail "the host does not answer TCP"
}

has_no_program() {
    [[ $(on a ip -d link show dev eth0) != *prog/xdp* ]]
}

test_robot_beside_kernel() {
    CYCLONEDDS_URI=$(cyclone_group $STATE_GROUP State) start watch a "${hub[@]}" watch
    start_robot
    serve xdp:eth0,share=robot
    expect_stream "${guests[@]/#/node}" watch
    expect_host
    crash owner
    await has_no_program
    expect_stream watch
    expect_host
    serve xdp:eth0,share=robot
    expect_stream "${guests[@]/#/node}" watch

    signal owner STOP
    expect_stream watch
    expect_host
    signal owner CONT
    stop_robot
    stop owner watch
    has_no_program || fail "the XDP program is still attached"
}

# Small samples, which can take XDP, in both directions between Bora and Cyclone on both hosts.
test_neighbours() {
    local readers=(here there) name
    peer pub bora pub --best-effort --multicast --count 100
    host=a peer here cyclone sub --best-effort
    peer there cyclone sub --best-effort
    await_line pub '^matched 2'
    await_line here '^matched 1'
    await_line there '^matched 1'
    signal pub USR1
    for name in "${readers[@]}"; do
        expect_samples "$name" 0 99
    done
    stop pub there
    await has_matches here 0

    peer sub bora sub --best-effort
    peer pub cyclone pub --best-effort --count 100
    await_line pub '^matched 2'
    await_line sub '^matched 1'
    await has_matches here 1
    signal pub USR1
    expect_samples sub 0 99
    await_line here '^sample 99 ' 2
    stop pub sub here
}

# expect_refusal WORDS COMMAND...
expect_refusal() {
    start refused "${host:-a}" "${@:2}"
    finish refused 1
    grep -q -- "$1" "$work/refused.err" || fail "the message lacks: $1"
}

test_permissions() {
    local guest=(env BORA_PORT=via:robot "$work/share-node" 1)
    as_user 40000 40000
    expect_refusal 'root' "${user[@]}" "$work/bora" serve --port xdp:eth0,share=robot
    serve xdp:eth0,share=robot,group=40001
    expect_refusal 'only the members of its group' "${user[@]}" "${guest[@]}"
    await grep -q "not in the port's group" "$work/owner.err"
    as_user 40000 40001
    node 1 via:robot "${user[@]}"
    await_line node1 '^ready'
    stop node1 owner

    # An owner that has capabilities and is not root.
    local capabilities=+net_raw,+net_admin,+bpf,+ipc_lock
    start owner a setpriv --reuid 40002 --regid 40001 --clear-groups --inh-caps="$capabilities" \
        --ambient-caps="$capabilities" --pdeathsig KILL "$work/bora" serve --port xdp:eth0,share=robot
    await_line owner '^serving'
    expect_refusal 'neither root nor this user' "${user[@]}" "${guest[@]}"
    node 1 via:robot,group=40001 "${user[@]}"
    await_line node1 '^ready'
    stop node1 owner
}

# With no privilege at all: two guests hear each other and the far end of a memif link.
test_serve() {
    local host=here link=memif:$work/link
    expect_refusal 'udp:lo is not shared' "$bora" serve --port udp:lo
    serve "$link,role=server,ip=192.0.2.1/24,share=robot" here
    expect_refusal "shared as 'robot' already" "$bora" serve --port vdev:net_ring0,ip=192.0.2.9/24,share=robot
    port=via:robot peer pub bora pub --count 20 --size 100000
    port=via:robot peer near bora sub
    port=$link,role=client,ip=192.0.2.2/24 peer far bora sub
    await_line pub '^matched 2'
    signal owner TERM
    finish owner
    await grep -q 'its owner has gone' "$work/pub.err"
    signal pub USR1
    serve "$link,role=server,ip=192.0.2.1/24,share=robot" here
    expect_samples near 0 19 100000
    expect_samples far 0 19 100000
    # Its lease is longer than this waits, so its goodbye must have got out.
    stop pub
    await_line far '^matched 0'
    stop near far owner
}

run_case "$@"
