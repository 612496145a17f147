#include "engine/history/change_pool.h"

/* Plain changes are allocated several at a time, so that growth is rare. */
#define PLAIN_GROWTH 4096
#define MOST_PLAIN ((size_t)256 << 10)
#define PREFETCHED_LINES 3

/* A new slab is half as large as all the writer's others of its size class. A slab of small changes
 * is kept smaller, since the few that wait in `free` stop all of it from being freed. */
#define SMALLEST_SLAB ((size_t)32 << 10)
#define LARGEST_SLAB ((size_t)32 << 20)
#define LARGEST_SLAB_OF_SMALL ((size_t)512 << 10)

/* This much is never freed, so that a control loop can pause and go on without allocating. */
#define LARGE_BYTES_KEPT ((size_t)256 << 10)

/* A reserved pool has this much more for readers to hold, so that they never leave it short. */
#define LENDABLE_BYTES ((size_t)64 << 20)
#define LEAST_LENDABLE 6
#define MOST_LENDABLE 256

struct bora_plain_changes {
    struct bora_plain_changes *next;
    alignas(BORA_CACHE_LINE) uint8_t memory[];
};

BORA_NOINLINE static bool add_plain(struct bora_change_pool *pool, unsigned size_class,
                                    size_t count)
{
    size_t size = bora_class_size(size_class);
    struct bora_plain_changes *plain = bora_allocate(sizeof *plain + size * count);
    if (!plain)
        return false;
    plain->next = pool->plain;
    pool->plain = plain;
    pool->plain_size += size * count;
    while (count--) {
        struct bora_change *change = (struct bora_change *)(void *)(plain->memory + size * count);
        change->size_class = (uint8_t)size_class;
        bora_change_pool_put(pool, change);
    }
    return true;
}

static struct bora_change_slab *slab_at(_Atomic(struct bora_change_slab *) *link)
{
    return atomic_load_explicit(link, memory_order_acquire);
}

/* Slabs are never taken off the list, since control walks it too. */
static struct bora_change_slab *find_vacant(struct bora_change_pool *pool)
{
    _Atomic(struct bora_change_slab *) *link = &pool->slabs;
    for (; slab_at(link); link = &slab_at(link)->next)
        if (bora_change_slab_is_vacant(slab_at(link)))
            return slab_at(link);
    struct bora_change_slab *slab = bora_change_slab_create();
    atomic_store_explicit(link, slab, memory_order_release);
    return slab;
}

static uint32_t region_id(struct bora_change_pool *pool, unsigned size_class)
{
    if (size_class < BORA_FIRST_LARGE_CLASS || !pool->store->shares)
        return 0;
    return atomic_fetch_add_explicit(&pool->store->last_region, 1, memory_order_relaxed) + 1;
}

static bool reserve_large(struct bora_change_pool *pool, unsigned size_class, size_t count)
{
    size_t lendable = bora_max(LENDABLE_BYTES / bora_class_size(size_class), LEAST_LENDABLE);
    lendable = bora_min(bora_min(lendable, MOST_LENDABLE), count);
    struct bora_change_slab *slab = count + lendable <= UINT32_MAX ? find_vacant(pool) : NULL;
    if (!slab)
        return false;
    slab->memory.reserved = true;
    atomic_init(&slab->memory.lendable, (int64_t)lendable);
    struct bora_change *first = bora_change_slab_fill(
        slab, size_class, (uint32_t)(count + lendable), region_id(pool, size_class));
    if (first)
        bora_change_release(first);
    return first != NULL;
}

bool bora_change_pool_reserve(struct bora_change_pool *pool, size_t payload_size, size_t count)
{
    unsigned size_class =
        bora_size_class(offsetof(struct bora_change, payload) + pool->overhead + payload_size);
    pool->reserved = true;
    pool->reserved_class = size_class;
    return size_class < BORA_FIRST_LARGE_CLASS ? add_plain(pool, size_class, count)
                                               : reserve_large(pool, size_class, count);
}

void bora_change_pool_trim(struct bora_change_pool *pool)
{
    size_t allowance = LARGE_BYTES_KEPT;
    for (struct bora_change_slab *slab = slab_at(&pool->slabs); slab; slab = slab_at(&slab->next))
        bora_change_slab_age(slab, &allowance);
}

/* Frees the slabs of a list, but leaves to the store those in which readers hold a change. */
static void destroy_or_abandon(struct bora_change_store *store, struct bora_change_slab *slab)
{
    for (struct bora_change_slab *next; slab; slab = next) {
        next = slab_at(&slab->next);
        if (bora_change_slab_try_destroy(slab))
            continue;
        struct bora_change_slab *top = slab_at(&store->abandoned);
        do
            atomic_store_explicit(&slab->next, top, memory_order_relaxed);
        while (!atomic_compare_exchange_weak_explicit(&store->abandoned, &top, slab,
                                                      memory_order_release, memory_order_relaxed));
    }
}

