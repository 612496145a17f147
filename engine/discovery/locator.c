#include "engine/discovery/locator.h"

struct bora_address bora_choose_unicast(const struct bora_port *port,
                                        const struct bora_locators *locators, uint32_t source_ip)
{
    struct bora_address best = {0};
    enum bora_reach best_reach = BORA_REACH_NONE;
    for (unsigned i = 0; i < locators->count; i++) {
        struct bora_address address = locators->addresses[i];
        enum bora_reach reach =
            bora_ip_is_multicast(address.ip) ? BORA_REACH_NONE : port->ops->reach(port, address.ip);
        if (reach != BORA_REACH_NONE && address.ip == source_ip)
            return address;
        if (reach > best_reach) {
            best = address;
            best_reach = reach;
        }
    }
    return best;
}

struct bora_address bora_choose_multicast(const struct bora_port *port,
                                          const struct bora_locators *locators)
{
    for (unsigned i = 0; port->multicast && i < locators->count; i++)
        if (bora_ip_is_multicast(locators->addresses[i].ip))
            return locators->addresses[i];
    return (struct bora_address){0};
}
