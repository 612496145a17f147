/* The entities that a waitset hears from, and which of them have had an event since it last looked.
 *
 * An event sets a bit in its entity's block, and then one for the block's row. So a waitset looks
 * only at what has rung, and no ringer relies on another that may have been preempted. The memory
 * lasts as long as the engine: a ring that comes after a detach or a deletion only causes a look.
 *
 * Under the waitset's lock, unless marked. */
#pragma once

#include "api/dcps/handle.h"
#include "engine/base/trie.h"

#include <bora/waitset.h>

/* One entity's conditions in one waitset. */
struct bora_waitset_entry {
    struct bora_waitset_block *block; /* constant */
    bora_condition *conditions;
    size_t count; /* 0 while it is free */
    struct bora_waitset_entry *next_free;
    struct bora_trie_node by_entity;
};

/* With control's lock. An empty set that wakes the waitset in `slot`, taken from an engine's
 * `spares` if there is one. NULL if memory is short. */
struct bora_waitset_entries *bora_waitset_entries_take(struct bora_waitset_entries **spares,
                                                       struct bora_slot *slot);

/* With control's lock, once the set is empty. */
void bora_waitset_entries_give(struct bora_waitset_entries **spares,
                               struct bora_waitset_entries *set);

/* Once the engine's threads have ended. */
void bora_waitset_entries_destroy(struct bora_waitset_entries *spares);

/* NULL if the entity has none. */
struct bora_waitset_entry *bora_waitset_entries_find(struct bora_waitset_entries *set,
                                                     const bora_entity *entity);

/* Any of them; NULL if the set is empty. */
struct bora_waitset_entry *bora_waitset_entries_any(struct bora_waitset_entries *set);

/* For an entity that has none. It has no conditions yet. NULL if memory is short. */
struct bora_waitset_entry *bora_waitset_entries_add(struct bora_waitset_entries *set,
                                                    const bora_entity *entity);

/* Frees its conditions too. */
void bora_waitset_entries_remove(struct bora_waitset_entries *set,
                                 struct bora_waitset_entry *entry);

/* Calls `look` for each that has rung since the last call, and for each for which `look` returned
 * true then. `look` may remove its entry. */
void bora_waitset_entries_scan(struct bora_waitset_entries *set,
                               bool (*look)(struct bora_waitset_entry *entry, void *argument),
                               void *argument);

/* Any thread or signal handler; never waits. Has it looked at, and wakes the waitset. */
void bora_waitset_entry_notify(struct bora_waitset_entry *entry);
