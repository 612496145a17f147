#include "pmd/dpdk/ethdev.h"

#include "pmd/dpdk/device_control.h"
#include "pmd/dpdk/ethdev_queue.h"
#include "pmd/os/interface.h"
#include "pmd/os/memory.h"

#include <errno.h>
#include <stdio.h>

struct ethdev_port {
    struct bora_port base;
    bool speed_given;
    struct bora_stack *stack;
    struct bora_device device;
    struct bora_wakeup wakeup; /* queue 0's, if it has a descriptor and others hand it work */
    bool has_wakeup;
    struct bora_device_control control;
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
    bora_device_control_unsteer(&((struct ethdev_port *)base)->control,
                                (struct bora_address){.port = udp_port});
    bora_host_unbind(host_of(base), udp_port);
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    bool known = bora_set_find(&host_of(base)->groups, group.ip) >= 0;
    int result = bora_host_join(host_of(base), group, error);
    if (result == 0 && !known)
        bora_device_control_follow_groups(&((struct ethdev_port *)base)->control);
    return result;
}

static void leave(struct bora_port *base, struct bora_address group)
{
    struct ethdev_port *port = (struct ethdev_port *)base;
    struct bora_host *host = host_of(base);
    bora_host_leave(host, group);
    if (!bora_host_wants(host, group))
        bora_device_control_unsteer(&port->control, group);
    if (bora_set_find(&host->groups, group.ip) < 0)
        bora_device_control_follow_groups(&port->control);
}

static void steer(struct bora_port *base, struct bora_address to, unsigned queue)
{
    bora_device_control_steer(&((struct ethdev_port *)base)->control, to, queue);
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    return bora_host_reach(host_of(base), ip);
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct ethdev_port *port = (struct ethdev_port *)base;
    const struct bora_device *device = &port->device;
    struct bora_device_status status;
    bora_time next = bora_device_control_read(&port->control, now, base->watcher, &status);
    if (*status.trouble.text)
        bora_port_warn(base, status.trouble.text);
    if (base->link_ups != status.link_ups) {
        host_of(base)->mac = status.mac; /* a virtual function is reset to be given another */
        bora_host_link_up(host_of(base));
        if (!port->speed_given)
            base->bits_per_second =
                !device->hardware && device->interface ? bora_interface_speed(device->interface)
                                                       : status.bits_per_second;
    }
    /* This one counter is control's to write, though it is kept with queue 0's. */
    bora_counter *drops = &base->queues[0]->counters[BORA_PORT_RX_DEVICE_DROPS];
    if (status.missed > bora_counter_read(drops))
        bora_counter_add(drops, status.missed - bora_counter_read(drops));
    base->link_ups = status.link_ups;
    base->link_up = status.link_up;
    base->trouble = status.outage;
    return next;
}

static void close_port(struct bora_port *base)
{
    struct ethdev_port *port = (struct ethdev_port *)base;
    if (base->queue_count)
        bora_ethdev_queue_leave_groups(&port->queues[0]);
    if (port->has_wakeup)
        bora_wakeup_close(&port->wakeup);
    bora_device_control_close(&port->control);
    bora_device_close(&port->device);
    if (port->stack)
        bora_stack_destroy(port->stack);
    bora_memory_unmap(port, sizeof *port);
}

static struct bora_stack *create_stack(struct ethdev_port *port, const struct bora_spec *spec,
                                       uint64_t seed)
{
    struct bora_stack_config config = {.mac = port->device.status.mac,
                                       .subnet = spec->subnet,
                                       .mtu = port->device.mtu,
                                       .vlan = port->device.vlan,
                                       .device_sums = port->device.offloads.tx_checksum,
                                       .seed = seed,
                                       .queue_count = port->device.queue_count};
    for (unsigned i = 0; i < config.queue_count; i++)
        config.counters[i] = port->queues[i].base.counters;
    return bora_stack_create(&config);
}