void bora_change_store_trim(struct bora_change_store *store)
{
    destroy_or_abandon(store,
                       atomic_exchange_explicit(&store->abandoned, NULL, memory_order_acquire));
}

void bora_change_pool_destroy(struct bora_change_pool *pool)
{
    while (pool->plain) {
        struct bora_plain_changes *plain = pool->plain;
        pool->plain = plain->next;
        free(plain);
    }
    for (struct bora_change_slab *slab = slab_at(&pool->slabs); slab; slab = slab_at(&slab->next))
        bora_change_slab_abandon(slab);
    destroy_or_abandon(pool->store, slab_at(&pool->slabs));
}

void bora_change_store_destroy(struct bora_change_store *store)
{
    for (struct bora_change_slab *next, *slab = slab_at(&store->abandoned); slab; slab = next) {
        next = slab_at(&slab->next);
        bora_change_slab_destroy(slab);
    }
}

/* Neighbours from the same slab are released together, with one locked instruction. */
BORA_NOINLINE struct bora_change *bora_release_counted_changes(struct bora_change *first,
                                                               struct bora_change **last)
{
    struct bora_buffer_run run = {0};
    struct bora_change *plain = NULL, *end = *last;
    for (struct bora_change *next, *change = first; change; change = next) {
        next = change == end ? NULL : change->next;
        if (change->counted) {
            change->counted = false;
            bora_buffer_run_release(&run, bora_change_buffer(change));
        } else {
            *last = plain ? *last : change;
            change->next = plain;
            plain = change;
        }
    }
    bora_buffer_run_end(&run);
    return plain;
}

/* Returned changes are sorted only as far as needed, so that no one write pays for many. */
static struct bora_change *take_returned(struct bora_change_pool *pool, unsigned size_class)
{
    while (pool->unsorted || atomic_load_explicit(&pool->returned, memory_order_relaxed)) {
        if (!pool->unsorted) /* pairs with the push in bora_change_pool_return() */
            pool->unsorted = atomic_exchange_explicit(&pool->returned, NULL, memory_order_acquire);
        struct bora_change *change = pool->unsorted;
        pool->unsorted = change->next;
        /* Prefetches the next write's change, which was last used long ago, perhaps on another
         * core. */
        for (size_t line = 0; pool->unsorted && line < PREFETCHED_LINES; line++)
            __builtin_prefetch((char *)pool->unsorted + line * BORA_CACHE_LINE, 1);
        if (change->size_class == size_class)
            return change;
        change->next = pool->free[change->size_class];
        pool->free[change->size_class] = change;
    }
    return NULL;
}

BORA_NOINLINE static struct bora_change *grow(struct bora_change_pool *pool, unsigned size_class)
{
    size_t size = bora_class_size(size_class), total = 0;
    bool large = size_class >= BORA_FIRST_LARGE_CLASS;
    if (!large && pool->plain_size < MOST_PLAIN)
        return add_plain(pool, size_class, bora_max(PLAIN_GROWTH / size, 1))
                   ? pool->free[size_class]
                   : NULL;
    for (struct bora_change_slab *slab = slab_at(&pool->slabs); slab; slab = slab_at(&slab->next))
        if (slab->size_class == size_class && !bora_change_slab_is_vacant(slab))
            total += slab->count * size;
    size_t growth =
        bora_min(bora_max(total / 2, SMALLEST_SLAB), large ? LARGEST_SLAB : LARGEST_SLAB_OF_SMALL);
    struct bora_change_slab *slab = find_vacant(pool);
    if (!slab)
        return NULL;
    slab->memory.reserved = false;
    return bora_change_slab_fill(slab, size_class, (uint32_t)bora_max(growth / size, 1),
                                 region_id(pool, size_class));
}

/* Takes from the oldest slab that has a free change, so that the newer ones fall out of use. There
 * can be hundreds of slabs of small changes, so for those the search starts at the last one
 * used. */
BORA_NOINLINE static struct bora_change *take_counted(struct bora_change_pool *pool,
                                                      unsigned size_class)
{
    struct bora_change_slab *slab = pool->last_small;
    struct bora_change *changes =
        slab && slab->size_class == size_class ? bora_change_slab_take(slab) : NULL;
    for (slab = slab_at(&pool->slabs); slab && !changes; slab = slab_at(&slab->next))
        if (slab->size_class == size_class && (changes = bora_change_slab_take(slab)) &&
            size_class < BORA_FIRST_LARGE_CLASS)
            pool->last_small = slab;
    if (!changes && !pool->reserved)
        changes = grow(pool, size_class);
    if (changes)
        pool->free[size_class] = changes->next;
    return changes;
}

struct bora_change *bora_change_pool_refill(struct bora_change_pool *pool, unsigned size_class)
{
    struct bora_change *change = take_returned(pool, size_class);
    return bora_likely(change) ? change : take_counted(pool, size_class);
}
