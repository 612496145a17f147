/* A reader's KEEP_LAST eviction: a ring of the newest samples of one instance, from the worker to
 * one consumer at a time. It differs from every other ring in that its producer removes the oldest
 * item. One word holds the head, the count, and whether the consumer has been told of the ring;
 * whoever moves the head owns that sample, so neither thread waits. reader_cache.c applies the same
 * depth to what the consumer has already moved out.
 *
 * A state change may follow the samples. It takes up no depth, and the next push withdraws it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BORA_RING_COUNT_MASK UINT64_C(0x1ffff)
#define BORA_RING_LISTED UINT64_C(0x20000)
#define BORA_RING_HEAD_SHIFT 18 /* 46 bits, which do not wrap while a thread is preempted */

struct bora_instance_ring {
    _Atomic uint64_t state;
    uint32_t mask;
    bool ends_in_state_change; /* the worker's own */
    _Atomic(void *) slots[];   /* relaxed: `state` orders them */
};

/* One more than the depth, so that the new sample has a slot before the oldest is evicted. */
static inline uint32_t bora_instance_ring_slots(uint32_t depth)
{
    return 1u << (32 - __builtin_clz(depth));
}

static inline void bora_instance_ring_init(struct bora_instance_ring *ring, uint32_t depth)
{
    atomic_init(&ring->state, 0);
    ring->mask = bora_instance_ring_slots(depth) - 1;
    ring->ends_in_state_change = false;
}

static inline _Atomic(void *) *bora_instance_ring_slot(struct bora_instance_ring *ring,
                                                       uint64_t state, uint64_t index)
{
    return &ring->slots[((state >> BORA_RING_HEAD_SHIFT) + index) & ring->mask];
}

/* Every change of `state` pairs with the other side's next: the worker's publishes a sample, and
 * the consumer's ends its use of a slot. */
static inline bool bora_instance_ring_move(struct bora_instance_ring *ring, uint64_t *state,
                                           uint64_t next)
{
    return atomic_compare_exchange_strong_explicit(&ring->state, state, next, memory_order_acq_rel,
                                                   memory_order_acquire);
}

static inline uint64_t bora_instance_ring_state(struct bora_instance_ring *ring)
{
    return atomic_load_explicit(&ring->state, memory_order_acquire);
}

static inline uint32_t bora_instance_ring_count(struct bora_instance_ring *ring)
{
    return (uint32_t)(bora_instance_ring_state(ring) & BORA_RING_COUNT_MASK);
}

/* Worker, before each push. Returns a state change that the consumer had not taken, or NULL. */
static inline void *bora_instance_ring_withdraw(struct bora_instance_ring *ring)
{
    if (!ring->ends_in_state_change)
        return NULL;
    ring->ends_in_state_change = false;
    /* The head moves a whole lap, so that a consumer that has read that slot fails its exchange. */
    uint64_t lap = (uint64_t)(ring->mask + 1) << BORA_RING_HEAD_SHIFT;
    for (uint64_t state = bora_instance_ring_state(ring); state & BORA_RING_COUNT_MASK;)
        if (bora_instance_ring_move(ring, &state, state + lap - 1))
            return atomic_load_explicit(
                bora_instance_ring_slot(ring, state, (state & BORA_RING_COUNT_MASK) - 1),
                memory_order_relaxed);
    return NULL;
}

/* Worker. Sets `evicted` to the sample that is its own again, or NULL. True if the consumer must be
 * told of the ring. */
static inline bool bora_instance_ring_push(struct bora_instance_ring *ring, uint32_t depth,
                                           void *sample, bool state_change, void **evicted)
{
    uint64_t state = bora_instance_ring_state(ring);
    /* Taking raises the head and lowers the count, so this stays the right slot. */
    atomic_store_explicit(bora_instance_ring_slot(ring, state, state & BORA_RING_COUNT_MASK),
                          sample, memory_order_relaxed);
    ring->ends_in_state_change = state_change;
    bool full;
    do {
        full = !state_change && (state & BORA_RING_COUNT_MASK) == depth;
    } while (!bora_instance_ring_move(ring, &state,
                                      (state + (full ? UINT64_C(1) << BORA_RING_HEAD_SHIFT : 1)) |
                                          BORA_RING_LISTED));
    *evicted =
        full ? atomic_load_explicit(bora_instance_ring_slot(ring, state, 0), memory_order_relaxed)
             : NULL;
    return !(state & BORA_RING_LISTED);
}

/* Consumer, on a ring that it was told of. Returns the oldest entry, or NULL if the only one was
 * withdrawn. Once `more` is false it must not touch the ring until told of it again. */
static inline void *bora_instance_ring_pop(struct bora_instance_ring *ring, bool *more)
{
    uint64_t state = bora_instance_ring_state(ring);
    for (;;) {
        uint64_t count = state & BORA_RING_COUNT_MASK;
        void *sample = count ? atomic_load_explicit(bora_instance_ring_slot(ring, state, 0),
                                                    memory_order_relaxed)
                             : NULL;
        uint64_t next = count ? state + (UINT64_C(1) << BORA_RING_HEAD_SHIFT) - 1 : state;
        *more = count > 1;
        if (bora_instance_ring_move(ring, &state, *more ? next : next & ~BORA_RING_LISTED))
            return sample;
    }
}
