# shellcheck shell=bash disable=SC2154 # measure.sh and its other parts share the variables
# Runs a server and a client of one contestant, and records what they report and the CPU they use.
#
# A program is bora, floor or iceoryx, which spin; or default (Bora), cxx (Bora in C++), cyclone,
# ddscxx (Cyclone DDS in C++), fastdds or bare, which sleep.
# A placement is spinning, two-cores, one-core or unpinned.

exec {never}<> <(:) # a pipe that nothing writes to

# pause SECONDS: starts no process, which would take a CPU from those being measured.
pause() {
    read -rt "$1" -u "$never" || true
}

# in_seconds MILLISECONDS VARIABLE
in_seconds() {
    printf -v "$2" %d.%03d $(($1 / 1000)) $(($1 % 1000))
}

# shm and sharing, and Cyclone DDS's loopback, join processes on one host.
is_local() {
    [[ $1 == @(shm|sharing|loopback) ]]
}

has_wire() {
    local wire=$1
    ! is_local "$wire" || wire=shm
    [[ " ${wires[*]} " == *" $wire "* ]]
}

# choose_command PROGRAM WIRE HOST CPUS: sets $command.
choose_command() {
    local bench=${builds[$3]}/bench spec directory='' interface=${interfaces[$3]}
    local -A others=([a]=b [b]=a)
    case $2 in
    udp | xdp) spec=$2:$interface ;;
    shm) if [[ $1 == floor ]]; then spec=shm; else spec=shm+udp:lo; fi ;;
    *) spec=$(dpdk_spec "$2" "$3") ;;
    esac
    case $1 in
    bora) command=("$bench/perf/bora-perf" --json --port "$spec" --cpu "$4") ;;
    floor) command=("$bench/floor/bora-floor" --json --port "$spec" --cpu "$4" --peer "${addresses[b]}") ;;
    iceoryx) command=(nsenter -t "${pids[roudi]}" -m taskset -c "$4" "/dev/fd/$iceoryx") ;;
    default | cxx)
        command=(env "BORA_PORT=$spec" "BORA_WAKE_AHEAD=${wake_ahead:-0}"
            taskset -c "$4" "$bench/contest/contest-${1/default/bora}")
        ;;
    bare)
        command=(env "CONTEST_FILE=$work/bare" "CONTEST_ADDRESS=${addresses[$3]}" "CONTEST_PEER=${addresses[${others[$3]}]}"
            taskset -c "$4" "$bench/contest/contest-bare" --waitset --tuning "$2")
        ;;
    cyclone | ddscxx)
        [[ $1 == cyclone ]] || directory=ddscxx/
        command=(env "CYCLONEDDS_URI=<General><Interfaces><NetworkInterface name=\"$interface\"/></Interfaces></General>"
            taskset -c "$4" "$bench/contest/${directory}contest-$1")
        ;;
    fastdds)
        command=(env "CONTEST_ADDRESS=${addresses[$3]}"
            taskset -c "$4" "$bench/contest/contest-fastdds" --tuning "$2")
        ;;
    esac
}

# start_pair PROGRAM WIRE PLACEMENT 'SERVER WORDS' 'CLIENT WORDS'
start_pair() {
    local on_server=${cpus[0]} on_client=${cpus[1]} server_host=b command words
    case $3 in
    one-core) on_client=$on_server ;;
    unpinned) on_server+=,$on_client on_client=$on_server ;;
    esac
    ! is_local "$2" || server_host=a
    choose_command "$1" "$2" $server_host "$on_server"
    read -ra words <<<"$4"
    start server $server_host "${command[@]}" "${words[@]}"
    choose_command "$1" "$2" a "$on_client"
    read -ra words <<<"$5"
    start client a "${command[@]}" "${words[@]}"
}

# watch_cpus MILLISECONDS NAME...: sets $cores to how many they keep busy meanwhile.
watch_cpus() {
    local name thousandths=0 cpu_clock seconds
    in_seconds "$1" seconds
    local -A ran at
    for name in "${@:2}"; do
        read_cpu_clock "$name"
        ran[$name]=${cpu_clock[0]} at[$name]=${cpu_clock[1]}
    done
    pause "$seconds"
    for name in "${@:2}"; do
        read_cpu_clock "$name"
        if ((cpu_clock[0] < ran[$name])); then # it has ended already
            cores=''
            return
        fi
        thousandths=$((thousandths + 1000 * (cpu_clock[0] - ran[$name]) / (cpu_clock[1] - at[$name])))
    done
    cores=${thousandths}e-6
}

progress() {
    echo "round $round of $rounds, $measure: $*" >&2
}

# record NAME PROGRAM WIRE SETTING KEY: KEY names the figure in NAME's summary.
record() {
    tail -n 1 "$work/$1.out" | jq -ce --arg measure "$measure" --arg program "$2" --arg wire "$3" \
        --arg setting "$4" --arg key "$5" --argjson cores "${cores:-null}" --argjson wake_ups "${wake_ups:-null}" \
        '. + {$measure, $program, $wire, $setting, $cores, $wake_ups, value: .[$key]} | select(.value > 0)' ||
        fail "$measure of $2 on $3 gave no figure"
}

# Ends what a run has left behind. If the run failed, this shows its programs' last errors.
end_run() {
    local status=$? name
    for name in "${!pids[@]}"; do
        signal "$name" KILL 2>/dev/null || true
    done
    wait 2>/dev/null
    ((status == 0)) || tail -qn 3 "$work"/*.err >&2
    rm -f "$work"/*.{out,err}
}

# contest PROGRAM WIRE SETTING COMMAND...: one run. If it fails or hangs, that is recorded in place
# of its figure, and the rest go on.
contest() {
    local status
    set +e # with || instead, set -e would be ignored inside
    (
        set -e
        trap end_run EXIT
        # shellcheck disable=SC2317 # it replaces lib.sh's
        fail() {
            echo "${*/has_ended /the end of }" >"$work/failure"
            exit 1
        }
        "${@:4}"
    )
    status=$?
    set -e
    ((status != 0)) || return 0
    [[ -s $work/failure ]] || echo "a command failed with status $status" >"$work/failure"
    progress "$1 on $2 FAILED: $(<"$work/failure")"
    jq -nc --arg measure "$measure" --arg program "$1" --arg wire "$2" --arg setting "$3" \
        --arg failure "$(<"$work/failure")" '$ARGS.named'
    rm "$work/failure"
}

# run_pair MILLISECONDS PROGRAM WIRE PLACEMENT 'SERVER WORDS' 'CLIENT WORDS': sets $cores.
run_pair() {
    progress "$2 on $3, $4"
    local duration meeting=0.3
    in_seconds "$1" duration
    [[ -z $remote ]] || duration=$PATIENCE meeting=1 # asking the other host takes an unknown time
    start_pair "${@:2:4}" "$6 --duration $duration"
    pause $meeting
    watch_cpus $(($1 - 300)) server client # this ends before the client does
    pause $meeting
    [[ -z $remote ]] || signal client INT
    finish client
    stop server
}
