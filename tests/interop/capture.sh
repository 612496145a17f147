# shellcheck shell=bash disable=SC2154 # lib.sh sets $work
# tshark as the judge of what Bora, at 192.0.2.1, sends to host b.

start_capture() {
    start capture b dumpcap -q -i eth0 -B 32 -w -
    await grep -q '^File:' "$work/capture.err"
    mv "$work/capture.out" "$work/capture.pcapng"
}

# The capture is complete once it holds a datagram sent after all the others. One may not be
# enough, since the kernel drops frames while dumpcap is behind.
has_captured_all() {
    on b bash -c 'echo end-of-capture >/dev/udp/239.255.0.99/9'
    grep -q end-of-capture "$work/capture.pcapng"
}

stop_capture() {
    await has_captured_all
    stop capture
}

# decode FILE FILTER [OPTION]...: prints those of Bora's datagrams that pass the filter.
decode() {
    HOME=$work tshark -n -r "$1" -o ip.check_checksum:TRUE -o udp.check_checksum:TRUE \
        -o udp.try_heuristic_first:TRUE -Y "ip.src == 192.0.2.1 && udp && !icmp && ($2)" \
        "${@:3}" 2>"$work/tshark.err" || fail "tshark cannot apply: $2"
}

# faults FILE
faults() {
    decode "$1" '!rtps || _ws.malformed || _ws.expert.severity >= "Warning"' -T fields \
        -e frame.number -e _ws.col.Info -e _ws.expert.message
}

# expect_sent FILTER
expect_sent() {
    [[ $(decode "$work/capture.pcapng" "$1") ]] || fail "Bora sent nothing that passes: $1"
}

expect_well_formed() {
    local found
    expect_sent rtps
    found=$(faults "$work/capture.pcapng")
    [[ -z $found ]] || fail "tshark objects to: $(head <<<"$found")"
}
