#include "pmd/net/set.h"

bool bora_set_add(struct bora_set *set, uint64_t key)
{
    int found = bora_set_find(set, key);
    if (found >= 0) {
        set->counts[found]++;
        return true;
    }
    if (set->size == BORA_SET_MAX)
        return false;
    unsigned slot = bora_set_home(key);
    while (set->counts[slot])
        slot = (slot + 1) % BORA_SET_SLOTS;
    set->counts[slot] = 1;
    set->size++;
    atomic_store_explicit(&set->keys[slot], key, memory_order_relaxed);
    return true;
}

static uint64_t key_at(const struct bora_set *set, unsigned position)
{
    return atomic_load_explicit(&set->keys[position % BORA_SET_SLOTS], memory_order_relaxed);
}

bool bora_set_remove(struct bora_set *set, uint64_t key)
{
    int found = bora_set_find(set, key);
    if (found < 0)
        return false;
    if (--set->counts[found])
        return true;
    set->size--;
    atomic_store_explicit(&set->keys[found], BORA_SET_REMOVED, memory_order_relaxed);
    /* Markers at the end of a run lead to no key, and would only lengthen searches. */
    for (unsigned i = (unsigned)found; !key_at(set, i + 1) && key_at(set, i) == BORA_SET_REMOVED;
         i--)
        atomic_store_explicit(&set->keys[i % BORA_SET_SLOTS], 0, memory_order_relaxed);
    return true;
}
