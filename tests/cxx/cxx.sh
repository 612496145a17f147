#!/bin/bash
# The C++ API. `cxx.sh CASE [udp cyclone]`, with CXX_TESTS naming the program of its tests.
# shellcheck source=tests/interop/case.sh
source "${0%/*}/../interop/case.sh"

RELIABILITY_POLICY=11

test_api() {
    "$CXX_TESTS" api
}

test_compat() {
    "$CXX_TESTS" compat
}

test_lifetimes() {
    "$CXX_TESTS" lifetimes
}

# expect_cause TEST REGEX...
expect_cause() {
    local cause
    start "$1" here "$CXX_TESTS" mistakes "$1"
    finish "$1"
    for cause in "${@:2}"; do
        grep -Eq "^bora: warning: .*$cause" "$work/$1.err" || fail "$1 did not print: $cause"
    done
}

test_mistakes() {
    expect_cause reliable_against_best_effort "topic 'Test'.*RELIABILITY"
    expect_cause another_type "topic 'Test'.*test::Label.*test::Count"
    expect_cause another_type_name "topic 'Test'.*test::Tally.*different names"
    expect_cause listener_throws 'DATA_AVAILABLE.*the arm is jammed' '2 so far'
}

has_goodbyes() {
    (($(grep -c 'said goodbye' "$work/watcher.err") == $1))
}

test_exit() {
    local name count=0
    start watcher here env BORA_LOG=info "$CXX_TESTS" exit watcher
    for name in on_the_stack in_a_listener with_a_thread_writing in_a_global after_a_fork; do
        # The first three leave the engine open, and LeakSanitizer cannot see into its mappings.
        start "$name" here env ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=$((count >= 3))" \
            "$CXX_TESTS" exit "$name"
        finish "$name"
        await_line watcher '^last' $((++count))
        await has_goodbyes $count
    done
}

test_examples() {
    start subscriber here "$BORA_BUILD/api/examples/cxx/cxx-subscriber"
    start publisher here "$BORA_BUILD/api/examples/cxx/cxx-publisher"
    finish publisher
    finish subscriber
    await_line subscriber '^frame 39: 21.5 degrees$'
    sort -c -u -n -k 2 "$work/subscriber.out"
}

# side NAME bora|cyclone ARGUMENT...: as `peer`, but Bora's is the C++ one.
side() {
    if [[ $2 == bora ]]; then
        start "$1" a env BORA_PORT="$port" "$BORA_BUILD/tests/cxx/peer-cxx" "${@:3}"
        await_line "$1" '^ready'
    else
        peer "$@"
    fi
}

send_reliably() {
    side sub "$to" sub
    side pub "$from" pub --size "$1" --count 50
    await_match
    signal pub USR1
    expect_samples sub 0 49 "$1"
    stop pub
    await has_matches sub 0
    [[ $to != bora ]] || await_line sub '^gone key 0$'
    stop sub
}

refuse_best_effort() {
    side sub "$to" sub
    side pub "$from" pub --best-effort
    await_line sub "^incompatible $RELIABILITY_POLICY"
    await_line pub "^incompatible $RELIABILITY_POLICY"
    stop pub sub
}

test_cyclone() {
    both_ways send_reliably 64
    both_ways send_reliably 100000
    both_ways refuse_best_effort

    echo "A late joiner gets one sample, whatever the writer's history"
    side pub bora pub --transient-local --depth 5 --count 10
    write_round 64
    side sub cyclone sub --transient-local
    expect_samples sub 9 9
    stop pub sub
}

run_case "$@"