static void describe(struct ethdev_port *port)
{
    static const char *const filters[] = {[BORA_FILTER_LIST] = "a multicast list",
                                          [BORA_FILTER_ADDRESSES] = "multicast by address",
                                          [BORA_FILTER_ALL_MULTICAST] = "all multicast",
                                          [BORA_FILTER_PROMISCUOUS] = "promiscuous mode",
                                          [BORA_FILTER_NONE] = "no say over multicast",
                                          [BORA_FILTER_KERNEL] = "flow isolation"};
    const struct bora_device *device = &port->device;
    const struct bora_device_offloads *has = &device->offloads;
    snprintf(port->base.features, sizeof port->base.features,
             "%.40s with %u queue%s, MTU %u, %s%s%s%s%s%s%s", device->driver_name,
             device->queue_count, device->queue_count == 1 ? "" : "s", device->mtu,
             filters[device->hardware ? port->control.filter.mode : BORA_FILTER_ALL_MULTICAST],
             has->rss ? ", RSS" : "", port->control.steering.available ? ", flow rules" : "",
             has->rx_checksum ? ", RX checksums" : "", has->tx_checksum ? ", TX checksums" : "",
             has->rx_interrupts ? ", RX interrupts" : "", has->link_events ? ", link events" : "");
}

static int set_up(struct ethdev_port *port, const struct bora_spec *spec, uint64_t seed,
                  struct bora_error *error)
{
    struct bora_port *base = &port->base;
    struct bora_device *device = &port->device;
    if (!(port->stack = create_stack(port, spec, seed)))
        return bora_fail(error, -ENOMEM, "out of memory");
    port->has_wakeup = device->queue_count > 1 && device->queues[0].fd >= 0;
    int result =
        port->has_wakeup ? bora_wakeup_open(&port->wakeup, device->queues[0].fd, error) : 0;
    if (result == 0)
        result = bora_device_control_open(&port->control, device, &port->stack->host, error);
    if (result < 0)
        return result;
    describe(port);

    static const struct bora_port_ops ops = {bind_port, unbind_port, join,       leave,
                                             reach,     maintain,    close_port, .steer = steer};
    base->ops = &ops;
    snprintf(base->name, sizeof base->name, "%s", spec->name);
    base->ip = spec->subnet.ip;
    base->max_datagram = device->mtu - BORA_IP_SIZE - BORA_UDP_SIZE;
    base->multicast = true;
    base->sorts_by_port = port->control.steering.available || device->offloads.rss;
    base->bits_per_second = spec->bits_per_second;
    port->speed_given = spec->bits_per_second;
    base->queue_count = device->queue_count;
    for (uint16_t i = 0; i < (uint16_t)base->queue_count; i++) {
        bora_ethdev_queue_init(&port->queues[i], device, &port->stack->queues[i], i,
                               port->has_wakeup ? &port->wakeup : NULL);
        base->queues[i] = &port->queues[i].base;
    }
    return bora_device_control_start(&port->control, error);
}

int bora_ethdev_open(const struct bora_spec *spec, const struct bora_port_config *config,
                     struct bora_port **opened, struct bora_error *error)
{
    struct ethdev_port *port = bora_memory_map(sizeof *port);
    if (!port)
        return bora_fail(error, -ENOMEM, "out of memory");
    int result = bora_device_open(&port->device, spec, config, error);
    if (result < 0) {
        bora_memory_unmap(port, sizeof *port);
        return result;
    }
    if ((result = set_up(port, spec, config->seed, error)) < 0) {
        close_port(&port->base);
        return result;
    }
    /* memif's maintenance times its handshake, and so must wait for the caller's clock. */
    if (spec->kind != BORA_SPEC_MEMIF)
        maintain(&port->base, BORA_TIME_ZERO);
    port->base.maintain_fd = port->control.status_fd;
    host_of(&port->base)->multicast_ttl = config->multicast_ttl;
    *opened = &port->base;
    return 0;
}
