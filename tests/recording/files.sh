#!/bin/bash
# The recording's format, plain ROS 2 bags, and files that are neither.
# shellcheck source=tests/recording/common.sh
source "${0%/*}/common.sh"

version_1=${0%/*}/version_1.db3

# refuses TEXT: both commands fail on $file, and say so.
refuses() {
    must says 1 "$1" info "$file"
    must says 1 "$1" play "$file"
}

# changed SQL: sets $file to a copy of the committed recording, with that change.
changed() {
    file=$work/changed.db3
    cp --no-preserve=mode "$version_1" "$file"
    sql "$1"
}

test_usage() {
    local hostile=$'a\'"\e[2J\n\xff'
    file=$work/run.db3
    must says 2 'either topics' record "$file"
    must says 2 'either topics' record "$file" t --all
    must says 2 'takes OLD=NEW' play "$version_1" --rename a=
    must says 2 'no end' play "$version_1" --loop --linger 1
    must says 1 "has no topic 'Nothing'" play "$version_1" Nothing
    must says 1 "has no topic 'Nothing'" play "$version_1" --rename Nothing=a
    must says 1 'cannot be created: No such file' record "$work/no/run.db3" t
    must says 0 'has 0 samples' record "$file" t --duration 0.01
    must test "$(echo "$file"*)" = "$file"
    must says 1 'has no sample to play' play "$file" --loop
    echo precious >"$file"
    must says 1 'exists already' record "$file" t
    must says 1 nonsense record "$file" t --overwrite --port nonsense
    must test "$(<"$file")" = precious

    # Names stay text, and ROS's go by ROS's names.
    record --all --overwrite
    cyclone other "writer,odd,Command,durable,only_name=$hostile,partition=${hostile/[/}" \
        writer,rt/arm/command,Command,durable,only_name=robot::msg::dds_::Command_
    await holds '.samples == 2'
    stop recorder other
    must says 0 $'a\'"\\x1b[2J\\x0a\\xff, RELIABLE, TRANSIENT_LOCAL, partition' info "$file"
    must test "$(cat "$work"/{last.out,recorder.err} | grep -Ec $'\e|\xff')" = 0
    must test "$(sql "SELECT name, type, serialization_format, count(*) FROM topics JOIN messages
        ON topic_id = topics.id WHERE name != 'odd'")" = '/arm/command|robot/msg/Command|cdr|1'

    # Without Bora's tables it is a plain bag.
    sql 'DROP TABLE bora_format; DROP TABLE bora_writers; DROP TABLE bora_events'
    must holds '.format == null and (.writers[1] | [.topic, .type, .durability, .samples] ==
        ["rt/arm/command", "robot::msg::dds_::Command_", "TRANSIENT_LOCAL", 1])'
}

# Bora recorded this file from bora pub: three samples, a dispose and an unregister.
test_version_1() {
    file=$version_1
    must holds '.format == 1 and (.writers | map([.topic, .partitions, .samples]) == [["Arm/Command", ["left"], 3]])'
    cyclone other reader,Arm/Command,Command,reliable,durable,partition=left
    launch shown echo Arm/Command --info
    play 2
    await_line shown unregistered
    stop shown
    must jq -se '.[:5] | map([.event, (.data // .key).joint, .data.note]) == [["data", 1, "first"],
        ["data", 2, "second"], ["data", 3, "third"], ["disposed", 1, null], ["unregistered", 2, null]]' \
        "$work/shown.out"
    await_line other '^ended Arm/Command 1 disposed'
    await_line other "^sample Arm/Command 3 0 0.5 'third'"

    # As a killed recorder or an early ROS leaves it, on a disk that cannot be written.
    mkdir /dev/shm/disk
    mount -t tmpfs tmpfs /dev/shm/disk
    changed 'PRAGMA journal_mode = WAL' >/dev/null
    mv "$file" '/dev/shm/disk/50% of ?.db3'
    mount -o remount,ro,bind /dev/shm/disk
    file='/dev/shm/disk/50% of ?.db3' must holds '.samples == 3'
}

# make_bag PROFILES FIRST: $file, as Humble lays it out, with a std_msgs/String at each of two times.
make_bag() {
    sql "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);
        INSERT INTO topics VALUES($2, '/chatter', 'std_msgs/msg/String', 'cdr', '$1');
        INSERT INTO messages VALUES(1, $2, $2 + 1, x'00010000020000003$(($2 + 1))00'),
            (2, $2, $2, x'00010000020000003${2}00')"
}

test_ros_bag() {
    local forever='{sec: 9223372036, nsec: 854775807}'
    mkdir -p "$work"/{bag,std_msgs/msg}
    echo 'string data' >"$work/std_msgs/msg/String.msg"
    file=$work/bag/bag_2.db3 make_bag "- {history: unknown, depth: 0, reliability: reliable,
        durability: transient_local, deadline: {sec: 300, nsec: 0}, lifespan: $forever}" 1
    file=$work/bag/bag_10.db3 make_bag '- {history: 1, depth: 5, reliability: 2, durability: 2}' 3
    file=$work/bag/bag_10.db3
    must holds '.writers[0] | [.reliability, .durability] == ["BEST_EFFORT", "VOLATILE"]'

    file=$work/bag
    launch shown echo /chatter --idl "$work/std_msgs/msg/String.msg" --count 4
    launch player play "$file" /chatter --readers 1 --linger 300
    finish shown
    must test "$(jq -j .data "$work/shown.out")" = 1234
    expect player
    must satisfies 0 '.topics[0].writers[0] | [.type, .qos.durability, .qos.deadline, .qos.lifespan] ==
        ["std_msgs::msg::dds_::String_", "TRANSIENT_LOCAL", 300, null]' ls --json
    stop player

    printf 'rosbag2_bagfile_information:\r\n  relative_file_paths:\r\n    - bag/bag_2.db3\r\n' >"$file/metadata.yaml"
    must holds '.samples == 2'
    echo '    - bag_3.db3' >>"$file/metadata.yaml"
    refuses 'bag_3.db3 cannot be read: No such file'

    file=$work/bag/bag_2.db3
    sql "UPDATE topics SET offered_qos_profiles = '- [a'"
    refuses "the QoS of '/chatter' cannot be read"
    sql "UPDATE topics SET serialization_format = 'json'"
    refuses 'DDS carries only cdr'
    sql "UPDATE messages SET data = x'28b52ffd00'"
    refuses 'has compressed messages'
    sql 'CREATE TABLE schema(schema_version); INSERT INTO schema VALUES(5)'
    refuses 'is from a newer ROS 2'
}

test_bad() {
    local size page
    file=$work/bad.db3
    refuses 'No such file'
    : >"$file"
    refuses 'is empty'
    sql 'CREATE TABLE other(a); CREATE VIEW topics AS SELECT 1; CREATE VIEW messages AS SELECT 1'
    refuses 'it is some other database'
    echo text >"$file"
    refuses 'it is no SQLite file'
    printf '\x89MCAP0\r\n' >"$file"
    refuses 'is an MCAP file'
    file=/dev/null refuses 'is not a regular file'
    file=/dev/shm refuses 'it has no .db3 file'
    size=$(stat -c %s "$version_1")
    for size in 50 $((size / 2)) $((size - 1)); do
        head -c "$size" "$version_1" >"$file"
        refuses "is truncated: it has $size of"
    done

    changed 'UPDATE bora_format SET version = 2'
    refuses 'is from a newer Bora: its format is 2'
    changed 'DROP TABLE bora_events'
    refuses 'is damaged'
    changed 'UPDATE bora_writers SET type_objects = substr(type_objects, 1, 60)'
    refuses "is damaged: the type or QoS of 'Arm/Command'"
    changed 'UPDATE bora_events SET writer_id = 9'
    refuses 'is damaged'
    changed 'SELECT 1' >/dev/null
    page=$(sql "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'messages'")
    printf 'scribble' | dd of="$file" bs=1 seek="$page" conv=notrunc status=none
    refuses 'is damaged'

    # A sample with a wrong bit is not played, and the others are.
    changed "UPDATE messages SET data = CAST(replace(data, 'second', 'secone') AS BLOB) WHERE id = 2"
    launch shown echo Arm/Command --count 2
    must says 1 'is left out: it is damaged in the file' play "$file" --readers 1 --timeout "$PATIENCE"
    finish shown
    must test "$(jq -j .note "$work/shown.out")" = firstthird
}

run_case "$@"
