/* The IPv4 host that a port's queues form together: its addresses, UDP ports and groups. Control
 * changes it, and any queue may read it. */
#pragma once

#include "pmd/net/set.h"
#include "pmd/port/port.h"

struct bora_host {
    _Atomic uint64_t mac; /* control may change it before bora_host_link_up() */
    struct bora_subnet subnet;
    uint32_t mtu;
    uint16_t vlan;         /* the only one that is heard; 0 for untagged frames */
    uint8_t multicast_ttl; /* 0 for the default, which is 1 */
    bool device_sums;      /* outgoing UDP checksums are left to the device */

    /* Goes up after a change to a neighbour, a group or the link, so that an idle queue has one
     * word to watch. */
    _Atomic uint32_t version;

    /* Control writes the rest. */
    _Atomic uint32_t link_ups;
    _Atomic uint32_t group_changes;
    _Atomic uint64_t bound[(UINT16_MAX + 1) / 64]; /* unicast UDP ports; relaxed, as in a set */
    struct bora_set groups;                        /* by IP address */
    struct bora_set joins;                         /* by bora_host_join_key() */
};

static inline uint32_t bora_host_version(const struct bora_host *host)
{
    /* Pairs with bora_host_changed(): the changes up to this version are visible. */
    return atomic_load_explicit(&host->version, memory_order_acquire);
}

static inline void bora_host_changed(struct bora_host *host)
{
    /* Publishes the change to bora_host_version(). */
    atomic_fetch_add_explicit(&host->version, 1, memory_order_release);
}

static inline uint64_t bora_host_join_key(struct bora_address group)
{
    return (uint64_t)group.ip << 16 | group.port;
}

static inline struct bora_address bora_host_join_of(uint64_t key)
{
    return (struct bora_address){(uint32_t)(key >> 16), (uint16_t)key};
}

static inline bool bora_host_is_bound(const struct bora_host *host, uint16_t udp_port)
{
    return atomic_load_explicit(&host->bound[udp_port / 64], memory_order_relaxed) >>
               udp_port % 64 &
           1;
}

/* Whether the address's group is joined on its UDP port, or for any other, that port is bound. */
static inline bool bora_host_wants(const struct bora_host *host, struct bora_address to)
{
    return bora_ip_is_multicast(to.ip) ? bora_set_find(&host->joins, bora_host_join_key(to)) >= 0
                                       : bora_host_is_bound(host, to.port);
}

/* Control's side, with the contracts of struct bora_port_ops. */
int bora_host_bind(struct bora_host *host, uint16_t udp_port, struct bora_error *error);
void bora_host_unbind(struct bora_host *host, uint16_t udp_port);
int bora_host_join(struct bora_host *host, struct bora_address group, struct bora_error *error);
void bora_host_leave(struct bora_host *host, struct bora_address group);
enum bora_reach bora_host_reach(const struct bora_host *host, uint32_t ip);

/* Has queue 0 check its neighbours and announce the host's address and groups. */
void bora_host_link_up(struct bora_host *host);
