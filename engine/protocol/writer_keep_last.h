/* A writer's KEEP_LAST eviction, which writer_history.c applies to changes that have been sent, and
 * history/writer_queue.c to a backlog of unsent ones. A trie holds the newest change of each
 * instance, and `instance_next` leads from there round to the oldest. A `slot` is what
 * bora_trie_slot() gives for the key hash. For one thread. */
#pragma once

#include "engine/protocol/change.h"

static inline struct bora_change *bora_keep_last_newest(struct bora_trie_node **slot)
{
    return BORA_CONTAINER(*slot, struct bora_change, instance);
}

static inline uint32_t bora_keep_last_count(struct bora_trie_node **slot)
{
    return *slot ? bora_keep_last_newest(slot)->instance_count : 0;
}

static inline void bora_keep_last_add(struct bora_trie_node **slot, struct bora_change *change)
{
    change->instance_next = change;
    change->instance_count = 1 + bora_keep_last_count(slot);
    if (*slot) {
        struct bora_change *before = bora_keep_last_newest(slot);
        change->instance_next = before->instance_next;
        before->instance_next = change;
    }
    bora_trie_put(slot, &change->instance);
}

/* The instance must have a change. */
static inline struct bora_change *bora_keep_last_evict(struct bora_trie_node **slot)
{
    struct bora_change *newest = bora_keep_last_newest(slot);
    struct bora_change *oldest = newest->instance_next;
    newest->instance_next = oldest->instance_next;
    if (--newest->instance_count == 0)
        bora_trie_remove(slot);
    return oldest;
}
