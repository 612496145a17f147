#include "pmd/xdp/port.h"

#include "pmd/memory.h"
#include "pmd/udp.h"
#include "pmd/xdp/queue.h"

#include <errno.h>
#include <unistd.h>

#define UPKEEP_NS BORA_MS_NS(100)

struct xdp_port {
    struct bora_port base;
    struct bora_port *kernel;
    struct bora_interface interface;
    bool warned;
    uint64_t steered[BORA_SET_SLOTS]; /* the keys in the host's `joins` that the filter has */
    struct bora_routes routes;
    struct bora_memberships memberships;
    struct bora_xdp_sockets sockets;
    alignas(64) struct bora_xdp_shared shared;
    struct bora_xdp_queue queues[BORA_MAX_QUEUES];
};

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    struct xdp_port *port = (struct xdp_port *)base;
    int result = port->kernel->ops->bind(port->kernel, udp_port, error);
    if (result == 0 && (result = bora_host_bind(&port->shared.host, udp_port, error)) == 0)
        bora_xdp_filter_steer(&port->sockets.filter, (struct bora_address){base->ip, udp_port},
                              true);
    return result;
}

/* The filter lets go first, since anybody can have the UDP port next. */
static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    struct xdp_port *port = (struct xdp_port *)base;
    bora_xdp_filter_steer(&port->sockets.filter, (struct bora_address){base->ip, udp_port}, false);
    bora_host_unbind(&port->shared.host, udp_port);
    port->kernel->ops->unbind(port->kernel, udp_port);
}

/* 0 for none. */
static void steer_group(struct xdp_port *port, unsigned slot, uint64_t key)
{
    if (port->steered[slot] == key)
        return;
    bora_xdp_filter_steer(&port->sockets.filter, bora_host_join_of(key ? key : port->steered[slot]),
                          key);
    port->steered[slot] = key;
}

/* The group comes through the kernel until upkeep has seen who else is in it. */
static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    struct xdp_port *port = (struct xdp_port *)base;
    int result = bora_host_join(&port->shared.host, group, error);
    if (result == 0 && (result = port->kernel->ops->join(port->kernel, group, error)) < 0)
        bora_host_leave(&port->shared.host, group);
    return result;
}

static void leave(struct bora_port *base, struct bora_address group)
{
    struct xdp_port *port = (struct xdp_port *)base;
    struct bora_set *joins = &port->shared.host.joins;
    int slot = bora_set_find(joins, bora_host_join_key(group));
    if (slot < 0)
        return;
    if (joins->counts[slot] == 1)
        steer_group(port, (unsigned)slot, 0);
    bora_host_leave(&port->shared.host, group);
    port->kernel->ops->leave(port->kernel, group);
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    const struct bora_port *kernel = ((const struct xdp_port *)base)->kernel;
    return kernel->ops->reach(kernel, ip);
}

/* Decides what goes past the kernel, in each direction. */
static void follow_groups(struct xdp_port *port, uint64_t now)
{
    struct bora_xdp_shared *shared = &port->shared;
    uint32_t heard = __atomic_load_n(&shared->state->heard, __ATOMIC_RELAXED);
    bora_memberships_read(&port->memberships, &shared->host);
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++) {
        uint64_t key = bora_set_at(&shared->host.joins, slot);
        bool own =
            key && !bora_memberships_may_be_foreign(&port->memberships, bora_host_join_of(key).ip);
        steer_group(port, slot, own ? key : 0);
    }
    if (bora_hops_maintain(&shared->hops, &port->routes, &port->memberships, now))
        bora_host_changed(&shared->host);
    /* Pairs with the acquire in knows_members(). */
    __atomic_store_n(&shared->state->checked, heard, __ATOMIC_RELEASE);
}

static void warn_of_queues(struct xdp_port *port)
{
    if (port->warned || !port->base.watcher || port->sockets.interface_queues <= BORA_XDP_QUEUES)
        return;
    struct bora_error warning;
    bora_fail(&warning, 0,
              "the interface has %u queues, and what arrives on any but the first %d comes through "
              "the kernel; 'ethtool -L' sets how many",
              port->sockets.interface_queues, BORA_XDP_QUEUES);
    bora_port_warn(&port->base, warning.text);
    port->warned = true;
}

