/* The destinations that frames can be sent to past the kernel, with their Ethernet addresses.
 *
 * A queue notes each destination that it looks up. Control asks the kernel about those, and keeps
 * asking while they stay in use. Anything else is sent through the kernel, which then resolves it.
 */
#pragma once

#include "pmd/xdp/memberships.h"
#include "pmd/xdp/routes.h"

#define BORA_NEXT_HOPS_MAX 1024

struct bora_next_hop {
    uint32_t ip;
    bora_time used_at;
};

/* Empty when zeroed. Both arrays of atomics are relaxed: an entry guards no other data. */
struct bora_next_hops {
    /* By bora_next_hops_slot(): the top half of an address and its Ethernet address, or 0. Those
     * and the slot give the whole address, so one word is enough. */
    _Atomic uint64_t entries[UINT16_MAX + 1];
    _Atomic uint32_t used[BORA_NEXT_HOPS_MAX];

    /* Control's. */
    bora_time refresh_at;
    unsigned count;
    struct bora_next_hop in_use[BORA_NEXT_HOPS_MAX];
};

static inline unsigned bora_next_hops_slot(uint32_t ip)
{
    return (ip ^ ip >> 16) & UINT16_MAX;
}

/* Any queue. 0 to use the kernel. The answer holds until the host's version moves on from one that
 * the caller read beforehand. */
static inline uint64_t bora_next_hops_lookup(struct bora_next_hops *next_hops, uint32_t ip)
{
    _Atomic uint32_t *note = &next_hops->used[bora_next_hops_slot(ip) % BORA_NEXT_HOPS_MAX];
    if (!atomic_load_explicit(note, memory_order_relaxed))
        atomic_store_explicit(note, ip, memory_order_relaxed);
    uint64_t entry =
        atomic_load_explicit(&next_hops->entries[bora_next_hops_slot(ip)], memory_order_relaxed);
    return entry >> 48 == ip >> 16 ? entry & UINT64_MAX >> 16 : 0;
}

/* Control. True if queues must now look up their destinations again. */
bool bora_next_hops_maintain(struct bora_next_hops *next_hops, struct bora_routes *routes,
                             const struct bora_memberships *memberships, bora_time now);
