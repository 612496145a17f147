/* Carries changes from one writing thread at a time to the worker. A slot is its own flag, so the
 * two share no cache line but the one that they are passing. Zeroed is empty. */
#pragma once

#include "engine/protocol/writer_history.h"

#include <stdatomic.h>

#define BORA_WRITER_RING_SLOTS 1024

struct bora_writer_ring {
    alignas(BORA_CACHE_LINE) uint64_t pushed; /* the writing thread's */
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
    atomic_store_explicit(bora_writer_ring_slot(ring, ring->pushed++), change,
                          memory_order_release);
}

/* Writing thread. Puts `change` in place of the newest unsent one of its instance, and returns
 * that; NULL if the worker has taken them all. */
static inline struct bora_change *bora_writer_ring_replace(struct bora_writer_ring *ring,
                                                           struct bora_change *change)
{
    for (uint64_t back = 1; back <= BORA_WRITER_RING_SLOTS; back++) {
        _Atomic(struct bora_change *) *slot = bora_writer_ring_slot(ring, ring->pushed - back);
        /* Relaxed: this thread wrote the key, and nobody else ever does. */
        struct bora_change *unsent = atomic_load_explicit(slot, memory_order_relaxed);
        if (!unsent)
            break;
        if (!bora_key_equal(unsent->instance.key, change->instance.key))
            continue;
        /* Races the exchange in bora_writer_ring_pop(): the winner owns `unsent`. */
        return atomic_compare_exchange_strong_explicit(slot, &unsent, change, memory_order_release,
                                                       memory_order_relaxed)
                   ? unsent
                   : NULL;
    }
    return NULL;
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
