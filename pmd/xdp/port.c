#include "pmd/xdp/port.h"

#include "pmd/os/fd.h"
#include "pmd/os/memory.h"
#include "pmd/udp/port.h"
#include "pmd/xdp/queue.h"

#include <errno.h>

#define MAINTAIN_NS (100 * BORA_MILLISECOND)

/* Some NICs reset at each attempt to attach, so the wait doubles after a failure. */
#define FIRST_RETRY_NS (500 * BORA_MILLISECOND)
#define LAST_RETRY_NS (64 * BORA_SECOND)

struct xdp_port {
    struct bora_port base;
    struct bora_port *kernel;
    const struct bora_interface_watch *watch; /* the kernel port's */
    struct bora_port_config config;
    uint32_t generation;              /* of the interface that the next five are for */
    struct bora_xdp_sockets *sockets; /* or NULL */
    bora_time attach_at;              /* while there are none; 0 if that has not been planned */
    bora_duration retry_delay;
    bool knows_wire;
    uint64_t steered[BORA_SET_SLOTS]; /* the keys in the host's `joins` that the filter has */
    struct bora_xdp_sockets *closed;  /* those that still have mbufs out */
    uint32_t serial;
    uint64_t missed_before;
    struct bora_error last_warning;
    struct bora_routes routes;
    struct bora_memberships memberships;
    alignas(64) struct bora_xdp_shared shared;
    struct bora_xdp_queue queues[BORA_MAX_QUEUES];
};

static void steer_port(struct xdp_port *port, uint16_t udp_port, bool steer)
{
    struct bora_address own = {port->shared.host.subnet.ip, udp_port};
    if (port->sockets && own.ip)
        bora_xdp_filter_steer(&port->sockets->filter, own, steer);
}

static void steer_ports(struct xdp_port *port, bool steer)
{
    for (unsigned udp_port = 1; udp_port <= UINT16_MAX; udp_port++)
        if (bora_host_is_bound(&port->shared.host, (uint16_t)udp_port))
            steer_port(port, (uint16_t)udp_port, steer);
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    struct xdp_port *port = (struct xdp_port *)base;
    int result = port->kernel->ops->bind(port->kernel, udp_port, error);
    if (result == 0 && (result = bora_host_bind(&port->shared.host, udp_port, error)) == 0)
        steer_port(port, udp_port, true);
    return result;
}

/* The filter stops steering first, since any program can take the UDP port next. */
static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    struct xdp_port *port = (struct xdp_port *)base;
    steer_port(port, udp_port, false);
    bora_host_unbind(&port->shared.host, udp_port);
    port->kernel->ops->unbind(port->kernel, udp_port);
}

/* Steers the join in a slot to the sockets, or with a `key` of 0 stops doing so. */
static void steer_group(struct xdp_port *port, unsigned slot, uint64_t key)
{
    if (port->steered[slot] == key)
        return;
    bora_xdp_filter_steer(&port->sockets->filter,
                          bora_host_join_of(key ? key : port->steered[slot]), key);
    port->steered[slot] = key;
}

/* The group comes through the kernel until maintain() has seen who else is in it. */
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
static void follow_groups(struct xdp_port *port, bora_time now)
{
    struct bora_xdp_shared *shared = &port->shared;
    struct bora_xdp_state *state = port->sockets->filter.state;
    uint32_t heard = __atomic_load_n(&state->heard, __ATOMIC_RELAXED);
    bora_memberships_read(&port->memberships, &shared->host);
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++) {
        uint64_t key = bora_set_at(&shared->host.joins, slot);
        bool own = key && port->base.link_up &&
                   !bora_memberships_may_be_foreign(&port->memberships, bora_host_join_of(key).ip);
        steer_group(port, slot, own ? key : 0);
    }
    if (bora_next_hops_maintain(&shared->next_hops, &port->routes, &port->memberships, now))
        bora_host_changed(&shared->host);
    /* Pairs with the acquire in knows_members(). */
    __atomic_store_n(&state->checked, heard, __ATOMIC_RELEASE);
}

