#!/bin/bash
# shapes.sh CASE: drives bora-shapes as the DDS vendors' interoperability suite does.
# shellcheck source=tests/interop/lib.sh
source "${BASH_SOURCE%/*}/../lib.sh"
isolate "$@"
program=${BORA_BUILD:?}/tests/interop/shapes/bora-shapes
cd "$work"

# pub NAME OPTION..., and sub: on the topic $topic, unless an option names another.
topic=Square
pub() {
    start "$1" here "$program" -P -t "$topic" -x 2 --write-period 5 "${@:2}"
    await_line "$1" '^Create writer for topic'
}

sub() {
    start "$1" here "$program" -S -t "$topic" -x 2 --read-period 20 "${@:2}"
    await_line "$1" '^Create reader for topic:'
}

# sizes NAME [COLOR]
sizes() {
    sed -En "s/^[A-Za-z0-9]+ +${2:-[A-Z0-9]+} +[0-9]{3} [0-9]{3} \[([0-9]+)\].*/\1/p" "$1.out"
}

await_samples() {
    await_line "$1" "${3:-} .*\[[0-9]+\]" "$2"
}

expect_none() {
    ! has_line "$@" || fail "$1 printed: $2"
}

# expect_steps NAME CONDITION [COLOR]: awk's condition on the step from each size to the next.
expect_steps() {
    sizes "$1" "${3:-}" | awk "{ step = \$1 - last; last = \$1 } NR > 1 && !($2) { exit 1 }
                               END { if (NR < 2) exit 1 }" || fail "the steps of $1 are not: $2"
}

# expect_exit STATUS REGEX OPTION...
expect_exit() {
    local status=0
    timeout "$PATIENCE" "$program" "${@:3}" >exit.out 2>&1 || status=$?
    ((status == $1)) || fail "status $status for: ${*:3}"
    has_line exit "$2" || fail "no '$2' for: ${*:3}"
}

test_lines() {
    sub sub -c RED -k 0
    pub pub -c RED -w -z 0 --size-modulo 3 --additional-payload-size 200 --datafrag-size 64
    local on="\(\) topic: 'Square'  type: 'ShapeType' :"
    await_samples sub 7
    await_line pub "^on_publication_matched$on matched readers 1 \(change = 1\)$"
    await_line sub "^on_subscription_matched$on matched writers 1 \(change = 1\)$"
    await_line sub "^on_liveliness_changed$on \(alive = 1, not_alive = 0\)$"
    stop pub sub
    diff <(head -qn 2 pub.out sub.out && tail -qn 1 pub.out sub.out) - <<'END'
Create topic: Square
Create writer for topic: Square color: RED
Create topic: Square
Create reader for topic: Square_filtered
Done.
Done.
END
    has_line sub '^Square     RED        [0-9]{3} [0-9]{3} \[3\] \{255\}$'
    [[ $(sizes pub | sed -n 1,5p | xargs) == '1 2 3 1 2' ]] || fail "the sizes do not wrap"
    ! grep '\[' sub.out | grep -vxFf pub.out || fail "a sample changed on its way"

    expect_exit 0 '^usage' --help
    expect_exit 1 'one of -P and -S' -P -S -t Square
    expect_exit 1 'whole number' -P -t Square -k many
    expect_exit 1 'only one of' -S -t Square -c RED --cft 'x > 1'
    expect_exit 2 '^failed to create content filtered topic$' -S -t Square --cft 'z > 1'
    expect_exit 0 '^Done' -P -t Square -D t --datafrag-size 1 --num-iterations 1
    expect_exit 0 '^Done' -S -t Square -D p --periodic-announcement 5000 --num-iterations 1
    expect_exit 0 '^Done' -P -t Square -s -1 --access-scope g --time-filter 9 --num-iterations 1 \
        --periodic-announcement 500
    expect_exit 0 '^Done' -S -t Square -s 4 --lifespan 9 --num-iterations 1
}

