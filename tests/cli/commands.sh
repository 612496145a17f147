#!/bin/bash
# bora ls, type, echo, hz and pub, against Cyclone DDS and Fast DDS.
# shellcheck source=tests/cli/common.sh
source "${0%/*}/common.sh"

written='"speed":-0.25,"note":"é \"\u001b[2J\"","gait":"WALK","blob":[1,2,255]}'
command='{"joint": 3, "serial": "18446744073709551615", "speed": 1.5, "note": "go", "gait": "WALK", "blob": "0102"}'
received="3 18446744073709551615 1.5 'go' 1 2"

test_usage() {
    local name
    for name in $("$bora" help | sed -En 's/^  ([a-z]+) .*/\1/p'); do
        must says 0 "  bora $name" "$name" --help
    done
    must says 2 "there is no command 'lss'" lss
    must says 2 'expected TOPIC' why
    must says 2 'an argument is empty' echo ''
    must says 2 "unexpected argument 'b'" why a b
    must says 2 "unknown option '--fast'" echo t --fast
    must says 2 "--count must be a whole number from 1 to 1e+15, not '1.5'" echo t --count 1.5
    must says 2 '--domain is given twice' ls -d 1 -d 2
    must says 2 '--type needs --idl' pub t --type T '{}'
    must says 1 'no-such.idl' pub t --idl no-such.idl '{}'
    must says 1 'has no type Comand; give --type one of robot::Command,' pub t --idl "$idl" --type Comand '{}'
    must says 1 'not JSON: column 8' pub t '{"a":1,}'
    must says 1 'an integer past 63 bits goes in quotes' pub t '{"a": 9223372036854775808}'
    must says 1 nothing0 ls --port udp:nothing0
    must test ! -s "$work/last.out"
    if "$bora" help >/dev/full 2>"$work/last.err"; then
        fail "lost output went unnoticed"
    fi
    must on a bash -c "exec '$bora' ls --wait 0 >&- 2>&-"
    # A controller's placement is not for the tool that looks at it.
    BORA_WORKER_CPUS=1000,1001 BORA_TOPIC_WORKERS=t:1 must gives 0 ls --wait 0
}

