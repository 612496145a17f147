/* Chooses entries from a cache, by the rules of read and take (DDS 1.4, 2.2.2.5.3.8). The consumer
 * selects, then accesses each entry in turn, and abandons those that it does not get to. */
#pragma once

#include "engine/history/read_condition.h"

struct bora_query {
    uint32_t states;   /* of each of the three kinds, at least one */
    uint64_t instance; /* a handle, or 0 for all */
    bool next;         /* the first instance after that one which has something to give */
    struct bora_read_condition *condition; /* or NULL; `states` must be among its own */
    bool take;
    bool lists; /* it is for no read or take, so `one_at_a_time` does not apply */
    size_t capacity;
    bora_time now; /* matters only if the history is `expiring` */
};

/* The parts of SampleInfo (DDS 1.4, 2.2.2.5.5) that depend on the selection. */
struct bora_selection_info {
    uint32_t states;
    uint32_t sample_rank;
    uint32_t generation_rank;
    uint32_t absolute_generation_rank;
};

/* Entries linked through `next`, grouped by instance unless the cache is `ordered`. */
struct bora_sample *bora_reader_cache_select(struct bora_reader_cache *cache,
                                             const struct bora_query *query);

struct bora_sample *bora_reader_cache_select_one(struct bora_reader_cache *cache,
                                                 struct bora_sample *entry);

/* Whether a value's instance is alive, and its writer still registered there. */
static inline bool bora_value_is_current(const struct bora_sample *value)
{
    const struct bora_instance *instance = value->instance;
    return value->life == bora_instance_life(instance) &&
           value->arrival > atomic_load_explicit(&instance->orphaned_until, memory_order_relaxed);
}

/* Marks the first entry of a selection read, or removes it as bora_reader_cache_remove() does. */
static inline struct bora_selection_info bora_selection_access(struct bora_reader_cache *cache,
                                                               struct bora_sample *entry, bool take)
{
    struct bora_instance *instance = entry->instance;
    uint32_t generation = bora_life_generation(entry->life);
    instance->seen_generation = bora_life_generation(instance->picked_life);
    struct bora_selection_info info = {
        .states = instance->picked_states |
                  (entry->traits & BORA_ENTRY_READ ? BORA_STATE_READ : BORA_STATE_NOT_READ),
        .sample_rank = --instance->picks,
        .generation_rank = bora_life_generation(instance->last_pick->life) - generation,
        .absolute_generation_rank = instance->seen_generation - generation};
    if (take)
        bora_reader_cache_remove(cache, entry);
    else
        bora_reader_cache_mark_read(cache, entry);
    return info;
}

static inline void bora_selection_abandon(struct bora_sample *rest)
{
    for (; rest; rest = rest->next)
        rest->instance->picks = 0;
}
