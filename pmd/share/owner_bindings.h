/* Which users of a shared port have which of its UDP ports and groups. A user is known by its
 * slot, and a set of users is a bit for each. Control changes the table while queues read it.
 *
 * All of it is relaxed. A stale answer costs a datagram that was sent during the change, or gives
 * one to a user that has just stopped wanting it. */
#pragma once

#include "pmd/net/host.h"

#define BORA_SHARE_SLOTS 64
#define BORA_OWNER_SLOT 0
#define BORA_SLOT_BIT(slot) (UINT64_C(1) << (slot))

struct bora_owner_bindings {
    struct bora_port *port; /* which has them all; set by the owner */
    struct bora_set groups; /* by bora_host_join_key() */
    _Atomic uint64_t members[BORA_SET_SLOTS];
    _Atomic uint8_t holders[UINT16_MAX + 1]; /* by UDP port: a slot plus one, or 0 */

    /* Control's. */
    uint32_t owner_joins[BORA_SET_SLOTS];
    unsigned port_counts[BORA_SHARE_SLOTS];
    unsigned group_counts[BORA_SHARE_SLOTS];
};

/* A set of one, or of none. */
static inline uint64_t bora_owner_bindings_holder(const struct bora_owner_bindings *bindings,
                                                  uint16_t udp_port)
{
    unsigned holder = atomic_load_explicit(&bindings->holders[udp_port], memory_order_relaxed);
    return holder ? BORA_SLOT_BIT(holder - 1) : 0;
}

/* Who gets a datagram for a group, or for the port's own address. */
static inline uint64_t bora_owner_bindings_receivers(const struct bora_owner_bindings *bindings,
                                                     struct bora_address to)
{
    if (!bora_ip_is_multicast(to.ip))
        return bora_owner_bindings_holder(bindings, to.port);
    int slot = bora_set_find(&bindings->groups, bora_host_join_key(to));
    return slot < 0 ? 0 : atomic_load_explicit(&bindings->members[slot], memory_order_relaxed);
}

/* With the contracts of struct bora_port_ops, but that a guest's joins do not nest, and a guest has
 * limits (-EACCES, -EDQUOT). Giving up what is somebody else's does nothing. */
int bora_owner_bindings_bind(struct bora_owner_bindings *bindings, unsigned slot, uint16_t udp_port,
                             struct bora_error *error);
void bora_owner_bindings_unbind(struct bora_owner_bindings *bindings, unsigned slot,
                                uint16_t udp_port);
int bora_owner_bindings_join(struct bora_owner_bindings *bindings, unsigned slot,
                             struct bora_address group, struct bora_error *error);
void bora_owner_bindings_leave(struct bora_owner_bindings *bindings, unsigned slot,
                               struct bora_address group);

/* Gives up all that a guest has. */
void bora_owner_bindings_clear(struct bora_owner_bindings *bindings, unsigned slot);