static void publish_sockets(struct xdp_port *port)
{
    /* Publishes them, and the host's addresses, to the queues' enter(). */
    atomic_store_explicit(&port->shared.sockets, port->sockets, memory_order_release);
}

static void unpublish_sockets(struct xdp_port *port)
{
    /* Relaxed: bora_read_section_wait() orders it. */
    atomic_store_explicit(&port->shared.sockets, NULL, memory_order_relaxed);
    for (unsigned i = 0; i < port->base.queue_count; i++)
        bora_read_section_wait(&port->queues[i].section);
}

static bool watch_sockets(struct xdp_port *port, int operation)
{
    bool all = true;
    for (unsigned i = 0; i < port->sockets->count; i++)
        all &= bora_epoll_ctl(port->queues[i % port->base.queue_count].base.fd, operation,
                              port->sockets->each[i].xsk.fd, EPOLLIN, 0);
    return all;
}

static void detach(struct xdp_port *port)
{
    if (!port->sockets)
        return;
    unpublish_sockets(port);
    watch_sockets(port, EPOLL_CTL_DEL);
    port->missed_before += port->sockets->missed;
    bora_xdp_sockets_close(port->sockets);
    port->sockets->next = port->closed;
    port->closed = port->sockets;
    port->sockets = NULL;
    port->knows_wire = false;
    memset(port->steered, 0, sizeof port->steered);
}

static int attach(struct xdp_port *port, struct bora_error *error)
{
    int result =
        bora_xdp_sockets_open(&port->sockets, &port->watch->interface, &port->config, error);
    if (result < 0)
        return result;
    port->sockets->serial = ++port->serial;
    if (!watch_sockets(port, EPOLL_CTL_ADD)) {
        result = bora_fail_errno(error, "cannot watch the AF_XDP sockets");
        detach(port);
        return result;
    }
    port->memberships.interface = port->watch->interface.index;
    port->shared.host.mac = 0; /* so that follow_host() sees a change */
    return 0;
}

/* The first attempt waits for a later call, so that peers hear of the link before it takes time. */
static void keep_attached(struct xdp_port *port, bora_time now)
{
    if (port->generation != port->watch->generation) {
        detach(port);
        port->generation = port->watch->generation;
        port->attach_at = BORA_TIME_ZERO;
    }
    if (port->sockets || !port->base.link_up)
        return;
    struct bora_error cause, warning;
    if (!bora_is_set(port->attach_at)) {
        port->attach_at = bora_after(now, MAINTAIN_NS);
        port->retry_delay = FIRST_RETRY_NS;
    } else if (bora_reached(now, port->attach_at) && attach(port, &cause) < 0) {
        bora_fail(&warning, 0, "everything goes through the kernel for now: %s", cause.text);
        bora_port_warn_once(&port->base, &warning, &port->last_warning);
        port->attach_at = bora_after(now, port->retry_delay);
        port->retry_delay = bora_shorter(2 * port->retry_delay, LAST_RETRY_NS);
    }
}

/* Only the interface's first address uses AF_XDP. Without an address, an MTU of 0 leaves all
 * sending to the kernel. The sockets are still read, or a frame left in one would end every sleep.
 */
static void follow_host(struct xdp_port *port)
{
    const struct bora_interface *interface = &port->watch->interface;
    struct bora_host *host = &port->shared.host;
    uint32_t mtu = interface->subnet.ip ? RTE_MIN(interface->mtu, (uint32_t)BORA_XSK_MTU) : 0;
    if (host->mac == interface->mac && host->mtu == mtu &&
        host->subnet.ip == interface->subnet.ip && host->subnet.mask == interface->subnet.mask)
        return;
    unpublish_sockets(port);
    steer_ports(port, false);
    host->mac = interface->mac;
    host->mtu = mtu;
    host->subnet = interface->subnet;
    memset(&port->shared.next_hops, 0, sizeof port->shared.next_hops);
    bora_host_changed(host);
    publish_sockets(port);
    steer_ports(port, true);
}

