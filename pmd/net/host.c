#include "pmd/net/host.h"

#include <errno.h>

int bora_host_bind(struct bora_host *host, uint16_t udp_port, struct bora_error *error)
{
    if (!udp_port)
        return bora_fail(error, -EINVAL, "UDP port 0 cannot be used");
    if (bora_host_is_bound(host, udp_port))
        return bora_fail(error, -EADDRINUSE, "UDP port %u is in use", udp_port);
    atomic_fetch_or_explicit(&host->bound[udp_port / 64], UINT64_C(1) << udp_port % 64,
                             memory_order_relaxed);
    return 0;
}

void bora_host_unbind(struct bora_host *host, uint16_t udp_port)
{
    atomic_fetch_and_explicit(&host->bound[udp_port / 64], ~(UINT64_C(1) << udp_port % 64),
                              memory_order_relaxed);
    bora_host_changed(host);
}

static void announce(struct bora_host *host, _Atomic uint32_t *events)
{
    /* Pairs with the acquires in bora_slow_path_poll(). */
    atomic_fetch_add_explicit(events, 1, memory_order_release);
    bora_host_changed(host);
}

int bora_host_join(struct bora_host *host, struct bora_address group, struct bora_error *error)
{
    if (!bora_ip_is_multicast(group.ip) || !group.port)
        return bora_fail(error, -EINVAL, BORA_IP_FORMAT ":%u is not a multicast group and port",
                         BORA_IP_PARTS(group.ip), group.port);
    if (!bora_set_add(&host->joins, bora_host_join_key(group)))
        return bora_fail(error, -ENOSPC, "a port joins at most %u multicast groups", BORA_SET_MAX);
    bora_set_add(&host->groups, group.ip); /* never fuller than `joins` */
    announce(host, &host->group_changes);
    return 0;
}

void bora_host_leave(struct bora_host *host, struct bora_address group)
{
    if (!bora_set_remove(&host->joins, bora_host_join_key(group)))
        return;
    bora_set_remove(&host->groups, group.ip);
    announce(host, &host->group_changes);
}

enum bora_reach bora_host_reach(const struct bora_host *host, uint32_t ip)
{
    uint32_t hop = bora_subnet_next_hop(&host->subnet, ip);
    if (!hop)
        return BORA_REACH_NONE;
    return hop == ip ? BORA_REACH_ON_LINK : BORA_REACH_ROUTED;
}

void bora_host_link_up(struct bora_host *host)
{
    announce(host, &host->link_ups);
}
