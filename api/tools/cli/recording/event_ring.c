#include "api/tools/cli/recording/event_ring.h"

#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

#include <bora/writer.h>

#include <stdatomic.h>
#include <sys/mman.h>

/* Positions only grow. An event that starts near the end runs on past it, so that it is in one
 * piece, and as many bytes at the start go unused. */
struct cli_event_ring {
    size_t capacity;
    /* The producer's. Its release in put() pairs with the acquire in peek(), and covers `start`. */
    alignas(BORA_CACHE_LINE) _Atomic uint64_t head;
    _Atomic uint64_t start; /* where the producer last began again, having found the ring empty */
    /* The consumer's. Its release in pop() pairs with the acquire in put(). */
    alignas(BORA_CACHE_LINE) _Atomic uint64_t tail;
    alignas(BORA_CACHE_LINE) uint8_t bytes[];
};

static size_t footprint(size_t size)
{
    return bora_round_up(sizeof(struct cli_event) + size, alignof(struct cli_event));
}

static size_t mapped_size(size_t capacity)
{
    return sizeof(struct cli_event_ring) + capacity + footprint(BORA_MAX_PAYLOAD_SIZE);
}

struct cli_event_ring *cli_event_ring_create(size_t capacity)
{
    capacity = bora_round_up(capacity, alignof(struct cli_event));
    struct cli_event_ring *ring = mmap(NULL, mapped_size(capacity), PROT_READ | PROT_WRITE,
                                       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ring == MAP_FAILED) {
        cli_fail("cannot make a buffer of %zu MiB: %m", capacity >> 20);
        return NULL;
    }
    ring->capacity = capacity;
    return ring;
}

void cli_event_ring_destroy(struct cli_event_ring *ring)
{
    munmap(ring, mapped_size(ring->capacity));
}

static uint64_t oldest_position(struct cli_event_ring *ring)
{
    return bora_max(atomic_load_explicit(&ring->tail, memory_order_acquire),
                    atomic_load_explicit(&ring->start, memory_order_relaxed));
}

static struct cli_event *event_at(struct cli_event_ring *ring, uint64_t position)
{
    return (struct cli_event *)(ring->bytes + position % ring->capacity);
}

bool cli_event_ring_put(struct cli_event_ring *ring, const struct cli_event *event, size_t spare)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t used = head - oldest_position(ring);
    if (used && used + footprint(event->size) + spare > ring->capacity)
        return false;
    if (!used) {
        head += ring->capacity - head % ring->capacity;
        atomic_store_explicit(&ring->start, head, memory_order_relaxed);
    }
    struct cli_event *copy = event_at(ring, head);
    *copy = *event;
    copy->bytes = event->bytes ? (const uint8_t *)(copy + 1) : NULL;
    if (event->bytes)
        memcpy(copy + 1, event->bytes, event->size);
    atomic_store_explicit(&ring->head, head + footprint(event->size), memory_order_release);
    return true;
}

const struct cli_event *cli_event_ring_peek(struct cli_event_ring *ring)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    uint64_t oldest = oldest_position(ring);
    return oldest < head ? event_at(ring, oldest) : NULL;
}

void cli_event_ring_pop(struct cli_event_ring *ring)
{
    uint64_t oldest = oldest_position(ring);
    atomic_store_explicit(&ring->tail, oldest + footprint(event_at(ring, oldest)->size),
                          memory_order_release);
}