static void warn_of_queues(struct xdp_port *port)
{
    if (port->sockets->interface_queues <= BORA_XDP_QUEUES)
        return;
    struct bora_error warning;
    bora_fail(&warning, 0,
              "the interface has %u queues, and what arrives on any but the first %d comes through "
              "the kernel; 'ethtool -L' sets how many",
              port->sockets->interface_queues, BORA_XDP_QUEUES);
    bora_port_warn_once(&port->base, &warning, &port->last_warning);
}

static void maintain_sockets(struct xdp_port *port, bora_time now)
{
    follow_host(port);
    if (port->base.link_up && !port->knows_wire) {
        port->knows_wire = true;
        if (bora_interface_speed(port->watch->interface.index))
            __atomic_store_n(&port->sockets->filter.state->is_wire, 1, __ATOMIC_RELAXED);
    }
    bora_xdp_sockets_maintain(port->sockets);
    /* This one counter is control's to write, though it is kept with queue 0's. */
    atomic_store_explicit(&port->queues->base.counters[BORA_PORT_RX_DEVICE_DROPS],
                          port->missed_before + port->sockets->missed, memory_order_relaxed);
    follow_groups(port, now);
    warn_of_queues(port);
}

static void free_closed(struct xdp_port *port, bool all)
{
    for (struct bora_xdp_sockets **link = &port->closed, *sockets; (sockets = *link);) {
        if (all || bora_xdp_sockets_are_idle(sockets)) {
            *link = sockets->next;
            bora_xdp_sockets_free(sockets);
        } else {
            link = &sockets->next;
        }
    }
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct xdp_port *port = (struct xdp_port *)base;
    struct bora_port *kernel = port->kernel;
    kernel->watcher = base->watcher;
    kernel->ops->maintain(kernel, now);
    bora_port_mirror(base, kernel);
    base->max_datagram =
        RTE_MIN(base->max_datagram, (uint32_t)BORA_XSK_MTU - BORA_IP_SIZE - BORA_UDP_SIZE);
    memcpy(base->name, kernel->name, sizeof base->name);
    atomic_store_explicit(&port->shared.own_ip, base->ip, memory_order_relaxed);
    keep_attached(port, now);
    if (port->sockets)
        maintain_sockets(port, now);
    free_closed(port, false);
    return bora_after(now, MAINTAIN_NS);
}

static void close_port(struct bora_port *base)
{
    struct xdp_port *port = (struct xdp_port *)base;
    detach(port);
    free_closed(port, true);
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_fd_close(base->queues[i]->fd);
    bora_memberships_close(&port->memberships);
    bora_routes_close(&port->routes);
    if (port->kernel)
        port->kernel->ops->close(port->kernel);
    bora_memory_unmap(port, sizeof *port);
}

static int set_up(struct xdp_port *port, const struct bora_spec *spec, struct bora_error *error)
{
    struct bora_port *base = &port->base;
    int result = bora_udp_open(spec, &port->config, &port->kernel, error);
    if (result < 0)
        return result;
    port->watch = bora_udp_watch(port->kernel);
    port->generation = port->watch->generation;
    port->shared.host.multicast_ttl = port->config.multicast_ttl;
    base->multicast = port->kernel->multicast;
    base->maintain_fd = port->kernel->maintain_fd;
    for (unsigned i = 0; i < port->kernel->queue_count; i++) {
        base->queues[base->queue_count++] = &port->queues[i].base;
        if ((errno = -bora_xdp_queue_init(&port->queues[i], &port->shared, port->kernel, i)))
            return bora_fail_errno(error, "cannot set up queue %u", i);
    }
    const struct bora_interface *interface = &port->watch->interface;
    if ((result = bora_routes_open(&port->routes, interface, error)) < 0 ||
        (result = bora_memberships_open(&port->memberships, interface->index, error)) < 0 ||
        (result = interface->up ? attach(port, error) : bora_xsk_check_privilege(error)) < 0)
        return result;
    maintain(base, BORA_TIME_ZERO);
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
    port->config = *config;
    port->config.spec = NULL; /* which is the caller's */
    return bora_port_finish_open(&port->base, set_up(port, spec, error), opened);
}
