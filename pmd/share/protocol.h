/* What the owner of a shared port and a guest say to each other, outside the rings.
 *
 * The guest connects to the port's name. The owner sends a welcome, which carries a second socket,
 * and the two then set up a shm link on the first. On the second the guest makes requests, one at a
 * time, and the owner sends status messages. Either hangs up to end it all.
 *
 * In a guest's rings the source address is always the port's, so that field carries the DSCP. */
#pragma once

#include "pmd/port/port.h"
#include "pmd/shm/rendezvous.h"

#include <errno.h>

/* Part of every name, so that other versions of these messages are never met. */
#define BORA_SHARE_PURPOSE "share2"

/* A full ring holds the guest back and loses nothing, so it is short: an urgent sample finds little
 * queued ahead of it. */
#define BORA_SHARE_GUEST_CHUNKS 8

#define BORA_SHARE_LEAST_DATAGRAM 40 /* at the least MTU of IPv4 */
#define BORA_SHARE_MAX_DATAGRAM 9000 /* no DPDK port has a larger MTU */

/* On xdp: each of a guest's UDP ports and groups costs the owner a descriptor. */
#define BORA_SHARE_GUEST_MOST 256
#define BORA_SHARE_FIRST_GUEST_PORT 1024

/* Whether a guest with `count` UDP ports, or groups, may have another: 0, -EACCES or -EDQUOT. */
static inline int bora_share_allows(uint16_t udp_port, unsigned count)
{
    if (udp_port < BORA_SHARE_FIRST_GUEST_PORT)
        return -EACCES;
    return count < BORA_SHARE_GUEST_MOST ? 0 : -EDQUOT;
}

/* What a guest takes on from the port. It changes as an xdp: port follows its interface. */
struct bora_share_addresses {
    uint32_t max_datagram;
    struct bora_subnet subnet; /* any gateway only says that other subnets may be reachable */
    uint32_t other_ips[BORA_MAX_ADDRESSES - 1];
};

static inline bool bora_share_addresses_are_valid(const struct bora_share_addresses *addresses)
{
    return addresses->max_datagram >= BORA_SHARE_LEAST_DATAGRAM &&
           addresses->max_datagram <= BORA_SHARE_MAX_DATAGRAM;
}

struct bora_share_welcome {
    int32_t refusal; /* a negative errno, with no socket attached; or 0 */
    uint32_t multicast_ttl;
    struct bora_share_addresses addresses;
};

struct bora_share_request {
    uint32_t group; /* 0 for a unicast UDP port */
    uint16_t udp_port;
    uint16_t take; /* or give up */
};

/* Sent once the rings are up, in answer to each request, and whenever the link changes. */
struct bora_share_status {
    uint64_t bits_per_second;
    uint32_t link_ups;
    int16_t result; /* 0 or a negative errno */
    uint8_t link_up;
    uint8_t is_answer;
    struct bora_share_addresses addresses;
    char trouble[256]; /* the port's; not always terminated */
};

/* Reserves a UDP port of the shared port `share`, for as long as the descriptor is open, or returns
 * a negative errno. The kernel keeps the reservation, so it outlasts an owner and not its holder:
 * after a restart nobody can take the UDP ports of a guest that has yet to come back. */
int bora_share_reserve(const struct bora_rendezvous *rendezvous, const char *share,
                       uint16_t udp_port, struct bora_error *error);
