#include "engine/history/ready_queue.h"

/* More than one, so that a backlog's chunks are given back faster than new ones are taken. */
#define CHUNKS_FREED_PER_GROWTH 8

static void free_oldest(struct bora_ready_queue *queue, struct bora_heap *heap)
{
    struct bora_ready_chunk *chunk = queue->oldest;
    queue->oldest = chunk->next;
    bora_heap_free(heap, chunk, sizeof *chunk);
}

bool bora_ready_queue_trim(struct bora_ready_queue *queue, struct bora_heap *heap, unsigned limit)
{
    /* Pairs with the release in bora_ready_queue_pop(). */
    struct bora_ready_chunk *reading = atomic_load_explicit(&queue->reading, memory_order_acquire);
    for (; reading && queue->oldest != reading; limit--) {
        if (!limit)
            return false;
        free_oldest(queue, heap);
    }
    return true;
}

BORA_NOINLINE bool bora_ready_queue_grow(struct bora_ready_queue *queue, struct bora_heap *heap)
{
    bora_ready_queue_trim(queue, heap, CHUNKS_FREED_PER_GROWTH);
    struct bora_ready_chunk *chunk = bora_heap_allocate(heap, sizeof *chunk);
    if (!chunk)
        return false;
    chunk->next = NULL;
    if (queue->newest)
        queue->newest->next = chunk;
    else
        queue->first = queue->oldest = chunk;
    queue->newest = chunk;
    queue->unreserved += BORA_CHUNK_ENTRIES;
    return true;
}

void bora_ready_queue_destroy(struct bora_ready_queue *queue, struct bora_heap *heap)
{
    while (queue->oldest)
        free_oldest(queue, heap);
}
