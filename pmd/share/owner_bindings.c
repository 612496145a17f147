#include "pmd/share/owner_bindings.h"

#include "pmd/share/protocol.h"

int bora_owner_bindings_bind(struct bora_owner_bindings *bindings, unsigned slot, uint16_t udp_port,
                             struct bora_error *error)
{
    int result =
        slot == BORA_OWNER_SLOT ? 0 : bora_share_allows(udp_port, bindings->port_counts[slot]);
    if (result < 0 || (result = bindings->port->ops->bind(bindings->port, udp_port, error)) < 0)
        return result;
    atomic_store_explicit(&bindings->holders[udp_port], (uint8_t)(slot + 1), memory_order_relaxed);
    bindings->port_counts[slot]++;
    return 0;
}

void bora_owner_bindings_unbind(struct bora_owner_bindings *bindings, unsigned slot,
                                uint16_t udp_port)
{
    if (bora_owner_bindings_holder(bindings, udp_port) != BORA_SLOT_BIT(slot))
        return;
    atomic_store_explicit(&bindings->holders[udp_port], 0, memory_order_relaxed);
    bindings->port_counts[slot]--;
    bindings->port->ops->unbind(bindings->port, udp_port);
}

static bool is_member(const struct bora_owner_bindings *bindings, unsigned slot,
                      struct bora_address group)
{
    return bora_ip_is_multicast(group.ip) &&
           bora_owner_bindings_receivers(bindings, group) & BORA_SLOT_BIT(slot);
}

int bora_owner_bindings_join(struct bora_owner_bindings *bindings, unsigned slot,
                             struct bora_address group, struct bora_error *error)
{
    bool is_guest = slot != BORA_OWNER_SLOT;
    if (is_guest && is_member(bindings, slot, group))
        return 0;
    int result = is_guest ? bora_share_allows(group.port, bindings->group_counts[slot]) : 0;
    if (result < 0 || (result = bindings->port->ops->join(bindings->port, group, error)) < 0)
        return result;
    uint64_t key = bora_host_join_key(group);
    bora_set_add(&bindings->groups, key); /* never fuller than the port's own set */
    int entry = bora_set_find(&bindings->groups, key);
    atomic_fetch_or_explicit(&bindings->members[entry], BORA_SLOT_BIT(slot), memory_order_relaxed);
    bindings->owner_joins[entry] += !is_guest;
    bindings->group_counts[slot]++;
    return 0;
}

void bora_owner_bindings_leave(struct bora_owner_bindings *bindings, unsigned slot,
                               struct bora_address group)
{
    if (!is_member(bindings, slot, group))
        return;
    uint64_t key = bora_host_join_key(group);
    int entry = bora_set_find(&bindings->groups, key);
    if (slot != BORA_OWNER_SLOT || --bindings->owner_joins[entry] == 0)
        atomic_fetch_and_explicit(&bindings->members[entry], ~BORA_SLOT_BIT(slot),
                                  memory_order_relaxed);
    bora_set_remove(&bindings->groups, key);
    bindings->group_counts[slot]--;
    bindings->port->ops->leave(bindings->port, group);
}

void bora_owner_bindings_clear(struct bora_owner_bindings *bindings, unsigned slot)
{
    for (unsigned udp_port = 0; bindings->port_counts[slot] && udp_port <= UINT16_MAX; udp_port++)
        bora_owner_bindings_unbind(bindings, slot, (uint16_t)udp_port);
    for (unsigned entry = 0; bindings->group_counts[slot] && entry < BORA_SET_SLOTS; entry++)
        bora_owner_bindings_leave(bindings, slot,
                                  bora_host_join_of(bora_set_at(&bindings->groups, entry)));
}
