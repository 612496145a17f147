#include "engine/history/writer_queue.h"

#include "engine/protocol/writer_keep_last.h"

void bora_writer_queue_init(struct bora_writer_queue *queue, uint64_t ring_room, uint32_t depth,
                            uint64_t seed)
{
    /* One slot is always left for the marker. */
    queue->ring_room = (uint32_t)bora_min(ring_room, BORA_WRITER_RING_SLOTS - 1);
    queue->depth = depth ? depth : UINT32_MAX;
    queue->seed = seed;
}

/* Part of a coherent set leaves its sequence number unused, so that readers see that the set is not
 * whole. Anything else leaves no trace. The change is never the newest. */
static void drop(struct bora_writer_queue *queue, struct bora_change *change,
                 struct bora_change **dropped)
{
    struct bora_change *next = change->next;
    *(change->previous ? &change->previous->next : &queue->overflow.oldest) = next;
    next->previous = change->previous;
    change->next = *dropped;
    *dropped = change;

    uint64_t before = (uint64_t)next->skipped + change->skipped;
    bool of_set = change->traits & (BORA_IN_SET | BORA_ENDS_SET);
    next->skipped = (uint32_t)bora_min(before + of_set, UINT32_MAX);
    queue->skipped += next->skipped - before;
    bora_gauge_set(&queue->written, queue->written + next->skipped - before - 1);
}

/* The end of a set goes with its last member, so that the list stays within its depth. */
static void drop_oldest(struct bora_writer_queue *queue, struct bora_trie_node **slot,
                        struct bora_change **dropped)
{
    struct bora_change *oldest = bora_keep_last_evict(slot), *next = oldest->next;
    drop(queue, oldest, dropped);
    if ((next->traits & BORA_ENDS_SET) &&
        !(next->previous && (next->previous->traits & BORA_IN_SET)))
        drop(queue, next, dropped);
}

/* In a group, a writer ends even the sets that it has not written in. Its next marker says all that
 * such a one does. */
static bool is_lone_marker(const struct bora_change *change)
{
    return change && (change->traits & BORA_ENDS_SET) && !change->place_in_set;
}

static bool add(struct bora_writer_queue *queue, struct bora_change *change, uint32_t skip,
                bool may_grow, struct bora_change **dropped)
{
    struct bora_overflow *list = &queue->overflow;
    struct bora_trie_node **slot = bora_trie_slot(
        change->traits & BORA_NOT_ALIVE ? &list->endings : &list->values, change->instance.key);
    bool replaces = bora_keep_last_count(slot) >= queue->depth;
    if (!replaces && !may_grow)
        return false;
    bora_change_append(&list->oldest, &list->newest, change);
    change->skipped = skip;
    queue->skipped += skip;
    bora_gauge_set(&queue->written, queue->written + skip + 1);
    if (!(change->traits & BORA_ENDS_SET))
        bora_keep_last_add(slot, change);
    else if (queue->depth != UINT32_MAX && is_lone_marker(change->previous))
        drop(queue, change->previous, dropped);
    if (replaces)
        drop_oldest(queue, slot, dropped);
    return true;
}

BORA_NOINLINE bool bora_writer_queue_overflow(struct bora_writer_queue *queue,
                                              struct bora_change *change, uint32_t skip,
                                              bool may_grow, struct bora_change **dropped)
{
    /* Races the exchange in bora_writer_queue_pop(), and the winner owns the list. */
    bool starts = !atomic_exchange_explicit(&queue->offered, NULL, memory_order_acq_rel);
    if (starts)
        queue->overflow =
            (struct bora_overflow){.values.seed = queue->seed, .endings.seed = queue->seed};
    *dropped = NULL;
    bool added = add(queue, change, skip, may_grow, dropped);
    queue->overflowing = queue->overflow.oldest;
    /* Hand the list to the exchange, and the marker to the load, in bora_writer_queue_pop(). */
    atomic_store_explicit(&queue->offered, queue->overflow.oldest, memory_order_release);
    if (starts && added)
        atomic_store_explicit(bora_writer_queue_slot(queue, queue->pushed++),
                              bora_writer_queue_marker(queue), memory_order_release);
    return added;
}
