#!/bin/bash
# left_out.sh SOURCE BORA: a port that lacks something is left out with a message, and says why when
# it is named.
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../interop/lib.sh"
isolate "$@"
source=$(realpath "$1") bora=$(realpath "$2")
cd "$work"

# configure NAME [OPTION]...: as if the library or program of that name were not installed.
configure() {
    printf '#!/bin/sh\ncase " $* " in *" %s "*) exit 1 ;; esac\nexec pkg-config "$@"\n' "$1" >"no-$1"
    chmod +x "no-$1"
    printf "[binaries]\n%s = '/bin/false'\n" "$1" >"$1.ini"
    PKG_CONFIG=$work/no-$1 meson setup "$1" "$source" --native-file "$1.ini" --buildtype plain \
        "${@:2}" >"$1.out"
}

# refused BORA PORT REGEX
refused() {
    ! "$1" ls --port "$2" >refusal.out 2>&1 || fail "$2 was opened"
    has_line refusal "$3" || fail "the refusal of $2 does not say: $3"
}

configure clang
has_line clang 'xdp: *: left out: it needs .*a clang that compiles for BPF'
rm -r clang
! configure clang -Dxdp=enabled || fail "a port that was asked for was left out"
has_line clang 'ERROR: .*xdp.*it needs .*a clang'

configure libbpf
has_line libbpf 'xdp: *: left out: it needs .*libbpf 1\.0'
ninja -C libbpf api/tools/cli/bora >build.out
refused libbpf/api/tools/cli/bora shm+xdp:lo 'built without xdp:, as it needs .*libbpf 1\.0.*; use udp:lo'
libbpf/api/tools/cli/bora doctor --port xdp:lo >doctor.out || true
has_line doctor 'problem .*built without xdp:'
libbpf/api/tools/cli/bora ls --port memif:link,role=server,ip=192.0.2.1/24 >ls.out

# DPDK's drivers can be missing from a machine that Bora was not built on.
mount --bind /dev/null "$(pkg-config --variable=libdir libdpdk)/librte_net_memif.so"
refused "$bora" memif:link,role=server,ip=192.0.2.1/24 'no installed DPDK driver .*net_memif'
