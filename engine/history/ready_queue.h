/* A queue of pointers from the worker to one consumer at a time. It is no ring because keep all has
 * no bound: it is made of chunks from the worker's heap. Zeroed is empty. */
#pragma once

#include "engine/base/heap.h"
#include "pmd/os/counter.h"

#define BORA_CHUNK_ENTRIES 63

struct bora_ready_chunk {
    struct bora_ready_chunk *next;
    void *entries[BORA_CHUNK_ENTRIES];
};

struct bora_ready_queue {
    /* The worker's. */
    alignas(BORA_CACHE_LINE) struct bora_ready_chunk *oldest;
    struct bora_ready_chunk *filling;
    unsigned room; /* in `filling` */
    struct bora_ready_chunk *newest;
    uint64_t unreserved; /* room, in that chunk and those after it */

    alignas(BORA_CACHE_LINE) _Atomic uint64_t pushed; /* the worker writes */
    _Atomic uint64_t mark;                            /* likewise */
    struct bora_ready_chunk *first;

    /* The consumer's. */
    alignas(BORA_CACHE_LINE) _Atomic(struct bora_ready_chunk *) reading;
    uint64_t popped; /* a gauge */
    uint64_t known_pushed;
    unsigned unread;
};

bool bora_ready_queue_grow(struct bora_ready_queue *queue, struct bora_heap *heap);

/* Worker. Frees at most `limit` of the chunks that have been read. True if none is left. */
bool bora_ready_queue_trim(struct bora_ready_queue *queue, struct bora_heap *heap, unsigned limit);

/* Worker. Reserves room for one push, or for unreserving. False if the heap is short. */
static inline bool bora_ready_queue_reserve(struct bora_ready_queue *queue, struct bora_heap *heap)
{
    if (bora_unlikely(!queue->unreserved) && !bora_ready_queue_grow(queue, heap))
        return false;
    queue->unreserved--;
    return true;
}

static inline void bora_ready_queue_unreserve(struct bora_ready_queue *queue)
{
    queue->unreserved++;
}

static inline void bora_ready_queue_push(struct bora_ready_queue *queue, void *entry)
{
    if (bora_unlikely(!queue->room)) {
        queue->filling = queue->filling ? queue->filling->next : queue->first;
        queue->room = BORA_CHUNK_ENTRIES;
    }
    queue->filling->entries[BORA_CHUNK_ENTRIES - queue->room--] = entry;
    uint64_t pushed = atomic_load_explicit(&queue->pushed, memory_order_relaxed);
    /* Hands the entry, and the chunk's link, to the acquire in bora_ready_queue_length(). */
    atomic_store_explicit(&queue->pushed, pushed + 1, memory_order_release);
}

/* Worker. The mark is any number that the owner wants to publish on the cache line of `pushed`. */
static inline void bora_ready_queue_set_mark(struct bora_ready_queue *queue, uint64_t mark)
{
    /* Hands all that was pushed to the acquire in bora_ready_queue_mark(). */
    atomic_store_explicit(&queue->mark, mark, memory_order_release);
}

static inline uint64_t bora_ready_queue_mark(struct bora_ready_queue *queue)
{
    return atomic_load_explicit(&queue->mark, memory_order_acquire);
}

/* Consumer. */
static inline uint64_t bora_ready_queue_length(struct bora_ready_queue *queue)
{
    /* Pairs with bora_ready_queue_push(). */
    queue->known_pushed = atomic_load_explicit(&queue->pushed, memory_order_acquire);
    return queue->known_pushed - queue->popped;
}

static inline bool bora_ready_queue_empty(struct bora_ready_queue *queue)
{
    return queue->popped == queue->known_pushed && !bora_ready_queue_length(queue);
}

/* Consumer. NULL if empty. */
static inline void *bora_ready_queue_pop(struct bora_ready_queue *queue)
{
    if (bora_ready_queue_empty(queue))
        return NULL;
    struct bora_ready_chunk *chunk = atomic_load_explicit(&queue->reading, memory_order_relaxed);
    if (!queue->unread) {
        chunk = chunk ? chunk->next : queue->first;
        /* Gives the chunks before it to the acquire in bora_ready_queue_trim(). */
        atomic_store_explicit(&queue->reading, chunk, memory_order_release);
        queue->unread = BORA_CHUNK_ENTRIES;
    }
    bora_gauge_set(&queue->popped, queue->popped + 1);
    return chunk->entries[BORA_CHUNK_ENTRIES - queue->unread--];
}

/* Worker, once there is no consumer. */
void bora_ready_queue_destroy(struct bora_ready_queue *queue, struct bora_heap *heap);
