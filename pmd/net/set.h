/* A counted set of non-zero keys that one thread changes while others look keys up without locks.
 * A key stays in its slot until it is removed. Empty when zeroed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define BORA_SET_BITS 10
#define BORA_SET_SLOTS (1U << BORA_SET_BITS)
#define BORA_SET_MAX (BORA_SET_SLOTS / 2)
#define BORA_SET_REMOVED UINT64_MAX /* not a key: a slot that searches go on past */

struct bora_set {
    _Atomic uint64_t keys[BORA_SET_SLOTS]; /* relaxed: a key guards no other data */
    uint32_t counts[BORA_SET_SLOTS];       /* this and `size` are the writer's */
    unsigned size;
};

static inline unsigned bora_set_home(uint64_t key)
{
    return (unsigned)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BORA_SET_BITS));
}

/* The key's slot, or -1. */
static inline int bora_set_find(const struct bora_set *set, uint64_t key)
{
    for (unsigned i = 0; i < BORA_SET_SLOTS; i++) {
        unsigned slot = (bora_set_home(key) + i) % BORA_SET_SLOTS;
        uint64_t found = atomic_load_explicit(&set->keys[slot], memory_order_relaxed);
        if (!found)
            break;
        if (found == key)
            return (int)slot;
    }
    return -1;
}

/* The key in a slot, or 0. */
static inline uint64_t bora_set_at(const struct bora_set *set, unsigned slot)
{
    uint64_t key = atomic_load_explicit(&set->keys[slot], memory_order_relaxed);
    return key == BORA_SET_REMOVED ? 0 : key;
}

/* False if the key is new and the set has BORA_SET_MAX already. */
bool bora_set_add(struct bora_set *set, uint64_t key);

/* Undoes one add. False if the key was not there. */
bool bora_set_remove(struct bora_set *set, uint64_t key);
