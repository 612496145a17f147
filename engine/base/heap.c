#include "engine/base/heap.h"

#include "pmd/os/memory.h"

#define LARGEST_GROWTH ((size_t)8 << 20) /* one block that lasts keeps its whole segment */

/* Zeroing a segment this large takes longer than the port can hold what arrives meanwhile. */
#define SLOW_TO_ZERO ((size_t)4 << 20)

#define BLOCKS_PER_SWEEP 256
#define BLOCKS_PER_RESTOCK 32

struct bora_heap_segment {
    struct bora_heap_segment *next;
    size_t size;
    bool mapped;       /* only these go back; the others are reserved, or among the heap's first */
    unsigned age;      /* sweeps that have found it empty */
    size_t swept_size; /* of the blocks in `free`, and of scraps too small for one */
    struct bora_heap_block *free[BORA_SIZE_CLASSES];
    alignas(BORA_CACHE_LINE) uint8_t memory[];
};

static struct bora_heap_segment *create_segment(struct bora_heap *heap, size_t size, bool mapped)
{
    size_t whole = sizeof(struct bora_heap_segment) + size;
    struct bora_heap_segment *segment = !mapped                ? bora_allocate(whole)
                                        : size >= SLOW_TO_ZERO ? bora_memory_map_quickly(whole)
                                                               : bora_memory_map(whole);
    if (!segment)
        return NULL;
    bora_memory_bind_to_node(segment, whole);
    segment->mapped = mapped;
    segment->size = size;
    heap->total_size += size;
    return segment;
}

static void destroy_segments(struct bora_heap *heap, struct bora_heap_segment *segment)
{
    for (struct bora_heap_segment *next; segment; segment = next) {
        next = segment->next;
        heap->total_size -= segment->size;
        ASAN_UNPOISON_MEMORY_REGION(segment->memory, segment->size);
        if (segment->mapped)
            bora_memory_unmap(segment, sizeof *segment + segment->size);
        else
            free(segment);
    }
}

static void adopt_segment(struct bora_heap *heap, struct bora_heap_segment *segment)
{
    struct bora_heap_segment **link = &heap->segments;
    while (*link)
        link = &(*link)->next;
    *link = segment;
    if (segment->mapped)
        atomic_store_explicit(&heap->grown, true, memory_order_relaxed);
}

bool bora_heap_reserve(struct bora_heap *heap, size_t size, size_t count)
{
    unsigned size_class = bora_size_class(size);
    size_t block_size = bora_class_size(size_class);
    struct bora_heap_segment *segment = create_segment(heap, block_size * count, false);
    if (!segment)
        return false;
    adopt_segment(heap, segment);
    while (count--)
        bora_heap_shelve(heap, segment->memory + count * block_size, size_class);
    return true;
}

static size_t growth_for(size_t total_size)
{
    size_t least = bora_min(bora_max(total_size, BORA_HEAP_SMALL_SPARE), BORA_HEAP_LARGE_SPARE);
    size_t growth = bora_min(bora_max(total_size / 2, least), LARGEST_GROWTH);
    return bora_round_up(growth, BORA_CACHE_LINE);
}

/* Puts a new spare in place of any that there is. */
static bool add_spare(struct bora_heap *heap, size_t size)
{
    bool is_first = size <= BORA_HEAP_LARGE_SPARE && heap->total_size < BORA_HEAP_LARGE_SPARE;
    struct bora_heap_segment *segment = create_segment(heap, size, !is_first);
    if (!segment)
        return false;
    heap->spare_size = size;
    /* Hands the segment to the acquire in find_memory(). */
    destroy_segments(heap, atomic_exchange_explicit(&heap->spare, segment, memory_order_release));
    if (size >= SLOW_TO_ZERO)
        bora_memory_fill(segment, sizeof *segment + size);
    return true;
}

bool bora_heap_prime(struct bora_heap *heap, size_t size)
{
    return heap->spare_size >= size || add_spare(heap, size);
}

static void shrink(struct bora_heap *heap)
{
    /* Pairs with the release in give_up_unused(). */
    destroy_segments(heap, atomic_exchange_explicit(&heap->unused, NULL, memory_order_acquire));
    if (!atomic_load_explicit(&heap->spare, memory_order_relaxed))
        return;
    size_t enough = growth_for(heap->total_size - heap->spare_size);
    if (heap->spare_size > enough)
        add_spare(heap, enough);
}

