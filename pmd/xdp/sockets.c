#include "pmd/xdp/sockets.h"

#include "pmd/os/memory.h"

#include <errno.h>
#include <stdio.h>

_Static_assert(BORA_XDP_QUEUES <= BORA_MAX_QUEUES, "one device can have them all");

static int open_device(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                       struct bora_port_config config, struct bora_error *error)
{
    struct bora_spec spec = {.kind = BORA_SPEC_XDP};
    snprintf(spec.target, sizeof spec.target, "%s", interface->name);
    config.queue_count = sockets->count;
    int result = bora_device_open(&sockets->device, &spec, &config, error);
    sockets->has_device = result == 0;
    return result;
}

/* After the device, since starting DPDK is what keeps libbpf from printing. */
static int attach(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                  struct bora_error *error)
{
    int result = bora_xdp_filter_load(&sockets->filter, error);
    if (result < 0)
        return result;
    sockets->filter.state->mtu = BORA_XSK_MTU;
    int fds[BORA_XDP_QUEUES];
    for (unsigned i = 0; i < sockets->count; i++)
        fds[i] = sockets->device.queues[i].fd;
    return bora_xdp_filter_attach(&sockets->filter, interface, fds, sockets->count, error);
}

static int set_up(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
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
    int result = bora_xdp_filter_check_free(interface, error);
    if (result == 0)
        result = open_device(sockets, interface, *config, error);
    return result < 0 ? result : attach(sockets, interface, error);
}

int bora_xdp_sockets_open(struct bora_xdp_sockets **opened, const struct bora_interface *interface,
                          const struct bora_port_config *config, struct bora_error *error)
{
    if (!bora_interface_is_ethernet(interface->index))
        return bora_fail(error, -EINVAL, "it is no Ethernet interface; use udp:%s",
                         interface->name);
    struct bora_xdp_sockets *sockets = bora_memory_map(sizeof *sockets);
    if (!sockets)
        return bora_fail(error, -ENOMEM, "out of memory");
    int result = set_up(sockets, interface, config, error);
    if (result < 0) {
        bora_xdp_sockets_close(sockets);
        bora_xdp_sockets_free(sockets);
    } else {
        *opened = sockets;
    }
    return result;
}

void bora_xdp_sockets_close(struct bora_xdp_sockets *sockets)
{
    bora_xdp_filter_close(&sockets->filter);
    if (!sockets->has_device)
        return;
    /* The device closes and frees only the queues that still have a pool. */
    for (unsigned i = 0; i < sockets->count; i++) {
        bora_xsk_close(&sockets->device.queues[i].xsk);
        sockets->pools[i] = sockets->device.queues[i].pool;
        sockets->device.queues[i].pool = NULL;
    }
    bora_device_close(&sockets->device);
}

bool bora_xdp_sockets_are_idle(struct bora_xdp_sockets *sockets)
{
    unsigned out = 0;
    for (unsigned i = 0; i < sockets->count; i++) {
        struct bora_buffer *buffer = bora_buffer_collect(&sockets->device.queues[i].returns);
        for (; buffer; buffer = buffer->next)
            sockets->loans[i].count--;
        out += sockets->loans[i].count;
    }
    return !out;
}

void bora_xdp_sockets_free(struct bora_xdp_sockets *sockets)
{
    bora_eal_lock();
    for (unsigned i = 0; i < sockets->count; i++)
        rte_mempool_free(sockets->pools[i]);
    bora_eal_unlock();
    bora_memory_unmap(sockets, sizeof *sockets);
}

uint64_t bora_xdp_sockets_maintain(struct bora_xdp_sockets *sockets, bora_time now)
{
    bora_device_maintain(&sockets->device, now);
    return sockets->device.missed;
}
