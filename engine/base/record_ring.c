#include "engine/base/record_ring.h"

#include "pmd/os/memory.h"

/* Each record follows a word that holds the distance to the next. This value in its place means
 * that the record did not fit before the end, and lies at the start. */
#define WRAP 0

struct bora_record_ring *bora_record_ring_create(size_t capacity)
{
    struct bora_record_ring *ring = bora_allocate(sizeof *ring + capacity);
    if (ring) {
        bora_memory_bind_to_node(ring, sizeof *ring + capacity);
        ring->memory = (uint8_t *)(ring + 1);
        ring->capacity = capacity;
    }
    return ring;
}

static uint64_t *word_at(const struct bora_record_ring *ring, uint64_t position)
{
    return (uint64_t *)(void *)(ring->memory + (position & (ring->capacity - 1)));
}

static size_t distance_to_end(const struct bora_record_ring *ring, uint64_t position)
{
    return ring->capacity - (position & (ring->capacity - 1));
}

void *bora_record_ring_add(struct bora_record_ring *ring, size_t size)
{
    size_t length = sizeof(uint64_t) + bora_round_up(size, sizeof(uint64_t));
    size_t to_end = distance_to_end(ring, ring->written);
    uint64_t start = ring->written + (length > to_end ? to_end : 0);
    if (start + length > ring->room_until) {
        /* Pairs with the release in bora_record_ring_drop(), so the consumer is done reading. */
        ring->room_until =
            atomic_load_explicit(&ring->consumed, memory_order_acquire) + ring->capacity;
        if (start + length > ring->room_until)
            return NULL;
    }
    *word_at(ring, ring->written) = WRAP;
    *word_at(ring, start) = length;
    ring->written = start + length;
    return word_at(ring, start) + 1;
}

static uint64_t oldest_position(struct bora_record_ring *ring)
{
    uint64_t position = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
    return *word_at(ring, position) == WRAP ? position + distance_to_end(ring, position) : position;
}

void *bora_record_ring_peek(struct bora_record_ring *ring)
{
    /* Pairs with the release in bora_record_ring_publish(). */
    if (atomic_load_explicit(&ring->published, memory_order_acquire) ==
        atomic_load_explicit(&ring->consumed, memory_order_relaxed))
        return NULL;
    return word_at(ring, oldest_position(ring)) + 1;
}

void bora_record_ring_drop(struct bora_record_ring *ring, const void *record)
{
    uint64_t length = ((const uint64_t *)record)[-1];
    /* Gives the space to the acquire in bora_record_ring_add(). */
    atomic_store_explicit(&ring->consumed, oldest_position(ring) + length, memory_order_release);
}
