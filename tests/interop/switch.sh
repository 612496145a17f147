# shellcheck shell=bash disable=SC2154 # lib.sh sets $work
# Hosts a, b and c on a switch whose rules drop or count frames, and a stream from "pub" to "sub".

# Matches a datagram that starts with an INFO_TS and a DATA_FRAG, and so no probe or repair.
# shellcheck disable=SC2034 # for the tests
FRAGMENT=('@th,224,8' 0x09 '@th,320,8' 0x16)

add_three_hosts() {
    add_switch "$1" c
    nft 'add table bridge faults; add chain bridge faults forward { type filter hook forward priority 0; }'
}

# rule NAME MATCH... VERDICT: also counts the frames that match. Until mend.
rule() {
    nft "add rule bridge faults forward ${*:2:$#-2} counter ${*: -1} comment \"$1\""
}

frames() {
    nft list chain bridge faults forward | sed -En "s/.* packets ([0-9]+) .*\"$1\"$/\1/p"
}

has_frames() {
    (($(frames "$1") >= ${2:-1}))
}

mend() {
    nft flush chain bridge faults forward
}

# has_logged TEXT [COUNT]: of the writer.
has_logged() {
    (($(grep -c "$1" "$work/pub.err") >= ${2:-1}))
}

last_sample() {
    awk '/^sample/ { last = $2 } END { print last + 0 }' "$work/sub.out"
}

has_passed() {
    (($(last_sample) > $1))
}

await_fresh_sample() {
    await has_passed "$(written pub)"
}
