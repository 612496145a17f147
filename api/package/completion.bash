# shellcheck shell=bash
# Completion for bora, bora-idl and bora-perf. Commands and options are read from their help.

# _bora_offer WORDS: never expands them, since some are names that other users chose.
_bora_offer() {
    local word
    while read -r word; do
        [[ $word != "$current"* || $word == *[^[:alnum:]_.:+@-]* ]] || COMPREPLY+=("$word")
    done <<<"$1"
}

_bora_ports() {
    local path
    printf '%s\n' shm udp:auto
    for path in /sys/class/net/*; do
        printf '%s\n' {udp,xdp}:"${path##*/}"
    done
    for path in /sys/bus/pci/devices/*; do
        ! grep -qs ^0x0200 "$path/class" || echo "pci:${path##*/}"
    done
}

_bora_processes() {
    local pid
    sed -n 's|.* @bora-monitor/[0-9]*/\([0-9]*\)/.*|\1|p' /proc/net/unix | while read -r pid; do
        echo "$pid"
        cat "/proc/$pid/comm" 2>/dev/null
    done
}

_bora_commands() {
    "$1" help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p'
}

_bora() {
    local words help value
    # Bash splits words at colons and equals signs, which ports and options have.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}_"
    local current=${words[-1]%_} previous=${words[-2]} program=${1##*/}
    [[ $current != --*=* ]] || previous=${current%%=*} current=${current#*=}
    COMPREPLY=()

    if [[ $program == bora && ${#words[@]} == 2 ]]; then
        _bora_offer "$(_bora_commands "$1")"$'\n--help\n--version'
        return
    elif [[ $program == bora ]]; then
        help=$("$1" help "${words[1]}" 2>/dev/null)
    else
        help=$("$1" --help)
    fi
    [[ ! $previous =~ ^--?[[:alnum:]-]+$ ]] ||
        value=$(grep -E '^ +-' <<<"$help" |
            sed -En "s/^ +(-., )?$previous(, --[a-z-]+)? ([A-Z]+).*/\3/p")

    case ${value:-}/$current in
    SPEC/*) _bora_offer "$(_bora_ports)" ;;
    DIR/*) compopt -o dirnames 2>/dev/null ;;
    FILE/* | F/*) compopt -o default 2>/dev/null ;;
    /-*) _bora_offer "$(sed -En 's/^ {2,6}(-., )?(--?[[:alnum:]-]+)( .*)?$/\2/p' <<<"$help")" ;;
    /*)
        case $program/${help%%$'\n'*} in
        bora-idl/* | *FILE*) compopt -o default 2>/dev/null ;;
        bora-perf/*) _bora_offer $'ping\npong\npub\nsub' ;;
        *PROCESS*) _bora_offer "$(_bora_processes)" ;;
        *COMMAND*) _bora_offer "$(_bora_commands "$1")" ;;
        esac
        ;;
    esac
    # What comes before a colon is already on the line.
    [[ $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${current%"${current##*:}"}"}")
}

complete -F _bora bora bora-idl bora-perf
