# shellcheck shell=bash
# What the scripts share. Builds go in build-NAME, in the source tree or under BORA_BUILD_ROOT.
set -euo pipefail

root=$(realpath "${BASH_SOURCE%/*}/..")
builds=$(realpath -m "${BORA_BUILD_ROOT:-$root}")
# shellcheck disable=SC2034 # for the scripts
lists=$root/scripts/packages
invocation=("$(realpath "$0")" "$@")

heading() {
    printf '\n== %s\n' "$*"
}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# as_root COMMAND...
as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "as root, run: $*"
        sudo "$@"
    fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

need_apt() {
    command -v dpkg-query >/dev/null || die "this needs Debian or Ubuntu; elsewhere, use meson directly"
}

# is_installed PACKAGE...: whether any of them is.
is_installed() {
    grep -qx installed <<<"$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null)"
}

# candidate PACKAGE: prints the version that apt would install, if there is one.
candidate() {
    LC_ALL=C apt-cache policy "$1" | awk '$1 == "Candidate:" && $2 != "(none)" { print $2 }'
}

# choose_package NAME...: prints the first that apt has, or else the last.
choose_package() {
    while (($# > 1)) && [[ -z $(candidate "$1") ]]; do shift; done
    echo "$1"
}

# install_packages LIST...: installs those of the listed packages that are missing. A line with
# several names is one package, which releases call differently.
install_packages() {
    local names line missing=() chosen=()
    need_apt
    while read -ra names; do
        is_installed "${names[@]}" || missing+=("${names[*]}")
    done < <(sort -u "$@")
    ((${#missing[@]})) || return 0

    heading "Installing ${missing[*]%% *}"
    if ((EUID == 0)) || command -v sudo >/dev/null; then
        apt_get update
    fi
    for line in "${missing[@]}"; do
        # shellcheck disable=SC2086 # it has several words
        chosen+=("$(choose_package $line)")
    done
    apt_get install -y --no-install-recommends "${chosen[@]}" >/dev/null
}

# has_test_packages [PACKAGE]...: whether apt has those, and peers that are new enough for the tests.
has_test_packages() {
    local package
    for package; do
        [[ $(candidate "$package") ]] || return
    done
    dpkg --compare-versions "$(candidate cyclonedds-dev)" ge 0.10
}

# prepare_to_test [PACKAGE]...: installs what the tests and benchmarks need. If this system cannot
# provide that and those packages, or network namespaces, the script is run again where it has them.
prepare_to_test() {
    need_apt
    if ! has_test_packages "$@" && ! { apt_get update && has_test_packages "$@"; }; then
        [[ -z ${BORA_DEBIAN_SUITE:-} ]] || die "Debian $BORA_DEBIAN_SUITE lacks the tests' packages"
        heading "This system lacks Cyclone DDS 0.10${*:+ or $*}, so this runs in a root of Debian 12" >&2
        as_root env BORA_BUILD_ROOT="$builds" "$root/scripts/in-debian" bookworm "${invocation[@]}"
        exit
    fi
    install_packages "$lists"/*.{build,test}
    if ((EUID != 0)) && ! unshare --map-root-user --net true 2>/dev/null; then
        heading "This user may not make network namespaces, so this runs as root" >&2
        as_root env BORA_BUILD_ROOT="$builds/build-as-root" "${invocation[@]}"
        exit
    fi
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
release_tests=(-Dtests=true -Dwerror=true -Ddebug=false) guest_kernel=linux-image-cloud-amd64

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

# use_build DIR PROGRAM...: sets $build to a directory that is built already, and has those programs.
use_build() {
    local program
    build=$(realpath -m -- "$1")
    for program in "${@:2}"; do
        [[ -x $build/$program ]] || die "$build has no $program"
    done
}
