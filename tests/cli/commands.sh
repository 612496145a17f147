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
    must says 2 "--ownership must be one of shared, exclusive, not 'mine'" pub t --ownership mine '{}'
    must says 2 '--depth needs --latch' pub t --depth 2 '{}'
    must says 2 'cannot latch' pub t --durability TRANSIENT_LOCAL --reliability best-effort '{}'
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
    expect own
    must satisfies 0 "(.participants | map(select(.process != \"bora\") |
        [.vendor, .process, .pid, .host, .lease]) | sort ==
        [[\"Bora\", \"peer-bora\", ${pids[own]}, \"$HOSTNAME\", 300],
         [\"Cyclone DDS\", \"cli-cyclone\", ${pids[other]}, \"$HOSTNAME\", 10]]) and
        any(.participants[].locators.data[]; startswith(\"192.0.2.2:\")) and
        (.topics | map(.name) == [\"Interop\", \"Level\", \"odd\"]) and
        (.topics[1].writers[0].qos | .durability == \"TRANSIENT_LOCAL\" and .deadline == 2.5) and
        .topics[2].writers[0].type == \"a\\\"b\\\\&\\u001b[2J\\n\\\\xff\\u202e\"" ls --json
    meanwhile must says 0 'odd  a"b\&\x1b[2J\x0a\xff\xe2\x80\xae' ls
    meanwhile must says 0 'robot::Level, RELIABLE, TRANSIENT_LOCAL, XCDR1, KEEP_ALL, deadline 2500 ms' ls 'L*'
    meanwhile must says 0 'label="odd\na\"b\\&amp;\\x1b[2J\\x0a\\xff\\xe2\\x80\\xae"];' ls --dot
    meanwhile must says 1 'a"b\&\x1b[2J' type odd
    meanwhile must satisfies 0 'map(.type) == ["robot::Level", "robot::RealLevel"] and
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
    launch rates hz rt/late --json --interval 0.2

    meanwhile echoes latched
    meanwhile echoes unhurried
    count=20 meanwhile echoes unlike --best-effort
    meanwhile echoes bare --idl "$idl"
    meanwhile must satisfies 0 'test("^0001....07000000")' echo bare --count 1
    meanwhile must satisfies 0 '.blob | length == 200000 and startswith("0102ff00")' echo big -n 1
    meanwhile must satisfies 0 '. == {joint: 0, serial: 0, speed: 0, note: "", gait: "IDLE", blob: []}' \
        type --sample big
    meanwhile must says 1 "member 'id' differs" echo latched --idl "$idl" --type robot::KeyedLevel
    rejoin
    must says 0 'struct Command' type big
    mv "$work/last.out" "$work/learnt.idl"
    as=last echoes latched --idl "$work/learnt.idl"
    # It ends with its reader, even while nothing comes.
    on a "$bora" echo latched | head -n 1 >/dev/null

    # There is no rate for an interval in which the writer is held up.
    await_line rates '"rate":[0-9]'
    stop rates
    must jq -se 'all(.lost == 0) and (map(select(.rate)) | all((.rate * .period - 1 | fabs) < 1e-9 and
        .shortest <= .period and .period <= .longest and .jitter <= .longest and
        (.bytes_per_second / .rate | round) == 56))' "$work/rates.out"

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

# launch_fed NAME pub ARGUMENT...: its input is what is written to descriptor 3. It expects "other".
launch_fed() {
    mkfifo "$work/$1.in"
    exec 3<>"$work/$1.in"
    # shellcheck disable=SC2016 # for the inner shell
    start "$1" a bash -c 'exec "$@" <"$0" 3>&-' "$work/$1.in" "$bora" "${@:2}" \
        --expect "${pids[other]}"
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
        writer,raw,Command,durable,only_name=Other reader,grouped,Command,reliable,group
    local typed=(--idl "$idl" --type robot::Command)
    meanwhile delivers learnt
    meanwhile delivers given "${typed[@]}"
    meanwhile delivers /ros
    meanwhile delivers strict
    meanwhile delivers grouped
    meanwhile delivers bare "${typed[@]}"
    meanwhile must says 1 "nothing was written: 1 reader on topic 'left', 0 matched: the writer's partition" \
        pub left --timeout 0 "$command"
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

    # Nothing tells a writer when a best-effort reader has matched it, so the reader is asked.
    launch_fed unsure pub lossy --defaults --timeout "$PATIENCE"
    echo '{}' >&3
    await_line other '^matched lossy 1'
    echo "$command" >&3
    await_line other "^sample lossy $received\$"
    stop unsure

    # A reader that never acknowledges is no success.
    launch witness echo learnt
    launch_fed unheard pub learnt --defaults --latch --timeout "$PATIENCE"
    echo '{"joint": 9}' >&3
    await_line other '^sample learnt 9 '
    signal other STOP
    echo '{"joint": 10}' >&3
    await_line witness '"joint":10'
    signal unheard INT
    finish unheard 1
    must has_complained unheard 'not all was delivered'
}

test_partitions() {
    cyclone robots writer,arms,Command,partition={left,right} reader,arms,Command,partition=left \
        reader,arms,Command,partition=spare writer,lone,Command,partition=left \
        writer,home,Command{,\,partition=right} writer,twice,Command{,} writer,{/,rt/}near,Command \
        'writer,wild,Command,partition=arm?'
    local from='[., inputs] | map(.partitions) | unique'
    meanwhile must says 1 'are in different partitions: give --partition one of ' echo arms
    meanwhile must satisfies 0 "$from"' == [["right"]]' echo arms --info -n 40 --partition right
    meanwhile must satisfies 0 "$from"' == [["left"]]' echo arms --info -n 40 -p 'l*' -p none
    meanwhile must satisfies 0 "$from"' == [[]]' echo home --info -n 40 -p ''
    meanwhile must satisfies 0 '.partitions == ["arm?"]' echo wild --info -n 1 -p arm2
    meanwhile must says 0 "reading partition 'left'" echo lone -n 1
    meanwhile must satisfies 0 '.partitions == ["right"] and (.program | startswith("cli-cyclone["))' \
        hz arms --json -n 1 --interval 0.2 -p right
    meanwhile must satisfies 0 '.topics | map([.name, (.writers, .readers | map(select(.process != "bora")) | length)]) ==
        [["arms", 1, 1], ["lone", 1, 0]]' ls --json -p left
    meanwhile must gives 0 why arms -p left
    meanwhile must gives 1 why arms
    meanwhile must satisfies 1 'any(.findings[]; .cause == "other_partition")' why arms --json -p spare
    meanwhile must says 1 "there is a writer on 'lone' in partition 'left'" type lone -p right

    launch all echo arms --info
    launch rates hz arms
    launch home echo home
    launch twice echo twice
    launch near echo /near
    await_line all '"partitions":\["left"\]'
    await_line all '"partitions":\["right"\]'
    await_line rates "in partition 'left'"
    await_line rates "in partition 'right'"
    await has_complained home "a writer in partition 'right' is left out"
    await has_complained twice 'from more than one writer'
    await has_complained near 'is another topic, and is left out'
    await_line home . 30
    stop all rates home twice near
    must jq -se 'map(.serial) == [range(.[0].serial; .[0].serial + length)]' "$work/home.out"
    rejoin
    must says 1 'recorded in another partition' pub arms -p spare --timeout "$PATIENCE" <"$work/all.out"
}

# What a pub writes, an echo records; a second pub replays that, and a second echo records the same.
test_replay() {
    local typed=(--idl "$idl" --type robot::Command) topic
    cyclone other reader,{second,kept},Command,reliable reader,open,OpenKeyed,reliable
    launch first echo first --info
    launch second echo second --info
    launch_fed source pub first "${typed[@]}" --latch --depth 9 --defaults
    echo "$command" '{"joint": 4, "speed": "NaN", "note": [255]} {"joint": 5, "speed": -0.0}' >&3
    await_line first '"event"' 3
    echo '{"event": "disposed", "key": {"joint": 3}} {"event": "unregistered", "key": {"joint": 4}}
        {"event": "unregistered", "key": {"joint": 77}} {"joint": 6}' >&3
    await_line first '"joint":6'
    stop first source
    launch_fed replay pub second "${typed[@]}" --latch --depth 9 --paced
    head -n 1 "$work/first.out" >&3
    await_line second '"event"'
    tail -n +2 "$work/first.out" >&3
    await_line second '"joint":6'
    await_line other '^ended second 3 disposed'
    await_line other '^ended second 4 unregistered'
    stop second replay
    must jq -se 'map(.event) == ["data", "data", "data", "disposed", "unregistered", "data"]' "$work/first.out"
    must diff <(jq -c '[.event, .data, .key]' "$work/first.out") <(jq -c '[.event, .data, .key]' "$work/second.out")

    # Cyclone DDS 0.10 has its own form for the key of an appendable type.
    echo '{"id": 8, "value": 1} {"event": "disposed", "key": {"id": 8}}' |
        must gives 0 pub open --timeout "$PATIENCE"
    await_line other '^ended open 8 disposed'

    # Leaving disposes nothing.
    delivers kept
    await_line other '^ended kept 3 '
    must has_line other '^ended kept 3 unregistered'

    for topic in "'joint' is missing|\"key\": {}" "neither a 'key' nor|\"key\": null" \
        'neither a sample nor|"key": {"joint": 3}, "tiem": 1' "takes no 'data'|\"data\": {}"; do
        meanwhile must says 1 "${topic%|*}" pub kept "${typed[@]}" --defaults "{\"event\": \"disposed\", ${topic#*|}}"
    done
    rejoin
}

test_latch() {
    local typed=(--idl "$idl" --type robot::Command)
    launch latch pub late "${typed[@]}" --latch --deadline 5 --ownership exclusive --strength 4 \
        --liveliness MANUAL_BY_TOPIC --lease 600 --by-source-timestamp --coherent --lifespan 900 \
        --representation xcdr2 -p 'arm*' "$command"
    must satisfies 0 '.data.joint == 3' echo late --info -n 1
    expect latch
    must satisfies 0 '.topics[0].writers[0].qos | .durability == "TRANSIENT_LOCAL" and .deadline == 5 and
        .ownership_strength == 4 and .lifespan == 900 and .representation == "XCDR2"' ls --json late
    cyclone other reader,late,Command,reliable,durable,deadline=9000,exclusive,manual=900000,by_source,coherent,xcdr=2,partition=arm1 \
        reader,split,Command,reliable{,\,exclusive}
    await_line other "^sample late $received\$"
    stop latch
    must says 0 'gets nothing: OWNERSHIP' pub split --ownership shared --timeout "$PATIENCE" "$command"
}

# Fast DDS 3 tells its type, and 2.9 does not. Its writer must survive a second reader coming and going.
test_fastdds() {
    local typed=(--idl "${0%/*}/../../bench/perf/keyed_seq.idl")
    local learnt='.baggage | length == 52' by_name=false
    if [[ $(ldd "$BORA_BUILD/bench/peers/peer-fastdds") == *libfastrtps* ]]; then
        learnt='startswith("00010000")' by_name=true
    fi
    peer writer fastdds pub --stream
    peer own bora sub
    await_line own '^sample'
    must satisfies 0 "$learnt" echo Interop --count 1
    must satisfies 0 '.baggage | length == 52' echo Interop --count 1 "${typed[@]}"
    stop own
    peer reader fastdds sub
    # Fast DDS 2 does not tell its process, so it cannot be expected.
    BORA_LOG=info launch_gated why --json Interop
    await has_discovered gated 2
    open_gate
    finish gated
    must jq -e '.readers[0] | .vendor == "Fast DDS" and (.pairs[0].by_name_alone != null) == '"$by_name"' and
        (.program | endswith("at 192.0.2.2, Fast DDS"))' "$work/gated.out"
    must gives 0 pub Interop "${typed[@]}" --timeout "$PATIENCE" '{"seq": 9, "keyval": 3, "baggage": []}'
    await_line reader '^sample 9 key 3 '
}

has_discovered() {
    (($(grep -c 'Fast DDS.*discovered$' "$work/$1.err") >= $2))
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
