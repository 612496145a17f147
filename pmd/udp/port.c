#include "pmd/udp/port.h"

#include "pmd/os/interface_use.h"
#include "pmd/os/memory.h"
#include "pmd/udp/bindings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define IP4_AND_UDP_HEADERS 28
#define IP6_AND_UDP_HEADERS 48
#define USUAL_MTU 1500
#define JUMBO_MTU 9216 /* frames have room for this, in case the MTU is raised */
#define RETRY_NS (250 * BORA_MILLISECOND)

struct udp_port {
    struct bora_port base;
    bool speed_given;
    bool lacks_sockets;
    struct bora_error last_warning;
    struct bora_interface_watch watch;
    struct bora_udp_bindings bindings;
    struct bora_udp_shared shared;
    struct bora_udp_queue queues[BORA_MAX_QUEUES];
};

static struct bora_udp_bindings *bindings_of(struct bora_port *base)
{
    return &((struct udp_port *)base)->bindings;
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    return bora_udp_bindings_add(bindings_of(base), (struct bora_address){.port = udp_port}, error);
}

static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    bora_udp_bindings_remove(bindings_of(base), (struct bora_address){.port = udp_port});
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    if (!bora_ip_is_multicast(group.ip))
        return bora_fail(error, -EINVAL, "%s: " BORA_IP_FORMAT " is not a multicast group",
                         base->name, BORA_IP_PARTS(group.ip));
    return bora_udp_bindings_add(bindings_of(base), group, error);
}

static void leave(struct bora_port *base, struct bora_address group)
{
    bora_udp_bindings_remove(bindings_of(base), group);
}

static enum bora_reach reach_ip6(const struct udp_port *port, uint32_t ip)
{
    const struct bora_interface *interface = &port->watch.interface;
    struct bora_interface_address address;
    if (!bora_ip_is_ip6_host(ip) || !bora_ip6_find(port->base.ip6, ip, &address.ip6) ||
        IN6_IS_ADDR_V4MAPPED(&address.ip6))
        return BORA_REACH_NONE;
    if (bora_interface_is_on_link(interface, &address) ||
        (!interface->loopback && IN6_IS_ADDR_LINKLOCAL(&address.ip6)))
        return BORA_REACH_ON_LINK;
    union bora_sockaddr to = {
        .v6 = {.sin6_family = AF_INET6, .sin6_port = htons(1), .sin6_addr = address.ip6}};
    return bora_udp_routes_through(interface, to) ? BORA_REACH_ROUTED : BORA_REACH_NONE;
}

/* Other DDS stacks on this host give an interface's address, and loopback reaches them there. */
static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    const struct udp_port *port = (const struct udp_port *)base;
    const struct bora_interface *interface = &port->watch.interface;
    if (interface->family == AF_INET6)
        return reach_ip6(port, ip);
    if (!interface->loopback && !bora_subnet_allows_host(&interface->subnet, ip))
        return BORA_REACH_NONE;
    if (bora_interface_is_on_link(interface, &(struct bora_interface_address){.ip = ip}))
        return BORA_REACH_ON_LINK;
    union bora_sockaddr to = {.v4 = bora_udp_sockaddr((struct bora_address){ip, 1})};
    bool routed =
        interface->loopback ? bora_kernel_has_address(ip) : bora_udp_routes_through(interface, to);
    return routed ? BORA_REACH_ROUTED : BORA_REACH_NONE;
}

/* Returns whether they have changed. */
static bool publish_addresses(struct udp_port *port)
{
    const struct bora_interface *interface = &port->watch.interface;
    struct bora_port *base = &port->base;
    uint32_t ips[BORA_MAX_ADDRESSES] = {0};
    for (unsigned i = 0; i < (interface->loopback ? 1 : interface->address_count); i++)
        ips[i] = interface->family == AF_INET6
                     ? bora_ip6_add_kept(base->ip6, &interface->addresses[i].ip6)
                     : interface->addresses[i].ip;
    bool changed =
        base->ip != *ips || memcmp(base->other_ips, ips + 1, sizeof base->other_ips) != 0;
    base->ip = *ips;
    memcpy(base->other_ips, ips + 1, sizeof base->other_ips);
    return changed;
}

static uint32_t payload_at(uint32_t mtu, sa_family_t family)
{
    return MIN(mtu, UINT16_MAX) - (family == AF_INET6 ? IP6_AND_UDP_HEADERS : IP4_AND_UDP_HEADERS);
}

static void follow_interface(struct udp_port *port)
{
    struct bora_port *base = &port->base;
    const struct bora_interface_watch *watch = &port->watch;
    const struct bora_interface *interface = &watch->interface;
    bool renewed = port->lacks_sockets || watch->generation != port->bindings.generation;
    *base->trouble.text = '\0';
    port->lacks_sockets =
        bora_udp_bindings_follow(&port->bindings, interface, watch->generation, &base->trouble) < 0;
    bool addressed =
        bora_interface_explain(watch->name, watch->family, interface, &base->trouble) == 0;
    if (addressed) {
        renewed |= publish_addresses(port);
        base->max_datagram =
            MIN(payload_at(interface->mtu, interface->family), port->shared.frame_size);
    }
    if (addressed && !strcmp(watch->name, "auto"))
        snprintf(base->name, sizeof base->name, "%.4s%s%s", port->bindings.reserved_as,
                 interface->name, watch->family == AF_INET6 ? BORA_SPEC_IPV6 : "");
    bool up = addressed && interface->running && !port->lacks_sockets;
    if (up && (renewed || !base->link_up)) {
        base->link_ups++;
        if (!port->speed_given)
            base->bits_per_second = bora_interface_speed(interface->index);
    }
    base->link_up = up;
}

