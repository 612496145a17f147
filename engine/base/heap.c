#include "engine/base/heap.h"

#include "pmd/memory.h"

#define SMALLEST_SEGMENT ((size_t)2 << 20)
#define LARGEST_GROWTH ((size_t)64 << 20)

/* Zeroing a segment this large takes longer than the port can hold what arrives meanwhile. */
#define SLOW_TO_ZERO ((size_t)4 << 20)

struct bora_heap_segment {
    struct bora_heap_segment *next;
    size_t size;
    bool mapped;
    alignas(BORA_CACHE_LINE) uint8_t memory[];
};

static struct bora_heap_segment *add_segment(struct bora_heap *heap, size_t size, bool mapped)
{
    struct bora_heap_segment *segment = mapped ? bora_memory_map_quickly(sizeof *segment + size)
                                               : bora_allocate(sizeof *segment + size);
    if (!segment)
        return NULL;
    bora_memory_settle(segment, sizeof *segment + size);
    segment->mapped = mapped;
    segment->next = heap->segments;
    segment->size = size;
    heap->segments = segment;
    heap->total_size += size;
    return segment;
}

bool bora_heap_reserve(struct bora_heap *heap, size_t size, size_t count)
{
    unsigned size_class = bora_size_class(size);
    size_t block_size = bora_class_size(size_class);
    struct bora_heap_segment *segment = add_segment(heap, block_size * count, false);
    if (!segment)
        return false;
    while (count--)
        bora_heap_shelve(heap, segment->memory + count * block_size, size_class);
    return true;
}

static bool add_spare(struct bora_heap *heap, size_t at_least)
{
    size_t growth = bora_min(bora_max(heap->total_size / 2, SMALLEST_SEGMENT), LARGEST_GROWTH);
    size_t size = bora_round_up(bora_max(growth, at_least), BORA_CACHE_LINE);
    struct bora_heap_segment *segment = add_segment(heap, size, size >= SLOW_TO_ZERO);
    /* Hands the segment to the acquire in find_memory(). */
    atomic_store_explicit(&heap->spare, segment, memory_order_release);
    if (segment && segment->mapped)
        bora_memory_fill(segment, sizeof *segment + size);
    return segment != NULL;
}

bool bora_heap_prime(struct bora_heap *heap)
{
    return add_spare(heap, 0);
}

void bora_heap_supply(struct bora_heap *heap)
{
    /* Pairs with the release in find_memory(), so that the spare it took is seen to be gone. */
    size_t wanted = atomic_exchange_explicit(&heap->wanted, 0, memory_order_acquire);
    if (wanted && !atomic_load_explicit(&heap->spare, memory_order_relaxed))
        add_spare(heap, wanted);
}

void bora_heap_destroy(struct bora_heap *heap)
{
    while (heap->segments) {
        struct bora_heap_segment *segment = heap->segments;
        heap->segments = segment->next;
        ASAN_UNPOISON_MEMORY_REGION(segment->memory, segment->size);
        if (segment->mapped)
            bora_memory_unmap(segment, sizeof *segment + segment->size);
        else
            free(segment);
    }
}

/* Starts carving somewhere else, and keeps what was left of the old place as free blocks. */
static void carve_from(struct bora_heap *heap, void *memory, size_t size)
{
    while (heap->uncarved_size >= bora_class_size(0)) {
        unsigned size_class = bora_size_class(heap->uncarved_size + 1) - 1;
        bora_assume(size_class < BORA_SIZE_CLASSES);
        bora_heap_shelve(heap, heap->uncarved, size_class);
        heap->uncarved += bora_class_size(size_class);
        heap->uncarved_size -= bora_class_size(size_class);
    }
    heap->uncarved = memory;
    heap->uncarved_size = size;
}

static void find_memory(struct bora_heap *heap, unsigned size_class)
{
    for (unsigned larger = size_class + 1; larger < BORA_SIZE_CLASSES; larger++) {
        struct bora_heap_block *block = heap->free[larger];
        if (block) {
            heap->free[larger] = block->next;
            carve_from(heap, block, bora_class_size(larger));
            return;
        }
    }
    /* Pairs with the release in add_spare(). */
    struct bora_heap_segment *spare =
        atomic_exchange_explicit(&heap->spare, NULL, memory_order_acquire);
    if (spare)
        carve_from(heap, spare->memory, spare->size);
    /* Pairs with the acquire in bora_heap_supply(). */
    atomic_store_explicit(&heap->wanted, bora_class_size(size_class), memory_order_release);
    heap->ask(heap, heap->argument);
}

BORA_ASIDE void *bora_heap_carve(struct bora_heap *heap, unsigned size_class)
{
    size_t size = bora_class_size(size_class);
    /* Twice, because control supplies its own heap as soon as it is asked. */
    for (int attempt = 0; attempt < 2 && heap->uncarved_size < size; attempt++)
        find_memory(heap, size_class);
    if (heap->uncarved_size < size)
        return NULL;
    void *block = heap->uncarved;
    heap->uncarved += size;
    heap->uncarved_size -= size;
    return block;
}