test_matching() {
    local policy offered requested
    while IFS='|' read -r policy offered requested; do
        # shellcheck disable=SC2086 # several options
        pub pub $offered && sub sub $requested
        await_line pub "^on_offered_incompatible_qos.* : [0-9]+ \($policy\)$"
        await_line sub "^on_requested_incompatible_qos.* : [0-9]+ \($policy\)$"
        stop pub sub
        expect_none sub 'matched|\['
    done <<'END'
RELIABILITY|-b|-r
DURABILITY|-D v|-D l
DEADLINE|-f 7000|-f 5000
OWNERSHIP|-s 3|-s -1
PRESENTATION|--ordered|--ordered --access-scope t
PRESENTATION||--coherent
DATA_REPRESENTATION|-x 1|-x 2
END

    # All three would be incompatible too, if they met.
    pub pub -b -p p1 -x 1
    sub domain -p p1 -d 1
    sub topic -p p1 -t Circle
    sub partition -p p2
    sub wildcard -b -p 'p*' -x 1
    await_samples wildcard 10
    stop pub domain topic partition wildcard
    expect_none pub incompatible
    for name in domain topic partition; do
        expect_none "$name" '^on_|\['
    done
}

test_delivery() {
    pub pub -z 0 -k 0 -D l -w
    await_samples pub 5
    sub volatile -k 0
    sub durable -k 0 -D l
    sub newest -b
    sub filtered -k 0 -D l --cft 'shapesize <= 20'
    sub reading -k 0 -D l -R --cft 'shapesize = 1'
    await_samples volatile 300
    await_samples durable 300
    await_samples newest 10
    await_samples filtered 20
    await_samples reading 3
    stop volatile durable newest filtered reading pub
    (($(sizes volatile | sed -n 1p) > 5)) || fail "a volatile reader got old samples"
    (($(sizes durable | sed -n 1p) == 1)) || fail "a durable reader missed the first sample"
    expect_steps volatile 'step == 1'
    expect_steps durable 'step == 1'
    expect_steps newest 'step > 0'
    expect_steps reading 'step == 0'
    diff <(sizes filtered) <(seq 20)

    export BORA_PORT=udp:lo
    ip link set lo mtu 1500
    sub large -k 0
    pub pub -z 0 -k 0 --additional-payload-size 100000 --write-period 33
    await_line large '\] \{255\}$' 15
    stop large pub
    expect_steps large 'step == 1'
}

test_timing() {
    pub pub -f 100 --write-period 300
    sub sub -f 200
    await_line pub '^on_offered_deadline_missed.* : \(total = [0-9]+, change = [1-9]'
    await_line sub '^on_requested_deadline_missed.* : \(total = [0-9]+, change = [1-9]'
    stop pub sub

    # However slow the machine, 200 ms has room for only so many samples.
    local began=${EPOCHREALTIME/./} color
    pub pub -z 0 -k 0 --num-instances 2
    sub sub -k 0 --time-filter 200
    await_samples sub 4 BLUE
    await_samples sub 4 BLUE1
    stop sub pub
    for color in BLUE BLUE1; do
        (($(sizes sub $color | wc -l) <= (${EPOCHREALTIME/./} - began) / 200000 + 1)) ||
            fail "the time filter passed too much"
    done

    # Samples arrive in time, and expire while they wait for the next round.
    pub pub -z 0 -k 0 --lifespan 100
    sub sub -k 0 --read-period 400
    await has_gaps sub 2
    stop sub pub
    expect_steps sub 'step > 0'
}

has_gaps() {
    (($(sizes "$1" | awk 'NR > 1 && $1 > last + 1; { last = $1 }' | wc -l) >= $2))
}

test_instances() {
    sub sub -s 0 -k 0
    pub weak -s 3 -z 3 --num-instances 2
    await_line sub 'BLUE .*\[3\]'
    pub strong -s 4 -z 4
    await_line sub 'BLUE .*\[4\]' 30
    await_samples sub $(($(sizes sub BLUE1 | wc -l) + 10)) BLUE1
    stop sub weak strong
    expect_steps sub 'step >= 0' BLUE
    expect_none sub 'BLUE1 .*\[4\]'

    local state option color
    while read -r state option; do
        sub sub --num-topics 2
        # shellcheck disable=SC2086 # an option and its value, or nothing
        pub pub --num-topics 2 --num-instances 2 $option
        await_line sub '^Square  .*BLUE1 .*\['
        await_line sub '^Square1 .*BLUE1 .*\['
        stop pub
        for color in 'BLUE ' BLUE1; do
            await_line sub "^Square     $color      NOT_ALIVE_${state}_INSTANCE_STATE$"
            await_line sub "^Square1    $color      NOT_ALIVE_${state}_INSTANCE_STATE$"
        done
        stop sub
        ! grep NOT_ALIVE sub.out | grep -v "$state" || fail "the wrong state for '$option'"
    done <<'END'
DISPOSED
NO_WRITERS --final-instance-state u
DISPOSED --final-instance-state d
END
}

