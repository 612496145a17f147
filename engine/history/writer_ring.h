/* Carries changes from one writing thread at a time to the worker. A slot is its own flag, so the
 * two share no cache line but the one that they are passing. Zeroed is empty. */
#pragma once

#include "engine/protocol/writer_history.h"
#include "pmd/counter.h"

#include <stdatomic.h>

#define BORA_WRITER_RING_SLOTS 1024

struct bora_writer_ring {
    alignas(BORA_CACHE_LINE) uint64_t pushed; /* the writing thread's; a gauge */
    alignas(BORA_CACHE_LINE) uint64_t popped; /* the worker's */
    alignas(BORA_CACHE_LINE) _Atomic(struct bora_change *) slots[BORA_WRITER_RING_SLOTS];
};

static inline _Atomic(struct bora_change *) *bora_writer_ring_slot(struct bora_writer_ring *ring,
                                                                   uint64_t position)
{
    return &ring->slots[position % BORA_WRITER_RING_SLOTS];
}

/* Writing thread. */
static inline bool bora_writer_ring_full(struct bora_writer_ring *ring)
{
    return atomic_load_explicit(bora_writer_ring_slot(ring, ring->pushed), memory_order_relaxed);
}

/* Writing thread, unless full. */
static inline void bora_writer_ring_push(struct bora_writer_ring *ring, struct bora_change *change)
{
    /* Hands the change to the acquires in bora_writer_ring_pop(). */
    atomic_store_explicit(bora_writer_ring_slot(ring, ring->pushed), change, memory_order_release);
    bora_gauge_set(&ring->pushed, ring->pushed + 1);
}

/* Writing thread. The distance back from the end to the next unsent change of the instance, or 0.
 */
static inline uint64_t bora_writer_ring_find(struct bora_writer_ring *ring, struct bora_key key,
                                             uint64_t after, struct bora_change **found)
{
    for (uint64_t back = after + 1; back <= BORA_WRITER_RING_SLOTS; back++) {
        /* Relaxed: this thread wrote the key, and nobody else ever does. */
        *found = atomic_load_explicit(bora_writer_ring_slot(ring, ring->pushed - back),
                                      memory_order_relaxed);
        if (!*found)
            break;
        if (bora_key_equal((*found)->instance.key, key))
            return (*found)->traits ? 0 : back; /* only plain values stand in for each other */
    }
    return 0;
}

/* Writing thread. Finds `change` a place by moving the newest `depth` unsent changes of its
 * instance along, and returns the one that falls out. NULL, with nothing changed, if there are not
 * so many. */
static inline struct bora_change *
bora_writer_ring_replace(struct bora_writer_ring *ring, struct bora_change *change, uint32_t depth)
{
    struct bora_key key = change->instance.key;
    struct bora_change *unsent, *moving = change;
    uint64_t back = 0;
    for (uint32_t count = 0; count < depth; count++)
        if (!(back = bora_writer_ring_find(ring, key, back, &unsent)))
            return NULL;
    /* Newest first, so that no change is ever in two slots. Each step races the exchange in
     * bora_writer_ring_pop(), and the winner owns `unsent`. */
    for (back = 0; depth > 0 && (back = bora_writer_ring_find(ring, key, back, &unsent)); depth--) {
        if (!atomic_compare_exchange_strong_explicit(
                bora_writer_ring_slot(ring, ring->pushed - back), &unsent, moving,
                memory_order_release, memory_order_relaxed))
            break;
        moving = unsent;
    }
    return moving == change ? NULL : moving;
}

/* Worker. */
static inline bool bora_writer_ring_empty(struct bora_writer_ring *ring)
{
    return !atomic_load_explicit(bora_writer_ring_slot(ring, ring->popped), memory_order_relaxed);
}

/* Worker. NULL if empty. `contested` says whether the writing thread ever replaces. */
static inline struct bora_change *bora_writer_ring_pop(struct bora_writer_ring *ring,
                                                       bool contested)
{
    _Atomic(struct bora_change *) *slot = bora_writer_ring_slot(ring, ring->popped);
    /* Both acquires pair with the releases in pushing and replacing. */
    struct bora_change *change = atomic_load_explicit(slot, memory_order_acquire);
    if (!change)
        return NULL;
    ring->popped++;
    if (contested)
        return atomic_exchange_explicit(slot, NULL, memory_order_acquire);
    atomic_store_explicit(slot, NULL, memory_order_relaxed);
    return change;
}