test_ls() {
    local hostile=$'a"b\\&\e[2J\n\xff\xe2\x80\xae'
    launch watch ls --watch --json
    cyclone other "writer,odd,Level,only_name=$hostile,partition=$hostile" \
        writer,Level,Level,durable,deadline=2500 reader,Level,RealLevel
    peer own bora sub
    await satisfies 0 "(.participants | map(select(.process != \"bora\") |
        [.vendor, .process, .pid, .host, .lease]) | sort ==
        [[\"Bora\", \"peer-bora\", ${pids[own]}, \"$HOSTNAME\", 300],
         [\"Cyclone DDS\", \"cli-cyclone\", ${pids[other]}, \"$HOSTNAME\", 10]]) and
        any(.participants[].locators.data[]; startswith(\"192.0.2.2:\")) and
        (.topics | map(.name) == [\"Interop\", \"Level\", \"odd\"]) and
        (.topics[1].writers[0].qos | .durability == \"TRANSIENT_LOCAL\" and .deadline == 2.5) and
        .topics[2].writers[0].type == \"a\\\"b\\\\&\\u001b[2J\\n\\\\xff\\u202e\"" ls --json
    meanwhile await says 0 'odd  a"b\&\x1b[2J\x0a\xff\xe2\x80\xae' ls
    meanwhile await says 0 'robot::Level, RELIABLE, TRANSIENT_LOCAL, XCDR1, KEEP_ALL, deadline 2500 ms' ls 'L*'
    meanwhile await says 0 'label="odd\na\"b\\&amp;\\x1b[2J\\x0a\\xff\\xe2\\x80\\xae"];' ls --dot
    meanwhile await says 1 'a"b\&\x1b[2J' type odd
    meanwhile await satisfies 0 'map(.type) == ["robot::Level", "robot::RealLevel"] and
        (.[1].idl | contains("float value;"))' type --json Level
    rejoin
    must test "$(cat "$work"/{check*,last}.{out,err} | grep -Ec $'\e|\xff|\xe2\x80\xae')" = 0
    # Colour is for a terminal.
    on a script -qec "TERM=xterm NO_COLOR= '$bora' help" /dev/null >"$work/terminal.out"
    must has_line terminal $'^\e\\[1mCommands'

    await_line watch '"event":"new","endpoint".*"process":"cli-cyclone"' 3
    stop other
    await_line watch '"event":"gone","endpoint".*"process":"cli-cyclone"' 3
    await_line watch '"event":"gone","participant".*"process":"cli-cyclone"'
    stop watch own
}

# echoes TOPIC [OPTION]...: one sample, or $count.
echoes() {
    must gives 0 echo --count "${count:-1}" "$@"
    must grep -Fq -- "$written" "$work/$as.out"
}

test_echo() {
    launch early echo rt/late --count 20
    launch both echo /mixed --info
    await has_complained early "waiting for a writer on 'rt/late'"
    cyclone other writer,rt/late,Command writer,rt/mixed,Command writer,rt/mixed,Command,best_effort,xcdr=2,exclusive \
        'writer,rt/mixed,Command,partition=arm?/*' writer,latched,Command,durable \
        writer,bare,Command,only_name=robot::Command writer,big,Command,blob=100000 \
        writer,unhurried,Command,budget=50 writer,unlike,Command,durable writer,unlike,Command,best_effort
    finish early
    must test "$(grep -Fc -- "$written" "$work/early.out")" = 20
    must jq -se 'map(.serial) == [range(.[0].serial; .[0].serial + 20)]' "$work/early.out"
    launch events echo latched --info

    meanwhile echoes latched
    meanwhile echoes unhurried
    count=20 meanwhile echoes unlike --best-effort
    meanwhile echoes bare --idl "$idl"
    meanwhile must satisfies 0 'test("^0001....07000000")' echo bare --count 1
    meanwhile must satisfies 0 '.blob | length == 200000 and startswith("0102ff00")' echo big -n 1
    meanwhile await satisfies 0 '.samples > 1 and .lost == 0 and (.rate * .period - 1 | fabs) < 1e-9 and
        .shortest <= .period and .period <= .longest and .jitter <= .longest and
        (.bytes_per_second / .rate | round) == 56' hz rt/late --count 1 --json
    meanwhile await satisfies 0 '. == {joint: 0, serial: 0, speed: 0, note: "", gait: "IDLE", blob: []}' \
        type --sample big
    meanwhile must says 1 "member 'id' differs" echo latched --idl "$idl" --type robot::KeyedLevel
    rejoin
    await says 0 'struct Command' type big
    mv "$work/last.out" "$work/learnt.idl"
    as=last echoes latched --idl "$work/learnt.idl"
    # It ends with its reader, even while nothing comes.
    on a "$bora" echo latched | head -n 1 >/dev/null

    await_line events '"event":"data"'
    signal other USR1
    await_line events '"event":"disposed".*"key":\{"joint":7\}'
    await hears_three
    stop both events
    must test "$(grep -c match "$work/both.err")" = 0
    must test "$(grep -c '^incompatible unlike' "$work/other.out")" = 0
    must jq -se 'map(select(.data) | [.writer, .sequence]) | length == (unique | length)' "$work/both.out"
}

hears_three() {
    (($(grep -Eo '"writer":"[^"]*"' "$work/both.out" | sort -u | wc -l) == 3))
}

# delivers TOPIC [OPTION]...: the reader gets the command.
delivers() {
    must gives 0 pub --timeout "$PATIENCE" "$@" "$command"
    await_line other "^sample (rt)?$1 $received\$"
}

# Nothing promises that one try is enough.
delivers_best_effort() {
    gives 0 pub lossy --timeout "$PATIENCE" "$command" && has_line other "^sample lossy $received\$"
}

# feeds JOINT NAME REGEX: writes a line to descriptor 3, and says whether one like it has come out.
feeds() {
    echo "{\"joint\": $1}" >&3
    has_line "$2" "$3"
}

# Its threads run on until one of them has been scheduled to take the signal.
is_stopped() {
    [[ $(awk '/^State:/ { print $2 }' "/proc/${pids[$1]}"/task/*/status | sort -u) == T ]]
}

has_counted() {
    (($(jq -s 'map(.samples) | add // 0' "$work/counter.out") >= $1))
}

# Output that nobody reads holds up no writer, not even one that keeps all for a reliable reader.
# Nor does it keep the program from ending.
test_stalled_echo() {
    mkfifo "$work/pipe"
    exec 3<>"$work/pipe"
    start stalled a bash -c "exec '$bora' echo big >'$work/pipe'"
    mkfifo "$work/blocked"
    exec 4<>"$work/blocked"
    start blocked a bash -c "exec '$bora' echo big >'$work/blocked'"
    cyclone other writer,big,Command,blob=1000000
    must read -rn 1 -t "$PATIENCE" -u 4
    signal blocked INT
    must read -rn 1 -t "$PATIENCE" -u 3
    launch counter hz big --json --interval 0.1
    await has_counted 40
    stop counter
    signal other STOP
    start drain here dd if="$work/pipe" of=/dev/null bs=1M
    await has_complained stalled 'samples were left out'
    stop stalled
    finish blocked
}

test_pub() {
    cyclone other reader,{learnt,given,rt/ros,stream,refused,copy,raw_copy},Command,reliable \
        reader,lossy,Command reader,left,Command,reliable,partition=left \
        reader,strict,Command,reliable,durable,deadline=9000,exclusive,manual=9000,by_source,coherent,xcdr=2 \
        reader,bare,Command,reliable,only_name=robot::Command writer,original,Command,durable \
        writer,raw,Command,durable,only_name=Other
    local typed=(--idl "$idl" --type robot::Command)
    meanwhile delivers learnt
    meanwhile delivers given "${typed[@]}"
    meanwhile delivers /ros
    meanwhile await delivers_best_effort
    meanwhile delivers strict
    meanwhile delivers bare "${typed[@]}"
    meanwhile await says 1 "nothing was written: 1 reader on topic 'left', 0 matched: the writer's partition" \
        pub left --timeout 1 "$command"
    meanwhile must says 1 'nothing was written: no reader' pub nobody --timeout 0 "${typed[@]}" "$command"
    meanwhile must says 1 "'speed' is missing" pub refused "${typed[@]}" "${command/\"speed\": 1.5,/}"
    meanwhile must says 1 "'joint' must be a whole number" pub refused "${typed[@]}" "${command/3/3.5}"
    rejoin
    must test "$(grep -Ec '^sample (left|refused)' "$work/other.out")" = 0
    meanwhile delivers left --partition left

    # What is good is delivered, in order, up to the first line that is not.
    {
        printf '\xef\xbb\xbf'
        seq -f '{"serial": %g}' 0 1998
        printf '{\r\n"serial": 1999\r\n}\r\n{"serial": -1}\n{"serial": 5}\n'
    } | must says 1 "line 2003: 'serial' must be" pub stream --defaults --timeout "$PATIENCE"
    await_line other '^sample stream 0 1999 '
    must diff <(seq 0 1999) <(awk '$1 == "sample" && $2 == "stream" { print $4 }' "$work/other.out")

    on a "$bora" echo original -n 1 | must gives 0 pub copy --timeout "$PATIENCE"
    on a "$bora" echo raw -n 1 2>/dev/null | must gives 0 pub raw_copy --timeout "$PATIENCE"
    await_line other "^sample (raw_)?copy 7 0 -0.25 'é " 2
    rejoin

    # A reader that never acknowledges is no success.
    mkfifo "$work/lines"
    exec 3<>"$work/lines"
    launch witness echo learnt
    start unheard a bash -c "exec '$bora' pub learnt --defaults --timeout $PATIENCE <'$work/lines'"
    await feeds 9 other '^sample learnt 9 '
    signal other STOP
    await is_stopped other
    await feeds 10 witness '"joint":10'
    signal unheard INT
    finish unheard 1
    must has_complained unheard 'not all was delivered'
}

# Fast DDS 2.9 tells no type. Its writer must survive a second reader coming and going.
test_fastdds() {
    local typed=(--idl "${0%/*}/../../bench/perf/keyed_seq.idl")
    peer writer fastdds pub --stream
    peer own bora sub
    await_line own '^sample'
    must satisfies 0 'startswith("00010000")' echo Interop --count 1
    must satisfies 0 '.baggage | length == 52' echo Interop --count 1 "${typed[@]}"
    stop own
    peer reader fastdds sub
    meanwhile await satisfies 0 '.readers[0] | .vendor == "Fast DDS" and .pairs[0].by_name_alone != null' \
        why --json Interop
    must gives 0 pub Interop "${typed[@]}" --timeout "$PATIENCE" '{"seq": 9, "keyval": 3, "baggage": []}'
    await_line reader '^sample 9 key 3 '
    rejoin
}

# The program at both ends, on its default port, with a ROS 2 message.
test_itself() {
    local twist=${0%/*}/../types/ros/geometry_msgs/msg/Twist.msg
    export BORA_PORT=
    launch listener echo /cmd_vel --count 2
    must gives 0 pub /cmd_vel --idl "$twist" --timeout "$PATIENCE" -n 2 --defaults '{"linear": {"x": 0.1}}'
    finish listener
    must has_line listener '^\{"linear":\{"x":0.1,"y":0,"z":0\},"angular":\{"x":0,"y":0,"z":0\}\}$' 2

    # Wide characters of two sizes are kept apart, and a learnt type has the right ones.
    echo 'struct Wide { wstring text; };' >"$work/wide.idl"
    launch wide pub wide --idl "$work/wide.idl" --wchar32 --timeout "$PATIENCE" --rate 50 '{"text": "é€"}'
    must says 1 'takes 4 bytes for the writer and 2 for the reader' echo wide --idl "$work/wide.idl"
    must satisfies 0 '.text == "é€"' echo wide --count 1
    stop wide
}

run_case "$@"
