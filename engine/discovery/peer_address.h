/* The addresses that a peer lists and a port can reach, with what probes have shown of each. */
#pragma once

#include "engine/discovery/discovery.h"
#include "engine/discovery/path_mtu.h"

#define BORA_PEER_ADDRESSES 16 /* that are kept of one peer, over all ports */

/* An address that a peer lists, as reached through one member of the port. */
struct bora_peer_address {
    struct bora_address address; /* with the UDP port of discovery */
    bool for_discovery;          /* otherwise it is listed only for user data */
    bool in_use;
    bool works;
    bool is_promising; /* it has answered before, or announcements come from it */
    bool wants_probe;
    uint8_t answers; /* these two count probes in a row */
    uint8_t misses;
    uint16_t logged_shortfall; /* how far its MTU was below the port's when last logged */
    struct bora_path_mtu mtu;
    bora_time probed_at;
    bora_time failed_at;
};

#define BORA_EACH_ADDRESS(name, peer)                           \
    for (struct bora_peer_address * (name) = (peer)->addresses; \
         (name) < (peer)->addresses + (peer)->address_count; (name)++)

static inline struct bora_address bora_via(struct bora_address address, unsigned member)
{
    address.member = address.ip ? (uint8_t)member : 0;
    return address;
}

static inline bool bora_same_host(struct bora_address one, struct bora_address other)
{
    return one.ip == other.ip && one.member == other.member;
}

/* NULL if the peer has no such address on that port. The UDP port is not compared. The pointer is
 * good until the next announcement or review. */
struct bora_peer_address *bora_path_find(struct bora_proxy_participant *peer,
                                         struct bora_address address);

/* The locator in `listed` that has the IP address of `at`, or zero. A peer on shared memory lists
 * no address for that, so there the first locator gives the UDP port. */
struct bora_address bora_listed_at(const struct bora_proxy_participant *peer,
                                   const struct bora_locators *listed, struct bora_address at);

/* Brings the addresses on one member of the port in line with the peer's metatraffic locators. */
void bora_addresses_learn(struct bora_proxy_participant *peer, unsigned member,
                          const struct bora_locators *listed);

/* Adds locators of user data. They are probed at discovery's UDP port, as only that answers. */
void bora_addresses_add_for_data(struct bora_proxy_participant *peer,
                                 const struct bora_locators *listed);
