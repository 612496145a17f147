#include "pmd/xdp/sockets.h"

#include "pmd/dpdk/eal.h"
#include "pmd/os/memory.h"
#include "pmd/os/numa.h"

#include <errno.h>

static int open_socket(struct bora_xdp_socket *socket, unsigned interface, unsigned queue,
                       struct bora_error *error)
{
    struct bora_mbufs_config mbufs = {
        .count = BORA_XSK_HELD_MBUFS + BORA_MBUFS_SPARE, .page_each = true, .node = BORA_NO_NODE};
    struct rte_mempool *pool = bora_mbufs_create(&mbufs, &socket->returns);
    return pool ? bora_xsk_open(&socket->xsk, pool, interface, queue, error)
                : bora_eal_fail(error, -ENOMEM, "cannot make a packet pool");
}

static int open_sockets(struct bora_xdp_sockets *sockets, bool attach_eal, struct bora_error *error)
{
    bool had_no_policy = bora_numa_is_unset();
    bora_eal_lock();
    int result = bora_eal_start(attach_eal, BORA_EAL_PLAIN, error);
    if (result == 0)
        result = bora_xsk_check_privilege(error);
    for (unsigned i = 0; result == 0 && i < sockets->count; i++)
        result = open_socket(&sockets->each[i], sockets->interface, i, error);
    bora_eal_unlock();
    bora_numa_leave(had_no_policy);
    return result;
}

/* After opening the sockets, since starting DPDK is what keeps libbpf from printing. */
static int attach(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                  struct bora_error *error)
{
    int result = bora_xdp_filter_load(&sockets->filter, error);
    if (result < 0)
        return result;
    sockets->filter.state->mtu = BORA_XSK_MTU;
    int fds[BORA_XDP_QUEUES];
    for (unsigned i = 0; i < sockets->count; i++)
        fds[i] = sockets->each[i].xsk.fd;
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
    sockets->interface = interface->index;
    sockets->interface_queues = queues.receive;
    sockets->count = RTE_MIN(queues.receive, (unsigned)BORA_XDP_QUEUES);
    int result = bora_xdp_filter_check_free(interface, error);
    if (result == 0)
        result = open_sockets(sockets, config->attach_eal, error);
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
    for (unsigned i = 0; i < sockets->count && sockets->each[i].xsk.pool; i++)
        bora_xsk_close(&sockets->each[i].xsk);
}

bool bora_xdp_sockets_are_idle(struct bora_xdp_sockets *sockets)
{
    unsigned out = 0;
    for (unsigned i = 0; i < sockets->count; i++) {
        struct bora_buffer *buffer = bora_buffer_collect(&sockets->each[i].returns);
        for (; buffer; buffer = buffer->next)
            sockets->each[i].lent--;
        out += sockets->each[i].lent;
    }
    return !out;
}

void bora_xdp_sockets_free(struct bora_xdp_sockets *sockets)
{
    bora_eal_lock();
    for (unsigned i = 0; i < sockets->count; i++)
        rte_mempool_free(sockets->each[i].xsk.pool);
    bora_eal_unlock();
    bora_memory_unmap(sockets, sizeof *sockets);
}

void bora_xdp_sockets_maintain(struct bora_xdp_sockets *sockets)
{
    atomic_store_explicit(&sockets->link_up, bora_interface_is_running(sockets->interface),
                          memory_order_relaxed);
    sockets->missed = 0;
    for (unsigned i = 0; i < sockets->count; i++)
        sockets->missed += bora_xsk_missed(&sockets->each[i].xsk);
}
