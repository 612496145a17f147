#include "pmd/shm/port.h"

#include "pmd/os/memory.h"
#include "pmd/shm/neighbours.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>

struct shm_port {
    struct bora_port base;
    uint32_t *users; /* by UDP port: binds and joins */
    struct bora_neighbours neighbours;
    alignas(64) struct bora_shm_shared shared;
    struct bora_shm_queue queues[BORA_MAX_QUEUES];
};

static void use(struct bora_port *base, uint16_t udp_port, int change)
{
    struct shm_port *port = (struct shm_port *)base;
    uint32_t before = port->users[udp_port];
    if (!before && change < 0)
        return;
    port->users[udp_port] += (uint32_t)change;
    if (!before || !port->users[udp_port])
        atomic_fetch_xor_explicit(&port->shared.open[udp_port / 64], UINT64_C(1) << udp_port % 64,
                                  memory_order_relaxed);
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    if (((struct shm_port *)base)->users[udp_port])
        return bora_fail(error, -EADDRINUSE, "shm: UDP port %u is in use", udp_port);
    use(base, udp_port, 1);
    return 0;
}

static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    use(base, udp_port, -1);
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    (void)error;
    use(base, group.port, 1);
    return 0;
}

static void leave(struct bora_port *base, struct bora_address group)
{
    use(base, group.port, -1);
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    return bora_shm_find(&((const struct shm_port *)base)->shared, ip) ? BORA_REACH_ON_LINK
                                                                       : BORA_REACH_NONE;
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct bora_neighbours *neighbours = &((struct shm_port *)base)->neighbours;
    bora_time due = bora_neighbours_maintain(neighbours, now);
    base->link_ups = base->link_up = neighbours->listener >= 0;
    return due;
}

static void close_port(struct bora_port *base)
{
    struct shm_port *port = (struct shm_port *)base;
    bora_neighbours_close(&port->neighbours);
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_shm_queue_destroy(&port->queues[i]);
    free(port->users);
    bora_memory_unmap(port, sizeof *port);
}

static int set_up(struct shm_port *port, const struct bora_spec *spec, unsigned queue_count,
                  struct bora_error *error)
{
    struct bora_neighbours *neighbours = &port->neighbours;
    *neighbours = (struct bora_neighbours){.port = &port->base,
                                           .shared = &port->shared,
                                           .own.rings = (uint16_t)queue_count,
                                           .own.chunks = bora_segment_chunks(spec->ring_megabytes),
                                           .fd = epoll_create1(EPOLL_CLOEXEC),
                                           .listener = -1};
    port->base.maintain_fd = neighbours->fd;
    if (neighbours->fd < 0 ||
        getentropy(&neighbours->own.instance, sizeof neighbours->own.instance) < 0 ||
        !(port->users = calloc(UINT16_MAX + 1, sizeof *port->users)))
        return bora_fail_errno(error, "cannot set up");
    for (unsigned i = 0; i < queue_count; i++) {
        port->base.queues[port->base.queue_count++] = &port->queues[i].base;
        if ((errno = -bora_shm_queue_init(&port->queues[i], &port->shared, i)))
            return bora_fail_errno(error, "cannot set up queue %u", i);
    }
    return bora_rendezvous_init(&neighbours->rendezvous, spec->group, spec->share, error);
}

int bora_shm_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,      leave,
                                             reach,     maintain,    close_port};
    int result = bora_read_section_prepare(error);
    if (result < 0)
        return result;
    struct shm_port *port = bora_memory_map(sizeof *port);
    if (!port)
        return bora_fail(error, -ENOMEM, "out of memory");
    port->base = (struct bora_port){.ops = &ops,
                                    .name = "shm",
                                    .ip = INADDR_LOOPBACK,
                                    .max_datagram = BORA_RING_MAX_DATAGRAM,
                                    .multicast = true,
                                    .host_local = true};
    return bora_port_finish_open(&port->base, set_up(port, spec, config->queue_count, error),
                                 opened);
}
