#include "pmd/xdp/next_hops.h"

#include "pmd/net/wire.h"

#define REFRESH_NS (500 * BORA_MILLISECOND)
#define LIFETIME_NS (30 * BORA_SECOND)

/* Returns whether that changed anything. Of two addresses with one slot, the first keeps it. */
static bool set(struct bora_next_hops *next_hops, uint32_t ip, uint64_t mac)
{
    _Atomic uint64_t *entry = &next_hops->entries[bora_next_hops_slot(ip)];
    uint64_t before = atomic_load_explicit(entry, memory_order_relaxed);
    uint64_t after = mac ? (uint64_t)(ip >> 16) << 48 | mac : 0;
    if (before == after || (before && before >> 48 != ip >> 16))
        return false;
    atomic_store_explicit(entry, after, memory_order_relaxed);
    return true;
}

/* Returns NULL if the table is full. */
static struct bora_next_hop *find_or_add(struct bora_next_hops *next_hops, uint32_t ip)
{
    for (unsigned i = 0; i < next_hops->count; i++)
        if (next_hops->in_use[i].ip == ip)
            return &next_hops->in_use[i];
    if (next_hops->count == BORA_NEXT_HOPS_MAX)
        return NULL;
    next_hops->in_use[next_hops->count] = (struct bora_next_hop){.ip = ip};
    return &next_hops->in_use[next_hops->count++];
}

static void collect_used(struct bora_next_hops *next_hops, bora_time now)
{
    for (_Atomic uint32_t *note = next_hops->used; note < next_hops->used + BORA_NEXT_HOPS_MAX;
         note++) {
        uint32_t ip = atomic_load_explicit(note, memory_order_relaxed);
        if (!ip)
            continue;
        atomic_store_explicit(note, 0, memory_order_relaxed);
        struct bora_next_hop *hop = find_or_add(next_hops, ip);
        if (hop)
            hop->used_at = now;
    }
}

bool bora_next_hops_maintain(struct bora_next_hops *next_hops, struct bora_routes *routes,
                             const struct bora_memberships *memberships, bora_time now)
{
    collect_used(next_hops, now);
    /* Queues keep what they look up, so at each refresh they are sent back to note it again. */
    bool refreshing = bora_reached(now, next_hops->refresh_at), changed = refreshing;
    if (refreshing)
        next_hops->refresh_at = bora_after(now, REFRESH_NS);
    for (unsigned i = next_hops->count; i-- > 0;) {
        struct bora_next_hop *hop = &next_hops->in_use[i];
        uint32_t ip = hop->ip;
        if (bora_elapsed(hop->used_at, now) >= LIFETIME_NS) {
            changed |= set(next_hops, ip, 0);
            *hop = next_hops->in_use[--next_hops->count];
        } else if (bora_ip_is_multicast(ip)) {
            /* Only the kernel can give the members on this host their copy. */
            bool foreign = bora_memberships_may_be_foreign(memberships, ip);
            changed |= set(next_hops, ip, foreign ? 0 : bora_mac_of_group(ip));
        } else if (refreshing || bora_same(hop->used_at, now)) {
            changed |= set(next_hops, ip, bora_routes_resolve(routes, ip));
        }
    }
    return changed;
}
