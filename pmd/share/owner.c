#include "pmd/share/owner.h"

#include "pmd/os/fd.h"
#include "pmd/os/memory.h"
#include "pmd/share/owner_guests.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct owner_port {
    struct bora_port base;
    struct bora_port *inner;
    char share[BORA_SPEC_MAX_SHARE + 1];
    int *reservations; /* by UDP port: a descriptor, for those that the owner has bound */
    bool kernel_routes;
    bora_time inner_due;
    struct bora_guests guests;
    alignas(64) struct bora_owner_shared shared;
    struct bora_owner_queue queues[BORA_MAX_QUEUES];
};

static struct bora_owner_bindings *bindings_of(struct bora_port *base)
{
    return &((struct owner_port *)base)->shared.bindings;
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    struct owner_port *port = (struct owner_port *)base;
    int fd = bora_share_reserve(&port->guests.rendezvous, port->share, udp_port, error);
    if (fd < 0)
        return fd;
    int result = bora_owner_bindings_bind(bindings_of(base), BORA_OWNER_SLOT, udp_port, error);
    if (result < 0)
        close(fd);
    else
        port->reservations[udp_port] = fd;
    return result;
}

static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    if (bora_owner_bindings_holder(bindings_of(base), udp_port) != BORA_SLOT_BIT(BORA_OWNER_SLOT))
        return;
    bora_owner_bindings_unbind(bindings_of(base), BORA_OWNER_SLOT, udp_port);
    close(((struct owner_port *)base)->reservations[udp_port]);
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    return bora_owner_bindings_join(bindings_of(base), BORA_OWNER_SLOT, group, error);
}

static void leave(struct bora_port *base, struct bora_address group)
{
    bora_owner_bindings_leave(bindings_of(base), BORA_OWNER_SLOT, group);
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    const struct bora_port *inner = ((const struct owner_port *)base)->inner;
    return inner->ops->reach(inner, ip);
}

static void steer(struct bora_port *base, struct bora_address to, unsigned queue)
{
    bora_port_steer(((struct owner_port *)base)->inner, to, queue);
}

static void follow_inner(struct owner_port *port)
{
    const struct bora_port *inner = port->inner;
    struct bora_share_addresses *addresses = &port->guests.welcome.addresses;
    bora_port_mirror(&port->base, inner);
    atomic_store_explicit(&port->shared.ip, inner->ip, memory_order_relaxed);
    atomic_store_explicit(&port->shared.max_datagram, inner->max_datagram, memory_order_relaxed);
    addresses->max_datagram = inner->max_datagram;
    memcpy(addresses->other_ips, inner->other_ips, sizeof addresses->other_ips);
    /* The kernel routes for xdp:, and guests leave it to find out where to. */
    if (port->kernel_routes)
        addresses->subnet = (struct bora_subnet){inner->ip, UINT32_MAX, .gateway = UINT32_MAX};
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct owner_port *port = (struct owner_port *)base;
    struct bora_port *inner = port->inner;
    inner->watcher = base->watcher;
    if (bora_reached(now, port->inner_due) || inner->maintain_fd >= 0)
        port->inner_due = inner->ops->maintain(inner, now);
    follow_inner(port);
    bora_time due = bora_guests_maintain(&port->guests, now);
    bora_pool_empty_unused(&port->queues[0].rx_pools.large);
    return bora_earlier(bora_earlier(due, port->inner_due), bora_after(now, BORA_TRIM_PERIOD_NS));
}

static void close_port(struct bora_port *base)
{
    struct owner_port *port = (struct owner_port *)base;
    bora_guests_close(&port->guests);
    for (unsigned udp_port = 0; udp_port <= UINT16_MAX; udp_port++)
        unbind_port(base, (uint16_t)udp_port);
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_owner_queue_destroy(&port->queues[i]);
    port->inner->ops->close(port->inner);
    free(port->reservations);
    bora_memory_unmap(port, sizeof *port);
}

static int set_up(struct owner_port *port, const struct bora_spec *spec, struct bora_error *error)
{
    struct bora_port *inner = port->inner;
    struct bora_guests *guests = &port->guests;
    *guests = (struct bora_guests){.port = &port->base,
                                   .shared = &port->shared,
                                   .welcome.addresses.subnet = spec->subnet,
                                   .chunks = bora_segment_chunks(spec->ring_megabytes),
                                   .fd = epoll_create1(EPOLL_CLOEXEC),
                                   .listener = -1};
    port->base.maintain_fd = guests->fd;
    if (guests->fd < 0 ||
        !(port->reservations = calloc(UINT16_MAX + 1, sizeof *port->reservations)) ||
        (inner->maintain_fd >= 0 &&
         !bora_epoll_ctl(guests->fd, EPOLL_CTL_ADD, inner->maintain_fd, EPOLLIN, BORA_SHARE_SLOTS)))
        return bora_fail_errno(error, "cannot set up sharing");
    for (unsigned i = 0; i < inner->queue_count; i++) {
        port->base.queues[port->base.queue_count++] = &port->queues[i].base;
        if ((errno = -bora_owner_queue_init(&port->queues[i], &port->shared, inner->queues[i], i)))
            return bora_fail_errno(error, "cannot set up queue %u for sharing", i);
    }
    port->kernel_routes = spec->kind == BORA_SPEC_XDP;
    follow_inner(port);
    int result =
        bora_rendezvous_init_open(&guests->rendezvous, BORA_SHARE_PURPOSE, spec->group, error);
    return result < 0 ? result : bora_guests_listen(guests, spec->share, error);
}

int bora_owner_open(const struct bora_spec *spec, const struct bora_port_config *config,
                    struct bora_port *inner, struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,       leave,
                                             reach,     maintain,    close_port, .steer = steer};
    struct owner_port *port = bora_memory_map(sizeof *port);
    if (!port) {
        inner->ops->close(inner);
        return bora_fail(error, -ENOMEM, "out of memory");
    }
    port->base = *inner;
    port->base.ops = &ops;
    port->base.queue_count = 0;
    port->inner = port->shared.bindings.port = inner;
    memcpy(port->share, spec->share, sizeof port->share);
    int result = set_up(port, spec, error);
    port->guests.welcome.multicast_ttl = MAX(config->multicast_ttl, 1);
    return bora_port_finish_open(&port->base, result, opened);
}

const char *bora_owner_share(const struct bora_port *port)
{
    return port->ops->close == close_port ? ((const struct owner_port *)port)->share : NULL;
}