static void warn(struct udp_port *port)
{
    const struct bora_interface *interface = &port->watch.interface;
    struct bora_error warning;
    if (*port->base.trouble.text) {
        bora_fail(&warning, 0, "%s. Nothing passes until that changes", port->base.trouble.text);
    } else if (port->watch.family == AF_UNSPEC && interface->family == AF_INET6 &&
               IN6_IS_ADDR_LINKLOCAL(&interface->addresses->ip6)) {
        bora_fail(&warning, 0,
                  "interface '%s' has no IPv4 address, so until it gets one only peers on IPv6 are "
                  "reached; family=ipv6 says that this is meant",
                  interface->name);
    } else {
        *port->last_warning.text = '\0';
        return;
    }
    bora_port_warn_once(&port->base, &warning, &port->last_warning);
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct udp_port *port = (struct udp_port *)base;
    struct bora_error error;
    int result = bora_interface_watch_update(&port->watch, &error);
    if (result > 0 || port->lacks_sockets)
        follow_interface(port);
    if (result < 0)
        bora_port_warn_once(base, &error, &port->last_warning);
    else
        warn(port);
    return result < 0 || port->lacks_sockets ? bora_after(now, RETRY_NS) : BORA_NEVER;
}

static void close_port(struct bora_port *base)
{
    struct udp_port *port = (struct udp_port *)base;
    bora_udp_bindings_destroy(&port->bindings);
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_udp_queue_destroy(&port->queues[i]);
    bora_interface_watch_close(&port->watch);
    bora_ip6_table_release(base->ip6);
    bora_memory_unmap(port, sizeof *port);
}

static int start_watching(struct bora_interface_watch *watch, const struct bora_spec *spec,
                          struct bora_error *error)
{
    size_t length = strlen(spec->target);
    if (length >= sizeof watch->name || strpbrk(spec->target, "/ "))
        return bora_fail(error, -ENODEV,
                         "there is no interface '%s', and none can have that name; 'ip link' "
                         "lists them",
                         spec->target);
    memcpy(watch->name, spec->target, length + 1);
    watch->family = spec->kind == BORA_SPEC_XDP ? AF_INET : spec->family;
    if (watch->family == AF_UNSPEC && !strcmp(watch->name, "lo"))
        watch->family = AF_INET;
    int result = bora_interface_watch_open(watch, error);
    return result < 0 ? result : bora_interface_watch_update(watch, error);
}

static int set_up(struct udp_port *port, const struct bora_spec *spec,
                  const struct bora_port_config *config, struct bora_error *error)
{
    struct bora_port *base = &port->base;
    const struct bora_interface *interface = &port->watch.interface;
    int result = bora_read_section_prepare(error);
    if (result < 0 || (result = start_watching(&port->watch, spec, error)) < 0)
        return result;
    if (port->watch.family != AF_INET &&
        !(base->ip6 =
              config->ip6 ? bora_ip6_table_hold(config->ip6) : bora_ip6_table_create(config->seed)))
        return bora_fail(error, -ENOMEM, "out of memory");
    base->maintain_fd = bora_interface_watch_fd(&port->watch);
    base->max_datagram = payload_at(USUAL_MTU, interface->family);
    /* Joins and leaves must pair up, so this cannot change. */
    base->multicast = interface->multicast || !interface->index;
    base->bits_per_second = spec->bits_per_second;
    port->speed_given = spec->bits_per_second;
    port->shared.loopback = interface->loopback;
    port->shared.frame_size = payload_at(MAX(interface->mtu, JUMBO_MTU), AF_INET);
    port->shared.ip6 = base->ip6;
    port->bindings = (struct bora_udp_bindings){
        .port = base,
        .shared = &port->shared,
        .options = {config->multicast_ttl, config->host_only, .gro = true}};
    memcpy(port->bindings.reserved_as, spec->name, sizeof spec->name);
    for (unsigned i = 0; i < config->queue_count; i++) {
        base->queues[base->queue_count++] = &port->queues[i].base;
        if ((errno = -bora_udp_queue_init(&port->queues[i], &port->shared, i == 0)))
            return bora_fail_errno(error, "cannot set up queue %u", i);
    }
    follow_interface(port);
    return 0;
}

int bora_udp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,      leave,
                                             reach,     maintain,    close_port};
    struct udp_port *port = bora_memory_map_sparse(sizeof *port);
    if (!port)
        return bora_fail(error, -ENOMEM, "out of memory");
    /* Of the table of UDP ports, queues read only the first entry and those that control has set.
     */
    bora_memory_touch(port, offsetof(struct udp_port, shared.bound[1]));
    for (unsigned i = 0; i < config->queue_count; i++)
        explicit_bzero(&port->queues[i], sizeof port->queues[i]);
    port->base.ops = &ops;
    memcpy(port->base.name, spec->name, sizeof spec->name);
    return bora_port_finish_open(&port->base, set_up(port, spec, config, error), opened);
}

const struct bora_interface_watch *bora_udp_watch(const struct bora_port *port)
{
    return &((const struct udp_port *)port)->watch;
}
