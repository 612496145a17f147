#!/bin/bash
# examples.sh CASE [PORT]: runs the example programs, with default settings unless a port is given.
# shellcheck source=tests/interop/lib.sh
source "${BASH_SOURCE%/*}/lib.sh"
isolate "$@"
programs=${BORA_BUILD:?}/api/examples
[[ -z ${2:-} ]] || export BORA_PORT=$2

test_hello() {
    start subscriber here "$programs/hello-subscriber"
    start publisher here "$programs/hello-publisher"
    finish publisher
    finish subscriber
    # Keep last 1: a subscriber that is held up skips frames, but always gets the last.
    await_line subscriber '^frame 39: 21.5 degrees$'
    sort -c -u -n -k 2 "$work/subscriber.out"
}

# robot NAME PROGRAM ARGUMENT...
robot() {
    start "$1" here "$programs/robot-$2" "${@:3}"
}

start_remote() {
    # shellcheck disable=SC2016 # for the inner shell
    start remote here bash -c 'exec "$0" <"$1"' "$programs/robot-remote" "$work/keys"
}

press() {
    echo -n "$1" >&3
}

# says NAME LINE: its state, which is the last line of that kind.
says() {
    [[ $(grep -v '^the remote' "$work/$1.out" | tail -n 1) == "$2" ]]
}

await_speed() {
    await says hardware "speed $1 from controller ${pids[$2]}"
}

kill_now() {
    signal "$1" KILL
    finish "$1" 137 2>/dev/null
}

test_robot() {
    mkfifo "$work/keys"
    exec 3<>"$work/keys"
    robot logger logger
    robot hardware hardware
    await says hardware 'halted: emergency stop'
    robot controller controller
    await says controller 'braking: no stick'
    start_remote
    press r3
    await_speed 3.0 controller
    await_line logger '^emergency stop: released'
    for line in '^frame' '^joint 0: .* 3.0' '^joint 1: .* 3.0' '^stick: 3.0' '^command: 3.0'; do
        await_line logger "$line"
    done

    echo "A stronger controller takes over, until it hangs or dies"
    robot stronger controller 5
    await_speed 3.0 stronger
    signal stronger STOP
    await_speed 3.0 controller
    signal stronger CONT
    await_speed 3.0 stronger
    kill_now stronger
    await_speed 3.0 controller

    echo "The emergency stop halts it, and its release reaches a program that starts later"
    press '!'
    await says hardware 'halted: emergency stop'
    await_line logger '^emergency stop: pressed'
    stop hardware
    await says controller 'braking: no sensor data'
    press r
    await_line logger '^emergency stop: released' 2
    robot hardware hardware
    await_speed 3.0 controller

    echo "The robot brakes when the remote control hangs, and when it is killed"
    expect_braking 'missed its deadline' signal remote STOP
    signal remote CONT
    await_speed 3.0 controller
    # Shared memory shows a death at once. Over UDP there is only silence.
    if [[ ${BORA_PORT:-} ]]; then
        expect_braking 'missed its deadline' kill_now remote
    else
        expect_braking gone kill_now remote
    fi
    start_remote
    press 2
    await_speed 2.0 controller

    kill_now controller
    await says hardware 'halted: no command'
    stop remote hardware logger
}

# expect_braking REASON COMMAND...
expect_braking() {
    local before
    before=$(count_lines controller "has $1")
    "${@:2}"
    await_line controller "has $1" $((before + 1))
    await says controller 'braking: no stick'
    await_speed 0.0 controller
}

# Each client's only request is its first, and the first client starts before any server.
test_service() {
    local client
    for client in 1 2 3; do
        start "client$client" here "$programs/service-client" 40 "$client"
        ((client > 1)) || start server here "$programs/service-server"
    done
    for client in 1 2 3; do
        finish "client$client"
        await_line "client$client" "^4$client\$"
    done
    kill_now server
}

"test_$1"
