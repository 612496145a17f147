# shellcheck shell=bash
# What the tests of the bora program share. It runs on host a, and Cyclone DDS on host b.
# shellcheck source=tests/interop/case.sh
source "${BASH_SOURCE%/*}/../interop/case.sh"

bora=$BORA_BUILD/api/tools/cli/bora
# shellcheck disable=SC2034 # for the tests
idl=${BASH_SOURCE%/*}/types.idl
export BORA_PORT=udp:eth0
unset ROS_DOMAIN_ID

# cyclone NAME ENDPOINT...: on $host, in $domain.
cyclone() {
    start "$1" "${host:-b}" env ASAN_OPTIONS=detect_leaks=0 "$BORA_BUILD/tests/cli/cli-cyclone" \
        "${domain:-0}" "${@:2}"
    await_line "$1" '^ready'
    expect "$1"
}

declare -A domains=()

# expect NAME: while it runs, ls, why, type and pub in $domain listen until they have heard it,
# unless $unheard is set. So none of them has to be tried twice on a busy machine.
expect() {
    domains[$1]=${domain:-0}
}

# launch NAME ARGUMENT...: starts the program in the background.
launch() {
    start "$1" a "$bora" "${@:2}"
}

# launch_gated ARGUMENT...: starts it as "gated", which listens until `open_gate`. That is for
# participants that it cannot be told to expect.
launch_gated() {
    launch gated "$@" --domain "${domain:-0}" --expect gate
}

open_gate() {
    ln -s "$bora" "$work/gate"
    start gate a "$work/gate" ls --watch --domain "${domain:-0}"
}

# gives STATUS ARGUMENT...: whether the program ends with that status. Its output is then that of
# the name in $as, or else "last".
gives() {
    local status=0 name options=(${domain:+--domain "$domain"})
    for name in "${!domains[@]}"; do
        if [[ $2 == @(ls|why|type|pub) && -v pids[$name] && ${domains[$name]} == "${domain:-0}" &&
            -z ${unheard:-} ]]; then
            options+=(--expect "${pids[$name]}")
        fi
    done
    setpriv --pdeathsig KILL nsenter -t "${hosts[a]}" -n "$bora" "${@:2}" "${options[@]}" \
        >"$work/${as:-last}.out" 2>"$work/${as:-last}.err" || status=$?
    ((status <= 2)) || fail "status $status from: bora ${*:2}"
    ((status == $1))
}

# satisfies STATUS CONDITION ARGUMENT...: the same, and whether its JSON meets a condition of jq's.
satisfies() {
    gives "$1" "${@:3}" && [[ $(jq "$2" "$work/${as:-last}.out") == true ]]
}

# says STATUS TEXT ARGUMENT...: the same, for text on stdout or stderr.
says() {
    gives "$1" "${@:3}" && cat "$work/${as:-last}".{out,err} | grep -F -- "$2" >/dev/null
}

must() {
    "$@" || fail "not so: $*"
}

has_complained() {
    grep -Fq -- "$2" "$work/$1.err"
}
