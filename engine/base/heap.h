/* Memory that an agent can take without calling the system's allocator. It carves blocks out of
 * segments that control allocates, and control keeps one spare segment ahead of it. Freed blocks
 * are reused.
 *
 * A heap that has grown is swept from time to time: its free blocks move to their own segments, and
 * are then taken from the oldest segment first. So the segments that a burst added fall empty, and
 * go back to the kernel. Allocating and freeing pay nothing for that. */
#pragma once

#include "engine/base/list.h"
#include "engine/base/size_class.h"

#include <sanitizer/asan_interface.h>
#include <stdatomic.h>

/* A heap doubles from the smaller of these, until it grows by the larger. That one is enough for a
 * burst at full rate to last until control has provided the next. */
#define BORA_HEAP_SMALL_SPARE ((size_t)128 << 10)
#define BORA_HEAP_LARGE_SPARE ((size_t)2 << 20)

struct bora_heap_block {
    struct bora_heap_block *next;
};

struct bora_heap {
    /* The owning agent's. */
    size_t blocks_in_use;
    struct bora_heap_block *free[BORA_SIZE_CLASSES];
    uint8_t *uncarved;
    size_t uncarved_size;
    struct bora_heap_segment *segments; /* oldest first */
    size_t largest_swept;               /* no block that is left in a segment is larger */
    /* Must see to it that control calls bora_heap_supply(). */
    void (*ask)(struct bora_heap *heap, void *argument);
    void *argument;

    _Atomic(struct bora_heap_segment *) spare; /* control fills, the owner empties */
    _Atomic size_t wanted;                     /* the owner sets, control clears */

    _Atomic(struct bora_heap_segment *) unused; /* the owner fills, control empties */
    _Atomic bool grown; /* it has segments that could go back; the owner's, and relaxed */

    /* Control's. */
    size_t total_size;
    size_t spare_size;
    struct bora_link link;
};

/* Before the owner starts. Adds free blocks; false if memory is short. */
bool bora_heap_reserve(struct bora_heap *heap, size_t size, size_t count);

/* Control. Makes the spare segment at least this large; false if memory is short. */
bool bora_heap_prime(struct bora_heap *heap, size_t size);

/* Control. Provides the segment that was asked for, if any, and frees those that are unused. */
void bora_heap_supply(struct bora_heap *heap);

/* Any thread. Whether sweeping could achieve anything. */
static inline bool bora_heap_has_grown(const struct bora_heap *heap)
{
    return atomic_load_explicit(&heap->grown, memory_order_relaxed);
}

/* The owner, once in each BORA_TRIM_PERIOD_NS. Does a bounded amount of work, and is false if it
 * must be called again to finish. */
bool bora_heap_sweep(struct bora_heap *heap);

/* After the owner has stopped. Blocks still in use go too. */
void bora_heap_destroy(struct bora_heap *heap);

void *bora_heap_carve(struct bora_heap *heap, unsigned size_class);

/* The owner. A cache-aligned block, or NULL if control has yet to provide for it. */
static inline void *bora_heap_allocate(struct bora_heap *heap, size_t size)
{
    unsigned size_class = bora_size_class(size);
    struct bora_heap_block *block = heap->free[size_class];
    if (bora_likely(block))
        heap->free[size_class] = block->next;
    else if (!(block = bora_heap_carve(heap, size_class)))
        return NULL;
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    heap->blocks_in_use++;
    return block;
}

static inline void bora_heap_shelve(struct bora_heap *heap, void *memory, unsigned size_class)
{
    struct bora_heap_block *block = memory;
    ASAN_POISON_MEMORY_REGION(block, bora_class_size(size_class));
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof *block);
    block->next = heap->free[size_class];
    heap->free[size_class] = block;
}

/* The owner. `size` is what was asked for. */
static inline void bora_heap_free(struct bora_heap *heap, void *memory, size_t size)
{
    heap->blocks_in_use--;
    bora_heap_shelve(heap, memory, bora_size_class(size));
}