static uint64_t maintain(struct bora_port *base, uint64_t now)
{
    struct xdp_port *port = (struct xdp_port *)base;
    struct bora_port *kernel = port->kernel;
    kernel->ops->maintain(kernel, now);
    if (kernel->link_up && !base->link_ups && bora_interface_speed(port->interface.index))
        __atomic_store_n(&port->shared.state->is_wire, 1, __ATOMIC_RELAXED);
    base->link_up = kernel->link_up;
    base->link_ups = kernel->link_ups;
    base->bits_per_second = kernel->bits_per_second;
    /* This one counter is control's to write, though it is kept with queue 0's. */
    atomic_store_explicit(&base->queues[0]->counters[BORA_PORT_RX_DEVICE_DROPS],
                          bora_xdp_sockets_maintain(&port->sockets, now), memory_order_relaxed);
    follow_groups(port, now);
    warn_of_queues(port);
    return now + UPKEEP_NS;
}

static void close_port(struct bora_port *base)
{
    struct xdp_port *port = (struct xdp_port *)base;
    for (unsigned i = 0; i < base->queue_count; i++)
        if (base->queues[i]->fd >= 0)
            close(base->queues[i]->fd);
    bora_xdp_sockets_close(&port->sockets);
    bora_memberships_close(&port->memberships);
    bora_routes_close(&port->routes);
    if (port->kernel)
        port->kernel->ops->close(port->kernel);
    bora_memory_unmap(port, sizeof *port);
}

static int open_parts(struct xdp_port *port, const struct bora_spec *spec,
                      const struct bora_port_config *config, struct bora_error *error)
{
    struct bora_interface *interface = &port->interface;
    int result = bora_interface_find(spec->target, interface, error);
    if (result == 0 && !bora_interface_is_ethernet(interface->index))
        result =
            bora_fail(error, -EINVAL, "it is no Ethernet interface; use udp:%s", interface->name);
    if (result == 0)
        result = bora_udp_open(spec, config, &port->kernel, error);
    if (result == 0)
        result = bora_routes_open(&port->routes, interface, error);
    if (result == 0)
        result = bora_memberships_open(&port->memberships, interface->index, error);
    return result < 0 ? result : bora_xdp_sockets_open(&port->sockets, interface, config, error);
}

static int set_up(struct xdp_port *port, struct bora_error *error)
{
    struct bora_port *base = &port->base;
    const struct bora_device *device = port->sockets.devices;
    struct bora_host *host = &port->shared.host;
    host->mac = device->mac;
    host->subnet = port->interface.subnet;
    host->mtu = device->mtu;
    port->shared.state = port->sockets.filter.state;
    snprintf(base->name, sizeof base->name, "xdp:%s", port->interface.name);
    base->ip = host->subnet.ip;
    base->max_datagram = device->mtu - BORA_IP_SIZE - BORA_UDP_SIZE;
    base->multicast = port->kernel->multicast;
    for (unsigned i = 0; i < port->kernel->queue_count; i++) {
        base->queues[base->queue_count++] = &port->queues[i].base;
        if ((errno = -bora_xdp_queue_init(&port->queues[i], &port->shared, &port->sockets,
                                          port->kernel, i)))
            return bora_fail_errno(error, "cannot set up queue %u", i);
    }
    maintain(base, 0);
    return 0;
}

int bora_xdp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,      leave,
                                             reach,     maintain,    close_port};
    struct xdp_port *port = bora_memory_map(sizeof *port);
    if (!port)
        return bora_fail(error, -ENOMEM, "out of memory");
    port->base.ops = &ops;
    int result = open_parts(port, spec, config, error);
    if (result < 0 || (result = set_up(port, error)) < 0)
        close_port(&port->base);
    else
        *opened = &port->base;
    return result;
}
