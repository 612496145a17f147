/* The single-producer ring through which a queue passes requests to the slow path, on queue 0.
 * Empty when zeroed. */
#pragma once

#include "pmd/net/packet.h"

#define BORA_SLOW_RING_SLOTS 256

struct bora_slow_request {
    struct bora_buffer *buffer; /* holds the packet; NULL asks for `packet.to` to be resolved */
    struct bora_packet packet;
};

struct bora_slow_ring {
    alignas(64) _Atomic uint32_t posted; /* the other queue writes */
    alignas(64) _Atomic uint32_t taken;  /* queue 0 writes */
    alignas(64) struct bora_slow_request requests[BORA_SLOW_RING_SLOTS];
};

/* False if the ring is full. */
static inline bool bora_slow_ring_post(struct bora_slow_ring *ring,
                                       const struct bora_slow_request *request)
{
    uint32_t posted = atomic_load_explicit(&ring->posted, memory_order_relaxed);
    /* Pairs with the release in bora_slow_ring_take(): the slot has been read. */
    if (posted - atomic_load_explicit(&ring->taken, memory_order_acquire) == BORA_SLOW_RING_SLOTS)
        return false;
    ring->requests[posted % BORA_SLOW_RING_SLOTS] = *request;
    /* Publishes the request to bora_slow_ring_pending(). */
    atomic_store_explicit(&ring->posted, posted + 1, memory_order_release);
    return true;
}

/* Either end. */
static inline bool bora_slow_ring_pending(const struct bora_slow_ring *ring)
{
    /* Pairs with the release in bora_slow_ring_post(). */
    return atomic_load_explicit(&ring->posted, memory_order_acquire) !=
           atomic_load_explicit(&ring->taken, memory_order_relaxed);
}

/* Queue 0 only, when one is pending. */
static inline struct bora_slow_request bora_slow_ring_take(struct bora_slow_ring *ring)
{
    uint32_t taken = atomic_load_explicit(&ring->taken, memory_order_relaxed);
    struct bora_slow_request request = ring->requests[taken % BORA_SLOW_RING_SLOTS];
    /* Frees the slot for the acquire in bora_slow_ring_post(). */
    atomic_store_explicit(&ring->taken, taken + 1, memory_order_release);
    return request;
}