# rounds NAME TOPIC: a line for each round that found samples, with their colours and sizes.
rounds() {
    awk -v topic="$2" '/^Reading/ { if (line) print line; line = "" }
                       $1 == topic && /\[/ { line = line $2 $5 " " }' "$1.out"
}

has_rounds() {
    (($(rounds "$1" "$2" | wc -l) >= $3))
}

test_presentation() {
    pub pub -z 0 -k 0 --num-instances 2 --ordered --access-scope t
    sub grouped -k 0 --ordered --take-read --read-period 100
    sub written -k 0 --ordered --take-read --read-period 100 --access-scope t
    await_samples grouped 100
    await_samples written 100
    stop grouped written pub
    has_line grouped '^Reading with ordered access, iteration 0$'
    ! rounds grouped Square | grep -E 'BLUE\[.*BLUE1.*BLUE\[|BLUE1.*BLUE\[.*BLUE1' ||
        fail "instances are not grouped"
    ! grep -o 'BLUE1\?  *[0-9]' written.out | uniq -d | grep . || fail "not in writing order"

    pub pub -z 0 -k 0 --num-instances 2 --num-topics 2 --coherent --access-scope t \
        --coherent-sample-count 3
    sub sub -k 0 --num-topics 2 --coherent --access-scope t --read-period 7
    await_line sub '^Square1 .*\[' 120
    await has_rounds sub Square 2
    await has_rounds sub Square1 2
    stop sub pub
    has_line pub '^Finished Coherent Set$'
    has_line sub '^Reading coherent sets, iteration 0$'
    for topic in Square Square1; do
        # Each instance has whole sets, side by side, and the same ones as the other.
        rounds sub $topic | tr '[]' '  ' | awk '{
            half = NF / 2
            if (NF % 12 || $2 % 3 != 1) exit 1
            for (i = 2; i <= half; i += 2)
                if ($i != $2 + i / 2 - 1 || $i != $(half + i) || $(i - 1) != $1) exit 1
        } END { if (NR < 2) exit 1 }' || fail "a round showed part of a set"
    done

    # The subscriber comes first, so that both its readers are there for every set.
    local group=(-t Square -k 0 --num-topics 2 --coherent --ordered --access-scope g)
    sub sub "${group[@]}" --read-period 1
    pub pub "${group[@]}" -z 0 --num-instances 2 --coherent-sample-count 2 --write-period 1
    await_line sub '^Square1 .*\[' 120
    stop sub pub
    awk 'function check() { if (n["Square"] != n["Square1"] || n["Square"] % 4) exit 1 }
         /^Reading coherent/ { check() } /\]$/ { n[$1]++ }' sub.out ||
        fail "a round showed part of a group's set"
}

# `script` gives the subscriber a pseudo-terminal, which nobody reads while `script` is stopped.
test_terminal() {
    pub pub -k 0 -z 0 -w --num-instances 50 --additional-payload-size 100
    start terminal here script -qfec \
        "echo \$\$ >sub.pid; exec '$program' -S -t Square -x 2 -k 0" /dev/null
    await_line terminal $'^Square     BLUE49     [0-9]{3} [0-9]{3} \\[[0-9]+\\] \\{255\\}\r$'
    signal terminal STOP

    # These are many times what the terminal and the writer's window hold.
    await_samples pub $(($(sizes pub | wc -l) + 15000))
    kill -INT "$(<sub.pid)"
    await_line pub 'matched readers 0 \(change = -1\)'
    await grep -q '^State:.*zombie' "/proc/$(<sub.pid)/status"
    signal terminal CONT
    finish terminal
    stop pub
}

"test_$1"
