/* Where RTPS traffic goes: the standard port mapping (RTPS 2.5, 9.6.1), and the choice among the
 * locators that a peer lists. */
#pragma once

#include "engine/wire/announcement.h"

#define BORA_DISCOVERY_GROUP 0xefff0001u /* 239.255.0.1 */

/* More would run into the next domain's ports. */
#define BORA_PARTICIPANT_INDICES 120

enum bora_traffic {
    BORA_METATRAFFIC,
    BORA_USER_TRAFFIC,
};

static inline struct bora_address bora_group_address(uint32_t domain, enum bora_traffic traffic)
{
    return (struct bora_address){BORA_DISCOVERY_GROUP, (uint16_t)(7400 + 250 * domain + traffic)};
}

/* Over 65535 for the higher indices of the highest domain. */
static inline uint32_t bora_unicast_port(uint32_t domain, unsigned index, enum bora_traffic traffic)
{
    return 7410 + 250 * domain + 2 * index + traffic;
}

/* Locators for a UDP port at each local address, best first. */
struct bora_locators bora_own_locators(struct bora_port *port, uint16_t udp_port);

/* An IPv4 group, in each family that the port's networks use. */
struct bora_locators bora_group_locators(struct bora_port *port, struct bora_address group);

/* False if all its members stay within the host. Other stacks there would send to a group through
 * their network interface, so they are then told of none. */
bool bora_has_network(struct bora_port *port);

static inline bool bora_uses_ip6(const struct bora_port *member)
{
    return member->ip6 && bora_ip_is_ip6_host(member->ip);
}

/* The table to decode announcements with. NULL while no member uses IPv6. */
struct bora_ip6_table *bora_ip6_in_use(struct bora_port *port);

/* Pins a validated peer's IPv6 addresses in the table, so that unknown senders cannot evict
 * them. */
void bora_keep_locators(struct bora_port *port, const struct bora_locators *locators);

/* The first multicast locator. Zero if there is none, or the port has no multicast. */
struct bora_address bora_choose_multicast(const struct bora_port *port,
                                          const struct bora_locators *locators);
