#include "pmd/xdp/sockets.h"

#include <errno.h>
#include <stdio.h>

_Static_assert(BORA_XDP_QUEUES <= BORA_MAX_QUEUES, "one device can have them all");

static int open_device(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                       struct bora_port_config config, struct bora_error *error)
{
    struct bora_spec spec = {.kind = BORA_SPEC_XDP};
    snprintf(spec.target, sizeof spec.target, "%s", interface->name);
    config.queue_count = sockets->count;
    int result = bora_device_open(sockets->devices, &spec, &config, error);
    sockets->device_count = result == 0;
    return result;
}

/* After the device, since starting DPDK is what keeps libbpf from printing. */
static int attach(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                  struct bora_error *error)
{
    int result = bora_xdp_filter_load(&sockets->filter, error);
    if (result < 0)
        return result;
    sockets->filter.state->mtu = sockets->devices->mtu;
    int fds[BORA_XDP_QUEUES];
    for (unsigned i = 0; i < sockets->count; i++)
        fds[i] = sockets->devices->queues[i].fd;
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
    int result = bora_xdp_filter_make_way(interface, error);
    if (result == 0)
        result = open_device(sockets, interface, *config, error);
    return result < 0 ? result : attach(sockets, interface, error);
}

void bora_xdp_sockets_close(struct bora_xdp_sockets *sockets)
{
    bora_xdp_filter_close(&sockets->filter);
    if (sockets->device_count)
        bora_device_close(sockets->devices);
}

uint64_t bora_xdp_sockets_maintain(struct bora_xdp_sockets *sockets, uint64_t now)
{
    bora_device_maintain(sockets->devices, now);
    return sockets->devices->missed;
}
