/* Carries changes, in order, from one writing thread at a time to the worker. Neither waits.
 *
 * Most go through a ring whose slots are their own flags: unlike in base/record_ring.h, the two
 * threads share no index, and so a write moves one cache line. What the ring has no room for goes
 * on the overflow list, where KEEP_LAST evicts all but the newest `depth` of each instance. A
 * marker in the ring stands for that list. The writing thread takes the list back to change it,
 * until the worker reaches the marker and takes it for good. */
#pragma once

#include "engine/protocol/change.h"
#include "pmd/os/counter.h"

#include <stdatomic.h>

#define BORA_WRITER_RING_SLOTS 1024

/* The writing thread's view of the overflow list, which is void once the worker has that. */
struct bora_overflow {
    struct bora_change *oldest;
    struct bora_change *newest;
    struct bora_trie values;
    struct bora_trie endings; /* disposes and unregistrations, which replace no value */
};

struct bora_writer_queue {
    /* The writing thread's. */
    alignas(BORA_CACHE_LINE) uint64_t written; /* the last change's sequence number; a gauge */
    uint64_t skipped;                          /* sequence numbers up to it that have no change */
    uint32_t pushed;
    uint32_t ring_room;
    bool overflowing;

    /* The worker's. */
    alignas(BORA_CACHE_LINE) uint32_t popped;
    struct bora_change *taken; /* what is left of an overflow list */

    alignas(BORA_CACHE_LINE) _Atomic(struct bora_change *) slots[BORA_WRITER_RING_SLOTS];

    /* NULL once the worker has taken it, and while the writing thread is changing it. */
    _Atomic(struct bora_change *) offered;
    struct bora_overflow overflow;
    uint64_t seed;
    uint32_t depth;
};

/* `queue` must be zeroed. The ring will take `ring_room` changes, or as many as it can. A `depth`
 * of 0 keeps all. */
void bora_writer_queue_init(struct bora_writer_queue *queue, uint64_t ring_room, uint32_t depth,
                            uint64_t seed);

static inline _Atomic(struct bora_change *) *bora_writer_queue_slot(struct bora_writer_queue *queue,
                                                                    uint32_t position)
{
    return &queue->slots[position % BORA_WRITER_RING_SLOTS];
}

static inline struct bora_change *bora_writer_queue_marker(struct bora_writer_queue *queue)
{
    return (struct bora_change *)(void *)queue;
}

/* Writing thread. Whether bora_writer_queue_push() may be called. */
static inline bool bora_writer_queue_has_slot(struct bora_writer_queue *queue)
{
    /* Pairs with the exchange in bora_writer_queue_pop(): the ring is then empty. */
    if (bora_unlikely(queue->overflowing) &&
        (queue->overflowing = atomic_load_explicit(&queue->offered, memory_order_acquire)))
        return false;
    return !atomic_load_explicit(bora_writer_queue_slot(queue, queue->pushed - queue->ring_room),
                                 memory_order_relaxed);
}

/* Writing thread. */
static inline void bora_writer_queue_push(struct bora_writer_queue *queue,
                                          struct bora_change *change)
{
    /* Hands the change to the load in bora_writer_queue_pop(). */
    atomic_store_explicit(bora_writer_queue_slot(queue, queue->pushed++), change,
                          memory_order_release);
    bora_gauge_set(&queue->written, queue->written + 1);
}

/* Writing thread. Puts a change at the end of the overflow list, `skip` sequence numbers after the
 * last. `*dropped` becomes what that pushes out, linked through `next`. False, with nothing
 * changed, if it would push out nothing and the list may not grow. */
bool bora_writer_queue_overflow(struct bora_writer_queue *queue, struct bora_change *change,
                                uint32_t skip, bool may_grow, struct bora_change **dropped);

/* Worker. True while the writing thread has the overflow list: it notifies the worker
 * afterwards. */
static inline bool bora_writer_queue_empty(struct bora_writer_queue *queue)
{
    struct bora_change *next =
        atomic_load_explicit(bora_writer_queue_slot(queue, queue->popped), memory_order_relaxed);
    return !queue->taken &&
           (!next || (next == bora_writer_queue_marker(queue) &&
                      !atomic_load_explicit(&queue->offered, memory_order_relaxed)));
}

/* Worker. Unlike the last, this counts an overflow list that the writing thread has. */
static inline bool bora_writer_queue_holds_any(struct bora_writer_queue *queue)
{
    return queue->taken ||
           atomic_load_explicit(bora_writer_queue_slot(queue, queue->popped), memory_order_relaxed);
}

/* Worker. NULL if empty. Adds to `*sequence` the numbers to be left out before the change. */
static inline struct bora_change *bora_writer_queue_pop(struct bora_writer_queue *queue,
                                                        uint64_t *sequence)
{
    if (bora_likely(!queue->taken)) {
        _Atomic(struct bora_change *) *slot = bora_writer_queue_slot(queue, queue->popped);
        /* Pairs with the stores in pushing and in starting an overflow list. */
        struct bora_change *change = atomic_load_explicit(slot, memory_order_acquire);
        if (!change)
            return NULL;
        /* Pairs with the store that offers the list, and with the writing thread's next look. */
        if (bora_unlikely(change == bora_writer_queue_marker(queue)) &&
            !(queue->taken = atomic_exchange_explicit(&queue->offered, NULL, memory_order_acq_rel)))
            return NULL;
        queue->popped++;
        atomic_store_explicit(slot, NULL, memory_order_relaxed);
        if (bora_likely(!queue->taken))
            return change;
    }
    struct bora_change *change = queue->taken;
    queue->taken = change->next;
    *sequence += change->skipped;
    return change;
}
