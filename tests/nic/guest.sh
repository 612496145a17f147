# shellcheck shell=bash disable=SC2154 # lib.sh sets $work
# A PC under QEMU's software emulation, with an IOMMU, hugepages and two NUMA nodes.
#
#   CPUs   0-3 on node 0 and 4-7 on node 1; each even one shares a core with the next; 2-6 isolated
#   NICs   00:02.0  e1000e                                 VFIO    tap-e1000e
#          00:03.0  virtio, one queue, no MSI-X            VFIO    tap-plain
#          00:04.0  virtio                                 kernel  tap-kernel
#          81:00.0  virtio, four queues, RSS, on node 1    VFIO    tap-queues

# add_file FILE: to the same place in the image. Links stay links, or a driver would be loaded twice.
add_file() {
    local real
    real=$(realpath "$1")
    mkdir -p "$work/image${1%/*}"
    cp -n --parents "$real" "$work/image"
    [[ $real == "$1" ]] || ln -sf "$real" "$work/image$1"
}

# libraries_of FILE...
libraries_of() {
    ldd "$@" | grep -Eo '/\S+ \(' | cut -d ' ' -f 1 | sort -u
}

# make_image KERNEL_DIRECTORY PROGRAM...
make_image() {
    local file libdir
    libdir=$(pkg-config --variable=libdir libdpdk)
    local files=("$libdir"/dpdk/pmds-*/librte_{bus_{pci,vdev},mempool_ring,net_{e1000,virtio,tap}}.so
        /usr/bin/setpriv)
    mkdir -p "$work"/image/{bin,dev,etc,proc,sys,tmp,lib/modules}
    chmod 1777 "$work/image/tmp"
    cp -r "$1/modules" "$work/image"
    cp "${BASH_SOURCE%/*}/init.sh" "$work/image/init"
    cp /bin/busybox "${@:2}" "$work/image/bin"
    for file in "${files[@]}" $(libraries_of "${files[@]}" "${@:2}"); do
        add_file "$file"
    done
    chmod -R go+rX "$work/image"
    (cd "$work/image" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/image.cpio"
}

# boot KERNEL_DIRECTORY: the taps must exist.
boot() {
    local tap=tap,script=no,downscript=no virtio=virtio-net-pci,disable-legacy=on,iommu_platform=on
    local options='console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable no_timer_check'
    options+=' cryptomgr.notests intel_iommu=on hugepages=192 isolcpus=2-6 ipv6.disable=1'
    mkfifo "$work"/{shell,monitor}.in
    touch "$work"/{shell,monitor}.out
    exec {shell}<>"$work/shell.in" {monitor}<>"$work/monitor.in"
    # shellcheck disable=SC2054 # the commas are QEMU's
    local machine=(
        -nodefaults -display none -no-reboot -accel tcg -M q35 -cpu Westmere -m 1024
        -smp 8,sockets=2,cores=2,threads=2
        -object memory-backend-ram,id=m0,size=512M -numa node,cpus=0-3,memdev=m0
        -object memory-backend-ram,id=m1,size=512M -numa node,cpus=4-7,memdev=m1
        -kernel "$1/vmlinuz" -initrd "$work/image.cpio" -append "$options"
        -serial stdio -serial "pipe:$work/shell" -monitor "pipe:$work/monitor"
        -device intel-iommu,intremap=on,caching-mode=on
        -device pxb-pcie,id=far,bus_nr=128,numa_node=1,addr=5 -device pcie-root-port,id=bay,bus=far
        -netdev "$tap,id=e1000e,ifname=tap-e1000e,vnet_hdr=off"
        -device e1000e,netdev=e1000e,bus=pcie.0,addr=2,romfile=
        -netdev "$tap,id=plain,ifname=tap-plain"
        -device "$virtio,netdev=plain,bus=pcie.0,addr=3,romfile=,vectors=0"
        -netdev "$tap,id=kernel,ifname=tap-kernel"
        -device "$virtio,netdev=kernel,bus=pcie.0,addr=4,romfile="
        -netdev "$tap,id=queues,ifname=tap-queues,queues=4"
        -device "$virtio,netdev=queues,bus=bay,romfile=,mq=on,vectors=10,rss=on,rx_queue_size=1024"
    )
    start qemu here qemu-system-x86_64 "${machine[@]}"
    PATIENCE=$((2 * PATIENCE)) await has_booted
}

has_booted() {
    ! has_ended qemu || fail "QEMU ended"
    has_line shell '^guest: ready'
}

# ask_qemu COMMAND...
ask_qemu() {
    echo "$*" >&"$monitor"
}

# guest_start NAME COMMAND...: in the background, by the guest's shell. Use each name once.
guest_start() {
    echo "$*" >&"$shell"
}

# has_said NAME REGEX [COUNT]
has_said() {
    has_line shell "^$1: ($2)" "${3:-1}"
}

expect_said() {
    has_said "$@" || fail "$1 did not say: $2"
}

expect_unsaid() {
    ! has_said "$@" || fail "$1 said: $2"
}

has_said_or_ended() {
    has_said "$@" || has_said "$1" 'exit '
}

await_said() {
    await has_said_or_ended "$@"
    expect_said "$@"
}

# guest_run NAME COMMAND...: it must succeed.
guest_run() {
    guest_start "$@"
    await_said "$1" 'exit 0$'
}

# guest_signal NAME SIGNAL: for a command that ended with `exec`.
guest_signal() {
    guest_start signal "kill -$2 \$(cat /tmp/$1.pid)"
}
