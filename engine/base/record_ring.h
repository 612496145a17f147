/* The engine's general ring: variable-length records, copied in place, from one thread to another
 * of the same process. Neither ever waits: a full ring refuses, and the producer counts the
 * drop. */
#pragma once

#include "engine/base/util.h"

#include <stdatomic.h>

struct bora_record_ring {
    uint8_t *memory;
    size_t capacity;

    alignas(BORA_CACHE_LINE) uint64_t written; /* the producer's own */
    uint64_t room_until;
    alignas(BORA_CACHE_LINE) _Atomic uint64_t published; /* the producer writes */
    alignas(BORA_CACHE_LINE) _Atomic uint64_t consumed;  /* the consumer writes */
};

/* `capacity` is a power of two, over twice the largest record. NULL if memory is short. Freed with
 * free(). */
struct bora_record_ring *bora_record_ring_create(size_t capacity);

/* Producer. Room for a record, 8-byte aligned, or NULL. The consumer sees it once published. */
void *bora_record_ring_add(struct bora_record_ring *ring, size_t size);

/* Producer. True if that gave the consumer anything new. */
static inline bool bora_record_ring_publish(struct bora_record_ring *ring)
{
    if (atomic_load_explicit(&ring->published, memory_order_relaxed) == ring->written)
        return false;
    /* Hands the records to the acquire in bora_record_ring_peek(). */
    atomic_store_explicit(&ring->published, ring->written, memory_order_release);
    return true;
}

/* Consumer. */
static inline bool bora_record_ring_empty(struct bora_record_ring *ring)
{
    return atomic_load_explicit(&ring->published, memory_order_relaxed) ==
           atomic_load_explicit(&ring->consumed, memory_order_relaxed);
}

/* Any thread, for statistics: about how many bytes are waiting. */
static inline uint64_t bora_record_ring_used(struct bora_record_ring *ring)
{
    uint64_t published = atomic_load_explicit(&ring->published, memory_order_relaxed);
    return published -
           bora_min(atomic_load_explicit(&ring->consumed, memory_order_relaxed), published);
}

/* Consumer. The oldest record, or NULL. It stays valid until dropped. */
void *bora_record_ring_peek(struct bora_record_ring *ring);
void bora_record_ring_drop(struct bora_record_ring *ring, const void *record);
