#!/bin/bash
# Every kind of type and key, between Bora and stacks that each serialise it in their own way.
# shellcheck source=tests/interop/case.sh
source "$(dirname "$0")/../interop/case.sh"
# shellcheck source=tests/encodings/stacks.sh
source "$(dirname "$0")/stacks.sh"
network=add_hosts

# expect_all WRITER FIRST READER...: each reader gets every sample, and then the instances' ends.
expect_all() {
    local reader
    for reader in "${@:3}"; do
        expect_values "$reader" {,1}{"$2",$(($2 + 1)),$(($2 + 2))}
    done
    signal "$1-pub" USR1
    for reader in "${@:3}"; do
        expect_ends "$reader" "$2"
    done
}

# With no QoS at all. A reader then keeps only each instance's last sample.
test_defaults() {
    local stack
    run bora pub defaults 0 0
    for stack in cyclone fastdds; do
        run "$stack" sub defaults
        expect_values "$stack" 2
        stop "$stack-sub"
    done
    stop bora-pub
    run bora sub defaults
    run cyclone pub defaults 3 0
    expect_values bora 5
    stop cyclone-pub
    run fastdds pub defaults 6 0
    expect_values bora 8
    stop bora-sub fastdds-pub
}

# One writer, whose readers take different encodings.
test_to_all() {
    local stack
    run bora pub reliable 0 3
    for stack in fastdds cyclone bora; do
        run "$stack" sub reliable
    done
    expect_all bora 0 fastdds cyclone bora
    # A third party knows what the writer offers to each.
    start why a "$BORA_BUILD/api/tools/cli/bora" why --port "$port" MutableKeyless
    finish why
    stop bora-pub {fastdds,cyclone,bora}-sub
}

# Converted samples are repaired, fragment by fragment.
test_loss() {
    drop c input udp length '>' 1000 numgen inc mod 29 == 3
    run bora sub reliable
    run fastdds sub reliable
    run bora pub reliable 0 2
    expect_all bora 0 fastdds bora
    has_dropped c input || fail "nothing was lost"
    stop bora-pub {fastdds,bora}-sub
}

# The writer then serialises for Fast DDS, and converts that for readers that come later.
test_to_fastdds() {
    run fastdds sub durable
    run bora pub durable 0 1
    expect_values fastdds 12
    run cyclone sub durable
    run bora sub durable
    expect_all bora 0 fastdds cyclone bora
    stop bora-pub {fastdds,cyclone,bora}-sub
}

test_from_all() {
    run bora sub durable
    run bora pub durable 0 1
    run cyclone pub durable 3 1
    run fastdds pub durable 6 1
    expect_all bora 0 bora
    expect_all cyclone 3 bora
    expect_all fastdds 6 bora
    stop bora-sub {fastdds,cyclone,bora}-pub
}

test_late_joiners() {
    run bora pub durable 0 0
    await_line bora-pub '^written'
    run fastdds sub durable
    expect_all bora 0 fastdds
    stop bora-pub fastdds-sub

    run cyclone pub durable 3 0
    run fastdds pub durable 6 0
    await_line cyclone-pub '^written'
    await_line fastdds-pub '^written'
    run bora sub durable
    expect_all cyclone 3 bora
    expect_all fastdds 6 bora
    stop bora-sub {fastdds,cyclone}-pub
}

# Wide has the standard's form in Bora, and Note, from a .msg file, has ROS 2's.
test_wide() {
    types=(Wide Note)
    run fastdds sub durable
    run bora sub durable
    run bora pub durable 0 2
    run fastdds pub durable 6 1
    expect_values fastdds 0 12
    expect_values bora 0 12 6 18
    stop {bora,fastdds}-{sub,pub}
}

# expect_echo TOPIC FILTER ARGUMENT...
expect_echo() {
    start echo a "$BORA_BUILD/api/tools/cli/bora" echo --port "$port" --count 1 "$1" "${@:3}"
    finish echo
    jq -e "$2" "$work/echo.out" >/dev/null || fail "bora echo $1 does not satisfy: $2"
}

test_echo() {
    local text='.text == "gr\u00fc\u00df \u4e16\ud83e\udd16!"' built=$BORA_BUILD/tests/encodings
    types=(Wide Note MutableKeyless)
    run fastdds pub durable 0 0
    expect_echo Wide "$text" --idl "$built/wide.idl"
    expect_echo Note "$text" --idl "$(dirname "$0")/bora/demo/msg/Note.msg"
    expect_echo MutableKeyless '.last == -0.75' --idl "$built/types.idl"
    if ((FASTDDS_MAJOR >= 3)); then # which can be asked for its types
        expect_echo Wide "$text"
        expect_echo Note "$text"
        expect_echo MutableKeyless '.last == -0.75'
    fi
    stop fastdds-pub
}

# Fast DDS is told to use XCDR2, and Bora is told nothing.
test_xcdr2() {
    keyed=(LongKey Reordered ShortPadded LongPadded)
    types=({Appendable,Mutable}Keyless "${keyed[@]}")
    run bora pub reliable 0 1
    run fastdds sub xcdr2
    expect_all bora 0 fastdds
    stop bora-pub fastdds-sub
    run bora sub reliable
    run fastdds pub xcdr2 6 1
    expect_all fastdds 6 bora
    stop bora-sub fastdds-pub
}

has_logged() {
    grep -Eq "$2" "$work/$1.err"
}

test_refusals() {
    local role
    types=(Clash Renamed PlainKeyless)
    run fastdds sub xcdr2
    run fastdds pub xcdr2 0 9
    run bora sub xcdr2
    run bora pub xcdr2 0 9
    for role in pub sub; do
        await has_logged "bora-$role" "'Clash'.* does not match.* member 'value' differs"
        await has_logged "bora-$role" "'Renamed'.* does not match.* names must match"
        await has_logged "bora-$role" "'PlainKeyless'.* does not match.* only XCDR1 sends alike"
    done
    stop {bora,fastdds}-{sub,pub}
}

run_case "$@"
