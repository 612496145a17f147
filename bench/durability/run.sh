#!/bin/bash
# run.sh BUILD [INSTANCES]...: for each number of instances (default 10000, 100000 and 1000000), stores
# a 64-byte PERSISTENT sample of each and then replaces it, kills the service and starts it again, and
# serves a late joiner. All is on one host, with default settings, and the store is in TMPDIR, which
# should be on the disk in question. Prints a line of JSON for each, and fails if a sample is wrong.
build=${1:?usage: run.sh BUILD [INSTANCES]...}
PATIENCE=120 TIME_LIMIT=600
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../../tests/interop/lib.sh"

bora=$build/api/tools/cli/bora bench=$build/bench/durability/bora-durability-bench

serve() {
    start service here "$bora" durability --store "$work/store"
    await grep -q 'serving domain' "$work/service.err"
}

# The service's CPU time so far, and the most memory that it has had.
costs() {
    local pid=${pids[service]}
    cat "/proc/$pid"/task/*/schedstat "/proc/$pid/status" | awk -v name="$1" '
        /^[0-9]/ { ns += $1 }
        $1 == "VmHWM:" { printf "{\"%s_cpu_s\": %f, \"%s_mib\": %f}\n", name, ns / 1e9, name, $2 / 1024 }'
}

measure() {
    echo "{\"instances\": $1}"
    serve
    on here "$bench" write --instances "$1"
    costs storing
    signal service KILL
    finish service 137 2>/dev/null
    local began=${EPOCHREALTIME//[!0-9]/}
    serve
    echo "{\"restart_s\": $((${EPOCHREALTIME//[!0-9]/} - began))e-6}"
    on here "$bench" read --instances "$1"
    costs serving
    stop service
    echo "{\"store_mib\": $(du -sk "$work/store" | awk '{ print $1 / 1024 }')}"
    rm -r "$work/store"
}

isolate "$@"
(($# > 1)) || set -- "$build" 10000 100000 1000000
for instances in "${@:2}"; do
    measure "$instances" >"$work/figures"
    jq -cs 'add | map_values(. * 1000 | round / 1000)' "$work/figures"
done
