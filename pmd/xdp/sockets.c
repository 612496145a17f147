#include "pmd/xdp/sockets.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

_Static_assert(BORA_XDP_QUEUES <= BORA_MAX_QUEUES, "one device can have them all");

/* DPDK's driver insists on attaching a program, and its own would take all the traffic. So it is
 * given a copy of the filter, which has no targets and passes everything, and that is removed. */
static int open_device(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                       struct bora_port_config config, int program, struct bora_error *error)
{
    static _Atomic unsigned serial; /* DPDK's names are the process's, whatever the namespace */
    struct bora_device *device = &sockets->devices[sockets->device_count];
    struct bora_spec spec = {.kind = BORA_SPEC_VDEV};
    snprintf(spec.target, sizeof spec.target, "net_af_xdp_bora%u", serial++);
    snprintf(spec.driver_args, sizeof spec.driver_args,
             "iface=%s,start_queue=%u,xdp_prog=/proc/self/fd/%d", interface->name,
             sockets->device_count * sockets->per_device, program);
    config.queue_count = sockets->per_device;
    int result = bora_device_open(device, &spec, &config, error);
    if (result < 0)
        return result;
    sockets->device_count++;
    bora_xdp_filter_remove_copy(interface);
    /* The kernel joins the groups, so the NIC can go on filtering out the rest. */
    close(device->multicast_fd);
    device->multicast_fd = -1;
    return 0;
}

static int open_devices(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                        const struct bora_port_config *config, struct bora_error *error)
{
    int program = bora_xdp_filter_file(error);
    if (program < 0)
        return program;
    int result = 0;
    while (result == 0 && sockets->device_count * sockets->per_device < sockets->count)
        result = open_device(sockets, interface, *config, program, error);
    close(program);
    return result;
}

/* After the devices, since starting DPDK is what keeps libbpf from printing. */
static int attach(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                  struct bora_error *error)
{
    int result = bora_xdp_filter_load(&sockets->filter, error);
    if (result < 0)
        return result;
    sockets->filter.state->mtu = sockets->devices[0].mtu;
    int fds[BORA_XDP_QUEUES];
    for (unsigned i = 0; i < sockets->count; i++)
        fds[i] = sockets->devices[i / sockets->per_device].queues[i % sockets->per_device].fd;
    return bora_xdp_filter_attach(&sockets->filter, interface, fds, sockets->count, error);
}

int bora_xdp_sockets_open(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                          const struct bora_port_config *config, struct bora_error *error)
{
    struct bora_interface_queues queues = bora_interface_queues(interface->index);
    if (config->queue_count > RTE_MIN(queues.receive, queues.transmit))
        return bora_fail(
            error, -EINVAL,
            "%u workers need a queue each, and the interface has %u; 'ethtool -L' sets "
            "that",
            config->queue_count, RTE_MIN(queues.receive, queues.transmit));
    sockets->interface_queues = queues.receive;
    sockets->count = RTE_MIN(queues.receive, (unsigned)BORA_XDP_QUEUES);
    /* The driver takes several queues only if they are combined. Each device attaches its program,
     * and some NICs reset for that, so one device is better where it can be had. */
    sockets->per_device = queues.combined >= sockets->count ? sockets->count : 1;
    int result = bora_xdp_filter_make_way(interface, error);
    if (result == 0)
        result = open_devices(sockets, interface, config, error);
    return result < 0 ? result : attach(sockets, interface, error);
}

/* The filter goes last. The driver removes whatever program it finds, and cannot remove that. */
void bora_xdp_sockets_close(struct bora_xdp_sockets *sockets)
{
    for (unsigned i = 0; i < sockets->device_count; i++)
        bora_device_close(&sockets->devices[i]);
    bora_xdp_filter_close(&sockets->filter);
}

uint64_t bora_xdp_sockets_maintain(struct bora_xdp_sockets *sockets, uint64_t now)
{
    uint64_t missed = 0;
    for (unsigned i = 0; i < sockets->device_count; i++) {
        bora_device_maintain(&sockets->devices[i], now);
        missed += sockets->devices[i].missed;
    }
    return missed;
}
