#!/bin/bash
# Recording real Cyclone DDS and Fast DDS programs, and playing to them.
# shellcheck source=tests/recording/common.sh
source "${0%/*}/common.sh"
# shellcheck source=tests/encodings/stacks.sh
source "${0%/*}/../encodings/stacks.sh"
network=add_hosts

# replays WRITER READER...: each reader gets from the recording what the writer did, for every kind
# of type and key.
replays() {
    local reader matches=$((($# - 1) * ${#types[@]}))
    record --all
    run "$1" pub reliable 0 1
    await holds ".samples == 6 * ${#types[@]}"
    signal "$1-pub" USR1
    await holds "[.writers[] | select(.keyed) | .disposed >= 2] | all"
    stop recorder "$1-pub"
    for reader in "${@:2}"; do
        run "$reader" sub reliable
    done
    # In two parts, since the end of an instance that has unread samples gets no entry of its own.
    cp "$file" "$work/ends.db3"
    sql 'DELETE FROM bora_events WHERE kind != 0'
    file=$work/ends.db3 sql 'DELETE FROM messages'
    launch player play "$file" --readers "$matches" --rate 1000 --linger 300
    for reader in "${@:2}"; do
        expect_values "$reader" {,1}{0,1,2}
    done
    launch ender play "$work/ends.db3" --readers "$matches" --rate 1000 --linger 300
    for reader in "${@:2}"; do
        expect_ends "$reader" 0
        stop "$reader-sub"
    done
    stop player ender
}

test_cyclone() {
    replays cyclone cyclone bora fastdds
}

test_fastdds() {
    replays fastdds bora
    # Fast DDS 2 marks what it writes of the other types, and its own reader refuses that.
    keyed=(JustPadded LongKey Reordered NestedKey)
    types=("${keyless[@]}" "${keyed[@]}")
    rm "$file"
    replays fastdds fastdds
}

test_bora() {
    replays bora cyclone fastdds
}

# endpoints TOPICS: each writer's topic, type and QoS, as others see them.
endpoints() {
    must gives 0 ls --json "$1"
    jq -cS '.topics[].writers[] | [.topic, .type, .keyed, .qos]' "$work/last.out" | sort
}

test_policies() {
    local before
    record 'P/*' --exclude P/noise
    cyclone other writer,P/latched,Command,durable,partition=arm,exclusive,by_source \
        writer,P/stream,Command,best_effort,deadline=200000,manual=300000,budget=7,xcdr=2 \
        writer,{P/noise,Q},Command
    await holds '.writers | map(.samples > 0) == [true, true]'
    before=$(endpoints 'P/[ls]*')
    must gives 0 type P/stream
    cp "$work/last.out" "$work/type.idl"
    stop recorder other
    must holds '.writers | map(.topic) == ["P/latched", "P/stream"] and .[0].partitions == ["arm"]'

    # Readers that come after the end get what is latched, in its partition.
    launch player play "$file" --rate 1000 --linger 300
    expect player
    await has_complained player 'no reader so far'
    must diff <(echo "$before") <(endpoints 'P/*')
    must gives 0 type P/stream
    must diff "$work/type.idl" "$work/last.out"
    cyclone late reader,P/latched,Command,reliable,durable,partition=arm,exclusive,by_source
    await_line late '^sample P/latched 7 0 -0.25'
    stop player late
}

# The stronger writer's process dies, and the weaker takes over long before its participant expires.
test_ownership() {
    local owner=(pub Speed --idl "$idl" --type robot::KeyedLevel --ownership exclusive --rate 50)
    record Speed
    launch weak "${owner[@]}" --strength 1 --lease 300 '{"id": 1, "value": 1}'
    await holds '.samples > 0'
    launch strong "${owner[@]}" --strength 2 --lease 0.5 '{"id": 1, "value": 2}'
    await holds '.writers[1].samples > 0'
    signal strong KILL
    finish strong 137 2>/dev/null
    holds true
    await holds ".writers[0].samples > $(jq .writers[0].samples "$work/info.out") + 5"
    stop recorder weak
    launch shown echo Speed
    launch player play "$file" --readers 2 --loop --rate 4
    await shows_takeover
    stop player shown
}

shows_takeover() {
    [[ $(tr -d '\n' <"$work/shown.out") == *'"value":2'*'"value":1'* ]]
}

# A keyed writer that does not tell its type, beside one whose partition is not chosen.
test_untyped() {
    record Owned -p arm
    cyclone other writer,Owned,Command,only_name=robot::Command,durable,exclusive,partition={arm,leg}
    await holds '.samples == 1'
    signal other USR1
    await holds '.writers | map([.type_known, .disposed]) == [[false, 1]]'
    stop recorder other
    cyclone late reader,Owned,Command,reliable,exclusive,partition=arm
    play 1 --rate 1000
    await_line late '^sample Owned 7 0'
    await_line late '^ended Owned 7 disposed'
}

# The writer has gone before the recording starts.
test_stored() {
    launch service durability --store "$work/store"
    expect service
    must gives 0 pub Gain --idl "$idl" --type robot::KeyedLevel --durability persistent \
        --timeout "$PATIENCE" '{"id": 1, "value": 5}'
    record Gain
    await holds '.writers | map([.durability, .samples]) == [["PERSISTENT", 1]]'
    stop recorder service
    launch shown echo Gain --count 1
    launch player play "$file" --readers 1 --linger 300
    finish shown
    must has_line shown '"value":5'
    stop player
}

test_choices() {
    local began
    record Interop Other
    host=b peer pub cyclone pub --count 5
    await_line pub '^matched 1'
    signal pub USR1
    await holds '.samples == 5'
    peer other bora pub --topic Other --on-match
    await holds '.samples == 6'
    stop pub
    await holds '.writers[0].disposed == 1'
    stop recorder other

    # Each time round has every sample, although its writer left in the recording.
    peer sub fastdds sub --topic rt/new
    launch player play "$file" 'Int*' --rename Interop=/new --loop --rate 1000 --readers 1
    await_line sub '^sample 4 ' 3
    stop player sub
    must diff <(seq -f 'sample %g' 0 4; seq -f 'sample %g' 0 4) \
        <(grep -o '^sample [0-9]*' "$work/sub.out" | head -n 10)

    # Only the least time can be checked on a busy machine.
    sql 'UPDATE bora_events SET timestamp = 1e18 + (count - 1) * 1e8 WHERE kind = 0;
         DELETE FROM bora_events WHERE kind != 0'
    launch shown echo Interop --info --count 10 -p moved
    began=$EPOCHREALTIME
    play 1 Interop --rate 0.5 -p moved
    play 1 -x Other --rate 100 -p moved --keep-timestamps
    finish shown
    # shellcheck disable=SC2016 # the variable is jq's
    must jq -se --argjson began "$began" 'map(.time) | .[0] > $began and .[4] > $began + 0.8 and
        all(.[5:][]; . < $began)' "$work/shown.out"
}

run_case "$@"
