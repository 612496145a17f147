/* The entities that are attached to a waitset, and which of them have had an event since its last
 * scan.
 *
 * An event sets a bit in its entity's block, and then one for the block's row. So a scan costs only
 * what has been notified, and no notifier relies on another that may have been preempted. The
 * memory lasts as long as the engine, so an event after a detach or a deletion only causes a scan.
 *
 * Under the waitset's lock, unless marked. */
#pragma once

#include "api/dcps/handle.h"
#include "engine/base/trie.h"

#include <bora/waitset.h>

/* One entity's conditions in one waitset. A reader's include its query conditions. */
struct bora_waitset_entry {
    struct bora_waitset_block *block; /* constant */
    const bora_entity *entity;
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

/* Looks through every entry for one with a condition on `entity`. NULL if there is none. */
struct bora_waitset_entry *bora_waitset_entries_search(struct bora_waitset_entries *set,
                                                       const bora_entity *entity);

/* Any of them; NULL if the set is empty. */
struct bora_waitset_entry *bora_waitset_entries_any(struct bora_waitset_entries *set);

/* For an entity that has none. It has no conditions yet. NULL if memory is short. */
struct bora_waitset_entry *bora_waitset_entries_add(struct bora_waitset_entries *set,
                                                    const bora_entity *entity);

/* Frees its conditions too. */
void bora_waitset_entries_remove(struct bora_waitset_entries *set,
                                 struct bora_waitset_entry *entry);

/* Calls `test` for each entry that has been notified since the last call, and for each for which it
 * returned true then. `test` may remove its entry. */
void bora_waitset_entries_scan(struct bora_waitset_entries *set,
                               bool (*test)(struct bora_waitset_entry *entry, void *argument),
                               void *argument);

/* Any thread or signal handler; never waits. Marks the entry, and wakes the waitset. */
void bora_waitset_entry_notify(struct bora_waitset_entry *entry);