void bora_heap_supply(struct bora_heap *heap)
{
    if (atomic_load_explicit(&heap->unused, memory_order_relaxed))
        shrink(heap);
    /* Pairs with the release in find_memory(), so that the spare it took is seen to be gone. */
    size_t wanted = atomic_exchange_explicit(&heap->wanted, 0, memory_order_acquire);
    if (wanted && !atomic_load_explicit(&heap->spare, memory_order_relaxed))
        add_spare(heap, bora_max(growth_for(heap->total_size), wanted));
}

void bora_heap_destroy(struct bora_heap *heap)
{
    destroy_segments(heap, heap->segments);
    destroy_segments(heap, atomic_exchange(&heap->spare, NULL));
    destroy_segments(heap, atomic_exchange(&heap->unused, NULL));
    heap->segments = NULL;
}

static bool contains(const struct bora_heap_segment *segment, const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)segment->memory < segment->size;
}

static struct bora_heap_segment *segment_of(const struct bora_heap *heap, const void *memory)
{
    struct bora_heap_segment *segment = heap->segments;
    while (!contains(segment, memory))
        segment = segment->next;
    return segment;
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
    if (heap->uncarved_size)
        segment_of(heap, heap->uncarved)->swept_size += heap->uncarved_size;
    heap->uncarved = memory;
    heap->uncarved_size = size;
}

static void move_block(struct bora_heap_block **from, struct bora_heap_block **to)
{
    struct bora_heap_block *block = *from;
    *from = block->next;
    block->next = *to;
    *to = block;
}

static void give_up_unused(struct bora_heap *heap)
{
    if (atomic_load_explicit(&heap->unused, memory_order_relaxed)) /* control is behind */
        return;
    struct bora_heap_segment *unused = NULL;
    bool grown = false;
    for (struct bora_heap_segment *segment, **link = &heap->segments; (segment = *link);) {
        if (segment->mapped && segment->swept_size == segment->size &&
            ++segment->age > BORA_TRIM_AGE) {
            *link = segment->next;
            segment->next = unused;
            unused = segment;
        } else {
            grown |= segment->mapped;
            link = &segment->next;
        }
    }
    if (!unused)
        return;
    atomic_store_explicit(&heap->grown, grown, memory_order_relaxed);
    /* Hands them to the acquire in shrink(). */
    atomic_store_explicit(&heap->unused, unused, memory_order_release);
    heap->ask(heap, heap->argument);
}

bool bora_heap_sweep(struct bora_heap *heap)
{
    carve_from(heap, NULL, 0);
    unsigned count = 0;
    struct bora_heap_segment *segment = heap->segments;
    for (unsigned size_class = 0; size_class < BORA_SIZE_CLASSES; size_class++) {
        while (heap->free[size_class]) {
            if (count++ == BLOCKS_PER_SWEEP)
                return false;
            if (!contains(segment, heap->free[size_class]))
                segment = segment_of(heap, heap->free[size_class]);
            move_block(&heap->free[size_class], &segment->free[size_class]);
            segment->swept_size += bora_class_size(size_class);
            heap->largest_swept = bora_max(heap->largest_swept, bora_class_size(size_class));
        }
    }
    give_up_unused(heap);
    return true;
}

/* Moves swept blocks of the class back to the free list, or else a larger one to be split. */
static void restock(struct bora_heap *heap, unsigned size_class)
{
    size_t size = bora_class_size(size_class);
    for (struct bora_heap_segment *segment = heap->segments; segment; segment = segment->next) {
        unsigned found = segment->swept_size < size ? BORA_SIZE_CLASSES : size_class;
        while (found < BORA_SIZE_CLASSES && !segment->free[found])
            found++;
        if (found == BORA_SIZE_CLASSES)
            continue;
        unsigned count = found == size_class ? BLOCKS_PER_RESTOCK : heap->uncarved_size < size;
        for (; count && segment->free[found]; count--) {
            move_block(&segment->free[found], &heap->free[found]);
            segment->swept_size -= bora_class_size(found);
            segment->age = 0;
        }
        return;
    }
    heap->largest_swept = size - 1;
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
    if (spare) {
        adopt_segment(heap, spare);
        carve_from(heap, spare->memory, spare->size);
    }
    /* Pairs with the acquire in bora_heap_supply(). */
    atomic_store_explicit(&heap->wanted, bora_class_size(size_class), memory_order_release);
    heap->ask(heap, heap->argument);
}

BORA_NOINLINE void *bora_heap_carve(struct bora_heap *heap, unsigned size_class)
{
    size_t size = bora_class_size(size_class);
    if (size <= heap->largest_swept)
        restock(heap, size_class);
    struct bora_heap_block *swept = heap->free[size_class];
    if (swept) {
        heap->free[size_class] = swept->next;
        return swept;
    }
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
