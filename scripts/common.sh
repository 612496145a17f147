# shellcheck shell=bash
# What the scripts share. Builds go in build-NAME, in the source tree or under BORA_BUILD_ROOT.
set -euo pipefail

root=$(realpath "${BASH_SOURCE%/*}/..")
builds=$(realpath -m "${BORA_BUILD_ROOT:-$root}")
# shellcheck disable=SC2034 # for the scripts
lists=$root/scripts/packages

heading() {
    printf '\n== %s\n' "$*"
}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# apt_get ARGUMENT...: as root.
apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@")
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get $*"
        command=(sudo "${command[@]}")
    fi
    "${command[@]}"
}

# install_packages LIST...: installs those of the listed Debian packages that are missing.
install_packages() {
    local package missing=()
    command -v dpkg-query >/dev/null || die "this needs Debian; elsewhere, use meson directly"
    while read -r package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done < <(sort -u "$@")
    ((${#missing[@]})) || return 0

    heading "Installing ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    apt_get update
    apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || die "$* failed:"$'\n'"$output"
}

# configure NAME OPTION...: sets $build to that build directory, set up with those options.
configure() {
    build=$builds/build-$1
    if [[ -e $build/build.ninja ]]; then
        quietly meson configure "$build" "${@:2}"
    else
        quietly meson setup "$build" "$root" "${@:2}"
    fi
}

# shellcheck disable=SC2034 # for the scripts
release_tests=(-Dtests=true -Dwerror=true -Ddebug=false)

# Sets $cpus to the first and last CPUs that this process may use.
find_cpus() {
    mapfile -t cpus < <(grep Cpus_allowed_list /proc/self/status | grep -Eo '[0-9]+')
    cpus=("${cpus[0]}" "${cpus[-1]}")
}

# Sets $perf and $cpus.
# shellcheck disable=SC2034
build_product() {
    heading "Building"
    configure product -Dtests=false
    quietly ninja -C "$build"
    perf=$build/bench/perf/bora-perf
    find_cpus
}
