/* A port's IPv4 address, and what follows from it. Host byte order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BORA_MAX_ADDRESSES 8 /* most that one interface or port is reached at */

/* For printf: BORA_IP_FORMAT in the format, BORA_IP_PARTS(ip) among the arguments. */
#define BORA_IP_FORMAT "%u.%u.%u.%u"
#define BORA_IP_PARTS(ip) (ip) >> 24, (ip) >> 16 & 255, (ip) >> 8 & 255, (ip)&255

struct bora_subnet {
    uint32_t ip;
    uint32_t mask;
    uint32_t gateway; /* 0 if none */
};

static inline bool bora_subnet_contains(const struct bora_subnet *subnet, uint32_t ip)
{
    return ((ip ^ subnet->ip) & subnet->mask) == 0;
}

/* Whether a host on a wire can have this address (RFC 1122 3.2.1.3; RFC 3021 for a /31). */
static inline bool bora_subnet_allows_host(const struct bora_subnet *subnet, uint32_t ip)
{
    uint32_t first = ip >> 24;
    if (first == 0 || first == 127 || first >= 224)
        return false;
    uint32_t host = ip & ~subnet->mask;
    return !bora_subnet_contains(subnet, ip) || ~subnet->mask <= 1 ||
           (host != 0 && host != ~subnet->mask);
}

/* The neighbour to give a unicast packet to, or 0 if there is no route. */
static inline uint32_t bora_subnet_next_hop(const struct bora_subnet *subnet, uint32_t ip)
{
    if (!bora_subnet_allows_host(subnet, ip))
        return 0;
    return bora_subnet_contains(subnet, ip) ? ip : subnet->gateway;
}
