#include "engine/discovery/locator.h"

static void add(struct bora_locators *locators, uint32_t ip, uint16_t udp_port)
{
    for (unsigned i = 0; i < locators->count; i++)
        if (locators->addresses[i].ip == ip)
            return;
    if (ip && locators->count < BORA_MAX_LOCATORS)
        locators->addresses[locators->count++] = (struct bora_address){ip, udp_port};
}

/* Each member's first address comes before any second one, since peers keep only a few. */
struct bora_locators bora_own_locators(struct bora_port *port, uint16_t udp_port)
{
    struct bora_locators own = {.ip6 = port->ip6};
    for (unsigned rank = 0; rank < BORA_MAX_ADDRESSES; rank++) {
        for (unsigned i = 0; i < bora_port_members(port); i++) {
            const struct bora_port *member = bora_port_member(port, i);
            if (!member->host_local)
                add(&own, rank ? member->other_ips[rank - 1] : member->ip, udp_port);
        }
    }
    /* Peers on shared memory still need a locator, for its UDP port. */
    if (!own.count)
        add(&own, INADDR_LOOPBACK, udp_port);
    return own;
}

struct bora_locators bora_group_locators(struct bora_port *port, struct bora_address group)
{
    struct bora_locators own = {.ip6 = port->ip6};
    struct in6_addr counterpart = bora_ip6_group(group.ip, false);
    for (unsigned i = 0; i < bora_port_members(port); i++) {
        const struct bora_port *member = bora_port_member(port, i);
        if (member->multicast && !member->host_local)
            add(&own, bora_uses_ip6(member) ? bora_ip6_add_kept(port->ip6, &counterpart) : group.ip,
                group.port);
    }
    return own;
}

bool bora_has_network(struct bora_port *port)
{
    for (unsigned i = 0; i < bora_port_members(port); i++) {
        const struct bora_port *member = bora_port_member(port, i);
        if (!member->host_local && member->ip != INADDR_LOOPBACK)
            return true;
    }
    return false;
}

struct bora_ip6_table *bora_ip6_in_use(struct bora_port *port)
{
    for (unsigned i = 0; i < bora_port_members(port); i++)
        if (bora_uses_ip6(bora_port_member(port, i)))
            return port->ip6;
    return NULL;
}

void bora_keep_locators(struct bora_port *port, const struct bora_locators *locators)
{
    for (unsigned i = 0; i < locators->count; i++)
        bora_ip6_keep(port->ip6, locators->addresses[i].ip);
}

struct bora_address bora_choose_multicast(const struct bora_port *port,
                                          const struct bora_locators *locators)
{
    for (unsigned i = 0; port->multicast && i < locators->count; i++)
        if (bora_ip_is_multicast(locators->addresses[i].ip))
            return locators->addresses[i];
    return (struct bora_address){0};
}
