#!/bin/bash
# A recorder that is suspended, killed, short of disk or on a bad link.
# shellcheck source=tests/recording/common.sh
source "${0%/*}/common.sh"

# start_writers ARGUMENT...: a reliable keep-all writer of each stack, on a topic of its own.
start_writers() {
    local stack
    for stack in "${stacks[@]}"; do
        host=b port=udp:eth0 peer "$stack" "$stack" pub --topic "$stack" "$@"
    done
    for stack in "${stacks[@]}"; do
        await_line "$stack" '^matched 1'
    done
}
stacks=(bora cyclone fastdds)

# write_rounds TOTAL: each writes its next samples.
write_rounds() {
    local stack
    for stack in "${stacks[@]}"; do
        signal "$stack" USR1
    done
    for stack in "${stacks[@]}"; do
        await_line "$stack" "^written $1\$"
    done
}

# Each writes more than its stack would hold for a reader that did not acknowledge, and more than
# the buffer. To the receiver, a disk that stalls is the same as this.
test_suspended() {
    record --all --buffer 1
    start_writers --count 6000 --size 500
    signal recorder STOP
    write_rounds 6000
    signal recorder CONT
    await holds '.writers | map(.samples + .dropped) == [6000, 6000, 6000]'
    await has_complained recorder 'the buffer was full'

    # Nor does it help to stop the other process.
    kill -STOP "$(receiver_pid)"
    write_rounds 12000
    await holds '.writers | map(.samples + .dropped) == [12000, 12000, 12000]'
    stop recorder "${stacks[@]}"
    must holds 'all(.writers[]; .lost == 0)'
    must has_complained recorder "in all, missed $(jq .writers[1].dropped "$work/info.out") samples of 'cyclone'"
}

test_lossy() {
    record --all
    start_writers --count 200 --size 3000 --keys 3
    host=b port=udp:eth0 peer unreliable bora pub --topic unreliable --best-effort --stream --size 1000
    drop a input udp length '>' 500 numgen inc mod 17 == 3
    write_rounds 200
    await holds '.writers | map(.samples)[:3] == [200, 200, 200] and .[3].lost > 0'
    must has_dropped a input
    on a nft flush ruleset
    stop recorder "${stacks[@]}" unreliable
    must holds '.writers[:3] | all(.lost + .dropped == 0)'
    must has_complained recorder "of 'unreliable' from writer"
    peer sub cyclone sub --topic fastdds
    play 1 fastdds --rate 1000
    await_line sub '^sample' 200
    must diff <(seq 0 199) <(awk '/size 3000 intact/ { print $2 }' "$work/sub.out" | sort -n)
}

# The writer's lease on the recorder is far longer than the test, so it has seen it leave.
test_killed() {
    local count
    record Interop
    peer pub cyclone pub --stream --size 3000
    await holds '.samples > 100'
    signal recorder KILL
    finish recorder 137 2>/dev/null
    await has_matches pub 0
    stop pub
    must holds '.samples > 100'
    count=$(jq .samples "$work/info.out")
    peer sub cyclone sub
    play 1 --rate 1000
    expect_samples sub 0 $((count - 1)) 3000
    stop sub
    must test "$(sql 'PRAGMA integrity_check')" = ok

    rm "$file"
    record Interop
    kill -KILL "$(receiver_pid)"
    finish recorder 1
    must has_complained recorder 'the receiving process has ended: Killed'
    must holds '.samples == 0'
}

test_full() {
    mkdir /dev/shm/small
    mount -t tmpfs -o size=4m tmpfs /dev/shm/small
    file=/dev/shm/small/run.db3
    record Interop
    peer pub cyclone pub --size 20000 --count 10
    await_line pub '^matched 1'
    signal pub USR1
    await holds '.samples == 10'
    peer flood cyclone pub --size 20000 --count 10 --stream
    finish recorder 1
    stop pub flood
    must has_complained recorder 'run.db3 cannot be written: the disk is full'
    must holds '.samples >= 10'
    must has_complained recorder "has $(jq .samples "$work/info.out") samples"
}

run_case "$@"
