#include "engine/discovery/locator.h"

struct bora_locators bora_own_locators(struct bora_port *port, uint16_t udp_port)
{
    struct bora_locators own = {0};
    for (unsigned i = 0; i < port->member_count; i++)
        if (!port->members[i]->neighbourly)
            own.addresses[own.count++] = (struct bora_address){port->members[i]->ip, udp_port};
    return own.count ? own : bora_one_locator((struct bora_address){port->ip, udp_port});
}

static enum bora_reach reach_of(const struct bora_port *port, struct bora_address address)
{
    return bora_ip_is_multicast(address.ip) ? BORA_REACH_NONE : port->ops->reach(port, address.ip);
}

struct bora_address bora_choose_unicast(const struct bora_port *port,
                                        const struct bora_locators *locators, uint32_t preferred_ip)
{
    struct bora_address best = {0};
    enum bora_reach best_reach = BORA_REACH_NONE;
    for (unsigned i = 0; i < locators->count; i++) {
        struct bora_address address = locators->addresses[i];
        enum bora_reach reach = reach_of(port, address);
        if (reach != BORA_REACH_NONE && address.ip == preferred_ip)
            return address;
        if (reach > best_reach) {
            best = address;
            best_reach = reach;
        }
    }
    return best;
}

struct bora_address bora_next_unicast(const struct bora_port *port,
                                      const struct bora_locators *locators, uint32_t ip)
{
    unsigned current = 0;
    for (unsigned i = 0; i < locators->count; i++)
        current = locators->addresses[i].ip == ip ? i : current;
    for (unsigned step = 1; step <= locators->count; step++) {
        struct bora_address address = locators->addresses[(current + step) % locators->count];
        if (reach_of(port, address) != BORA_REACH_NONE)
            return address;
    }
    return (struct bora_address){0};
}

struct bora_address bora_choose_multicast(const struct bora_port *port,
                                          const struct bora_locators *locators)
{
    for (unsigned i = 0; port->multicast && i < locators->count; i++)
        if (bora_ip_is_multicast(locators->addresses[i].ip))
            return locators->addresses[i];
    return (struct bora_address){0};
}
