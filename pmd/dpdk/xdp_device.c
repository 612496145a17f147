/* The device under an xdp: port: a socket on each of an interface's first queues. It attaches no
 * program, and is no DPDK ethdev. */
#include "pmd/dpdk/device.h"

#include "pmd/net/wire.h"
#include "pmd/os/interface.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static int describe(struct bora_device *device, const char *name, struct bora_error *error)
{
    struct ifreq request = {0};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%.*s", IF_NAMESIZE - 1, name);
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    int result = fd < 0 || ioctl(fd, SIOCGIFHWADDR, &request) < 0
                     ? bora_fail_errno(error, "cannot read the interface's address")
                     : 0;
    if (fd >= 0)
        close(fd);
    device->mac = bora_net_get_mac((const uint8_t *)request.ifr_hwaddr.sa_data);
    device->interface = if_nametoindex(name);
    device->mtu = RTE_MIN(bora_interface_mtu(device->interface), (uint32_t)BORA_XSK_MTU);
    return result;
}

static int open_sockets(struct bora_device *device, const struct bora_spec *spec,
                        struct bora_error *error)
{
    int result = bora_af_xdp_check_privilege(error);
    if (result == 0)
        result = describe(device, spec->target, error);
    for (unsigned i = 0; result == 0 && i < device->queue_count; i++) {
        struct bora_device_queue *queue = &device->queues[i];
        if ((result = bora_device_make_pool(device, i, BORA_XSK_HELD_MBUFS, 0, error)) < 0)
            break;
        result = bora_xsk_open(&queue->xsk, queue->pool, device->interface, i, error);
        queue->fd = queue->xsk.fd;
    }
    return result;
}

static void close_sockets(struct bora_device *device)
{
    for (unsigned i = 0; i < device->queue_count && device->queues[i].pool; i++)
        bora_xsk_close(&device->queues[i].xsk);
    bora_device_remove(device);
}

const struct bora_driver bora_driver_xdp = {
    .page_each = true, .open = open_sockets, .maintain = bora_af_xdp_watch, .close = close_sockets};
