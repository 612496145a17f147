#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process: gives three of its four NICs to VFIO, and takes commands from the second
# serial port.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/hugepages && mount -t hugetlbfs hugetlbfs /dev/hugepages # as systemd does
for device in 0000:00:02.0 0000:00:03.0 0000:81:00.0; do
    echo vfio-pci >/sys/bus/pci/devices/$device/driver_override
    # Debian 13's kernel has virtio-pci built in, which has taken the device by now.
    driver=/sys/bus/pci/devices/$device/driver
    [ ! -e $driver ] || echo $device >$driver/unbind
done
mv /modules "/lib/modules/$(uname -r)"
depmod
modprobe -a vfio_iommu_type1 vfio-pci virtio_pci virtio_net 8021q tun sch_multiq sch_ingress \
    cls_flower act_skbedit
ip link set lo up

exec </dev/ttyS1 >/dev/ttyS1 2>&1
stty raw -echo
echo "guest: ready"
# Each line is a name and a command, which runs in the background. Its output gets the name in front.
while read -r name command; do
    {
        sh -c "echo \$\$ >/tmp/$name.pid; $command"
        echo "exit $?"
    } 2>&1 </dev/null | while read -r line; do echo "$name: $line"; done &
done
