# shellcheck shell=bash
# What the tests of bora record, play and info share. Those run on host a.
# shellcheck source=tests/cli/common.sh
source "${BASH_SOURCE%/*}/../cli/common.sh"

# record ARGUMENT...: starts "recorder" on $file. Its lease outlasts any stall of a busy machine.
record() {
    file=${file:-$work/run.db3}
    launch recorder record "$file" --lease 300 "$@"
    await holds true
}

# holds CONDITION: whether what bora info says of $file meets a condition of jq's.
holds() {
    "$bora" info --json "$file" >"$work/info.out" 2>"$work/info.err" &&
        [[ $(jq "$1" "$work/info.out") == true ]]
}

# play READERS ARGUMENT...: plays $file to its end, once it has that many matches.
play() {
    must gives 0 play "$file" --readers "$1" --timeout "$PATIENCE" "${@:2}"
}

sql() {
    sqlite3 "$file" "$1"
}

# receiver_pid: the recorder's second process.
receiver_pid() {
    tr -d ' ' <"/proc/${pids[recorder]}/task/${pids[recorder]}/children"
}
