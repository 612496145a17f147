/* ReadConditions and QueryConditions (DDS 1.4, 2.2.2.5.8 and 9) in a reader's cache. All of this
 * belongs to the cache's consumer, and never allocates.
 *
 * Each condition judges each value once, as it enters the cache, and the entry keeps the verdict as
 * a bit. A condition also remembers how far along the cache it has found no match, so testing it
 * costs only what has come since. An accepted entry that it passed because of its states may match
 * later. So an instance that has one moves to the end of the list of instances when its states
 * change, and each condition has a place in that list too. */
#pragma once

#include "engine/history/reader_cache.h"

#define BORA_MAX_READ_CONDITIONS 64

struct bora_read_condition {
    /* Set by the owner. */
    uint32_t states; /* of each of the three kinds, at least one */
    /* NULL accepts every entry. Otherwise a state change is accepted if a value of its instance has
     * been. */
    bool (*accepts)(struct bora_read_condition *condition, const struct bora_sample *value);

    uint64_t bit;
    struct bora_read_condition *next;
    /* The last link found not to match in the cache's `entries`, in its `instances`, and among the
     * entries of the instance after that. The third is NULL at first. */
    struct bora_link *passed_entry;
    struct bora_link *passed_instance;
    struct bora_link *passed_in_instance;
    size_t instances_to_revisit; /* those with its bit in `revisited_by` */
};

/* False if the cache has BORA_MAX_READ_CONDITIONS. The cache may still be zeroed. */
bool bora_read_condition_add(struct bora_reader_cache *cache, struct bora_read_condition *condition,
                             bora_time now);
void bora_read_condition_remove(struct bora_reader_cache *cache,
                                struct bora_read_condition *condition);

/* Forgets every verdict, and judges the cache's entries again. */
void bora_read_condition_reset(struct bora_reader_cache *cache,
                               struct bora_read_condition *condition, bora_time now);

/* Whether an entry that is in the cache matches. */
bool bora_read_condition_holds(struct bora_reader_cache *cache,
                               struct bora_read_condition *condition, bora_time now);

/* For the cache, while it has conditions. */
void bora_conditions_on_added(struct bora_reader_cache *cache, struct bora_sample *entry);
void bora_conditions_on_read(struct bora_reader_cache *cache, const struct bora_sample *entry);
void bora_conditions_on_change(struct bora_reader_cache *cache, struct bora_instance *instance);

/* These come before the entry or the instance is unlinked. */
void bora_conditions_on_removing(struct bora_reader_cache *cache, const struct bora_sample *entry);
void bora_conditions_on_forgetting(struct bora_reader_cache *cache, struct bora_instance *instance);
