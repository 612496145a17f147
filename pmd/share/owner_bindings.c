#include "pmd/share/owner_bindings.h"

#include "pmd/share/protocol.h"

int bora_owner_bindings_bind(struct bora_owner_bindings *bindings, unsigned place,
                             uint16_t udp_port, struct bora_error *error)
{
    int result =
        place == BORA_OWNER_SLOT ? 0 : bora_share_allows(udp_port, bindings->port_counts[place]);
    if (result < 0 || (result = bindings->port->ops->bind(bindings->port, udp_port, error)) < 0)
        return result;
    atomic_store_explicit(&bindings->holders[udp_port], (uint8_t)(place + 1), memory_order_relaxed);
    bindings->port_counts[place]++;
    return 0;
}

void bora_owner_bindings_unbind(struct bora_owner_bindings *bindings, unsigned place,
                                uint16_t udp_port)
{
    if (bora_owner_bindings_holder(bindings, udp_port) != BORA_SLOT_BIT(place))
        return;
    atomic_store_explicit(&bindings->holders[udp_port], 0, memory_order_relaxed);
    bindings->port_counts[place]--;
    bindings->port->ops->unbind(bindings->port, udp_port);
}

static bool is_member(const struct bora_owner_bindings *bindings, unsigned place,
                      struct bora_address group)
{
    return bora_ip_is_multicast(group.ip) &&
           bora_owner_bindings_receivers(bindings, group) & BORA_SLOT_BIT(place);
}

int bora_owner_bindings_join(struct bora_owner_bindings *bindings, unsigned place,
                             struct bora_address group, struct bora_error *error)
{
    bool is_guest = place != BORA_OWNER_SLOT;
    if (is_guest && is_member(bindings, place, group))
        return 0;
    int result = is_guest ? bora_share_allows(group.port, bindings->group_counts[place]) : 0;
    if (result < 0 || (result = bindings->port->ops->join(bindings->port, group, error)) < 0)
        return result;
    uint64_t key = bora_host_join_key(group);
    bora_set_add(&bindings->groups, key); /* never fuller than the port's own set */
    int slot = bora_set_find(&bindings->groups, key);
    atomic_fetch_or_explicit(&bindings->members[slot], BORA_SLOT_BIT(place), memory_order_relaxed);
    bindings->owner_joins[slot] += !is_guest;
    bindings->group_counts[place]++;
    return 0;
}

void bora_owner_bindings_leave(struct bora_owner_bindings *bindings, unsigned place,
                               struct bora_address group)
{
    if (!is_member(bindings, place, group))
        return;
    uint64_t key = bora_host_join_key(group);
    int slot = bora_set_find(&bindings->groups, key);
    if (place != BORA_OWNER_SLOT || --bindings->owner_joins[slot] == 0)
        atomic_fetch_and_explicit(&bindings->members[slot], ~BORA_SLOT_BIT(place),
                                  memory_order_relaxed);
    bora_set_remove(&bindings->groups, key);
    bindings->group_counts[place]--;
    bindings->port->ops->leave(bindings->port, group);
}

void bora_owner_bindings_clear(struct bora_owner_bindings *bindings, unsigned place)
{
    for (unsigned udp_port = 0; bindings->port_counts[place] && udp_port <= UINT16_MAX; udp_port++)
        bora_owner_bindings_unbind(bindings, place, (uint16_t)udp_port);
    for (unsigned slot = 0; bindings->group_counts[place] && slot < BORA_SET_SLOTS; slot++)
        bora_owner_bindings_leave(bindings, place,
                                  bora_host_join_of(bora_set_at(&bindings->groups, slot)));
}
