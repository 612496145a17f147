/* Where datagrams go, and how large they may be on the way there. Control decides both. Sizes are
 * of the UDP payload, and multiples of 4. */
#pragma once

#include "engine/base/util.h"
#include "pmd/port/port.h"

/* What fits the 576-byte packet that every IPv4 host must take (RFC 791). A path is assumed to
 * carry this until it is seen to carry more. */
#define BORA_BASE_DATAGRAM 548
#define BORA_ETHERNET_DATAGRAM 1472
/* Some stacks drop datagrams that come close to UDP's limit. */
#define BORA_LARGEST_DATAGRAM 64000

struct bora_destination {
    struct bora_address address;
    uint16_t max_datagram;
};

/* The most that is ever sent through a port. Nothing is cut smaller than the base size, so a port
 * that takes less drops it, and probes report a path that carries too little. */
static inline uint16_t bora_largest_datagram(const struct bora_port *port)
{
    uint64_t most = bora_min(port->max_datagram, BORA_LARGEST_DATAGRAM) & ~3u;
    return (uint16_t)bora_max(most, BORA_BASE_DATAGRAM);
}

/* What every path through a port can be relied on to carry, whatever changes later. */
static inline uint16_t bora_least_datagram(struct bora_port *port)
{
    for (unsigned member = 0; member < bora_port_members(port); member++)
        if (!bora_stays_on_host(bora_port_member(port, member)))
            return BORA_BASE_DATAGRAM;
    return bora_largest_datagram(port);
}
