#include "engine/discovery/locator.h"

struct bora_locators bora_own_locators(struct bora_port *port, uint16_t udp_port)
{
    struct bora_locators own = {0};
    for (unsigned i = 0; i < port->member_count; i++)
        if (!port->members[i]->neighbourly)
            own.addresses[own.count++] = (struct bora_address){port->members[i]->ip, udp_port};
    return own.count ? own : bora_one_locator((struct bora_address){port->ip, udp_port});
}

struct bora_address bora_choose_multicast(const struct bora_port *port,
                                          const struct bora_locators *locators)
{
    for (unsigned i = 0; port->multicast && i < locators->count; i++)
        if (bora_ip_is_multicast(locators->addresses[i].ip))
            return locators->addresses[i];
    return (struct bora_address){0};
}
