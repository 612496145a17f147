/* Handles for IPv6 addresses. Above a port every address is 32 bits, so an IPv6 one goes by a
 * handle from a range that IPv4 reserves: 240.0.0.0/4 for a host, and 231.0.0.0/8 for a group. An
 * engine's ports share one table of them, and a handle means nothing outside it.
 *
 * The table has a fixed size. An address that bora_ip6_keep() has not marked is evicted first, so
 * unknown senders evict only each other. A handle whose address has gone stands for nothing. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

struct bora_ip6_table;

static inline bool bora_ip_is_ip6_host(uint32_t ip)
{
    return ip >> 28 == 0xf;
}

/* The IPv6 group that an IPv4 one corresponds to, with the scope of the link (as Cyclone DDS has
 * them) or a global one (as Fast DDS has): ff02::ffff:GROUP or ff1e::ffff:GROUP. */
struct in6_addr bora_ip6_group(uint32_t group, bool link_scope);

/* These are for control. */

/* NULL if memory is short. The table goes when each holder has released it. */
struct bora_ip6_table *bora_ip6_table_create(uint64_t seed);
struct bora_ip6_table *bora_ip6_table_hold(struct bora_ip6_table *table);
void bora_ip6_table_release(struct bora_ip6_table *table); /* accepts NULL */

/* Returns the address's handle, adding it if need be. */
uint32_t bora_ip6_add(struct bora_ip6_table *table, const struct in6_addr *address);

/* Marks the address as in use. It is then evicted only by one that has no other slot, and those
 * marked longest ago go first. Accepts a NULL table, and any `ip`. */
void bora_ip6_keep(struct bora_ip6_table *table, uint32_t ip);

/* Adds an address and keeps it. */
uint32_t bora_ip6_add_kept(struct bora_ip6_table *table, const struct in6_addr *address);

/* For the one queue that receives: the handle of a datagram's source. If the table lacks it, that
 * is the handle which it is likeliest to get, and it can be looked up for a while. */
uint32_t bora_ip6_source(struct bora_ip6_table *table, const struct in6_addr *address);

/* The rest are for any thread, and accept a NULL table. */

/* False if `ip` is no handle of the table's. */
bool bora_ip6_find(const struct bora_ip6_table *table, uint32_t ip, struct in6_addr *address);

/* Where a datagram for `ip` goes on an IPv6 port: to the handle's address, or for an IPv4 group to
 * the global group that corresponds. False if it is neither. */
bool bora_ip6_destination(const struct bora_ip6_table *table, uint32_t ip,
                          struct in6_addr *address);

struct bora_ip_text {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
};

/* An address of either family, as people write it. Not for workers. */
struct bora_ip_text bora_ip_text(const struct bora_ip6_table *table, uint32_t ip);
struct bora_ip_text bora_ip_and_port_text(const struct bora_ip6_table *table, uint32_t ip,
                                          uint16_t udp_port);
