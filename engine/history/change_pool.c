#include "engine/history/change_pool.h"

/* Small changes are allocated several at a time, so that growth is rare. */
#define SMALLEST_SLAB 4096
#define PREFETCHED_LINES 3

struct bora_change_slab {
    struct bora_change_slab *next;
    alignas(BORA_CACHE_LINE) uint8_t memory[];
};

BORA_ASIDE static bool add_slab(struct bora_change_pool *pool, unsigned size_class, size_t count)
{
    size_t size = bora_class_size(size_class);
    struct bora_change_slab *slab = bora_allocate(sizeof *slab + size * count);
    if (!slab)
        return false;
    slab->next = pool->slabs;
    pool->slabs = slab;
    while (count--) {
        struct bora_change *change = (struct bora_change *)(void *)(slab->memory + size * count);
        change->size_class = (uint16_t)size_class;
        bora_change_pool_put(pool, change);
    }
    return true;
}

bool bora_change_pool_reserve(struct bora_change_pool *pool, size_t payload_size, size_t count)
{
    pool->reserved = true;
    pool->reserved_class = bora_size_class(offsetof(struct bora_change, payload) + payload_size);
    return add_slab(pool, pool->reserved_class, count);
}

void bora_change_pool_destroy(struct bora_change_pool *pool)
{
    while (pool->slabs) {
        struct bora_change_slab *slab = pool->slabs;
        pool->slabs = slab->next;
        free(slab);
    }
}

struct bora_change *bora_change_pool_refill(struct bora_change_pool *pool, unsigned size_class)
{
    /* Returned changes are sorted only as far as needed, so that no one write pays for many. */
    while (pool->unsorted || atomic_load_explicit(&pool->returned, memory_order_relaxed)) {
        if (!pool->unsorted) /* pairs with the push in bora_change_pool_return() */
            pool->unsorted = atomic_exchange_explicit(&pool->returned, NULL, memory_order_acquire);
        struct bora_change *change = pool->unsorted;
        pool->unsorted = change->next;
        /* The next write's: it was last touched a window ago, and perhaps on another core. */
        for (size_t line = 0; pool->unsorted && line < PREFETCHED_LINES; line++)
            __builtin_prefetch((char *)pool->unsorted + line * BORA_CACHE_LINE, 1);
        if (change->size_class == size_class)
            return change;
        bora_change_pool_put(pool, change);
    }
    size_t count = bora_max(SMALLEST_SLAB / bora_class_size(size_class), 1);
    if (pool->reserved || !add_slab(pool, size_class, count))
        return NULL;
    struct bora_change *change = pool->free[size_class];
    pool->free[size_class] = change->next;
    return change;
}
