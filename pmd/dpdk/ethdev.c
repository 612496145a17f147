#include "pmd/dpdk/ethdev.h"

#include "pmd/dpdk/ethdev_queue.h"
#include "pmd/interface.h"
#include "pmd/memory.h"

#include <errno.h>
#include <stdio.h>

struct ethdev_port {
    struct bora_port base;
    bool speed_given;
    struct bora_stack *stack;
    struct bora_device device;
    struct bora_ethdev_queue queues[BORA_MAX_QUEUES];
};

static struct bora_host *host_of(const struct bora_port *base)
{
    return &((const struct ethdev_port *)base)->stack->host;
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    return bora_host_bind(host_of(base), udp_port, error);
}

static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    bora_host_unbind(host_of(base), udp_port);
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    return bora_host_join(host_of(base), group, error);
}

static void leave(struct bora_port *base, struct bora_address group)
{
    bora_host_leave(host_of(base), group);
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    return bora_host_reach(host_of(base), ip);
}

static uint64_t maintain(struct bora_port *base, uint64_t now)
{
    struct ethdev_port *port = (struct ethdev_port *)base;
    struct bora_device *device = &port->device;
    uint64_t next = bora_device_maintain(device, now);
    if (*device->trouble.text)
        bora_port_warn(base, device->trouble.text);
    *device->trouble.text = '\0';
    if (base->link_ups != device->link_ups) {
        bora_host_link_up(host_of(base));
        /* Virtual drivers all claim 10 Gb/s, so only an interface underneath can tell. */
        if (!port->speed_given && device->interface)
            base->bits_per_second = bora_interface_speed(device->interface);
    }
    /* This one counter is control's to write, though it is kept with queue 0's. */
    bora_counter *drops = &base->queues[0]->counters[BORA_PORT_RX_DEVICE_DROPS];
    if (device->missed > bora_counter_read(drops))
        bora_counter_add(drops, device->missed - bora_counter_read(drops));
    base->link_ups = device->link_ups;
    base->link_up = bora_device_link_up(device);
    return next;
}

static void close_port(struct bora_port *base)
{
    struct ethdev_port *port = (struct ethdev_port *)base;
    if (port->stack)
        bora_ethdev_queue_leave_groups(&port->queues[0]);
    bora_device_close(&port->device);
    if (port->stack)
        bora_stack_destroy(port->stack);
    bora_memory_unmap(port, sizeof *port);
}

static struct bora_stack *create_stack(struct ethdev_port *port, const struct bora_spec *spec,
                                       uint64_t seed)
{
    struct bora_stack_config config = {.mac = port->device.mac,
                                       .subnet = spec->subnet,
                                       .mtu = port->device.mtu,
                                       .seed = seed,
                                       .lane_count = port->device.queue_count};
    for (unsigned i = 0; i < config.lane_count; i++)
        config.counters[i] = port->queues[i].base.counters;
    return bora_stack_create(&config);
}

int bora_ethdev_open(const struct bora_spec *spec, const struct bora_port_config *config,
                     struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,      leave,
                                             reach,     maintain,    close_port};
    struct ethdev_port *port = bora_memory_map(sizeof *port);
    if (!port)
        return bora_fail(error, -ENOMEM, "out of memory");
    int result = bora_device_open(&port->device, spec, config, error);
    if (result < 0) {
        bora_memory_unmap(port, sizeof *port);
        return result;
    }
    struct bora_port *base = &port->base;
    port->stack = create_stack(port, spec, config->seed);
    if (!port->stack) {
        close_port(base);
        return bora_fail(error, -ENOMEM, "out of memory");
    }

    base->ops = &ops;
    snprintf(base->name, sizeof base->name, "%s", spec->name);
    base->ip = spec->subnet.ip;
    base->max_datagram = port->device.mtu - BORA_IP_SIZE - BORA_UDP_SIZE;
    base->multicast = true;
    base->bits_per_second = spec->bits_per_second;
    port->speed_given = spec->bits_per_second;
    base->queue_count = config->queue_count;
    for (uint16_t i = 0; i < (uint16_t)base->queue_count; i++) {
        bora_ethdev_queue_init(&port->queues[i], &port->device, &port->stack->lanes[i], i);
        base->queues[i] = &port->queues[i].base;
    }
    /* memif's upkeep times its handshake, and so must wait for the caller's clock. */
    if (spec->kind != BORA_SPEC_MEMIF)
        maintain(base, 0);
    *opened = base;
    return 0;
}
