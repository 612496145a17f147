/* A writer's own memory. One writing thread at a time takes changes, and the worker gives them
 * back. The pool allocates only when it has nothing to give, and never once it has been reserved.
 *
 * The first small changes are plain, and last as long as the writer. Large ones, and all that a
 * burst needs beyond those, are counted: see change_slab.h. Zeroed is empty. */
#pragma once

#include "engine/base/size_class.h"
#include "engine/history/change_slab.h"

/* What the pools of an engine have in common. Zeroed is empty. */
struct bora_change_store {
    bool shares;                  /* constant: the port can lend to other processes */
    _Atomic uint32_t last_region; /* relaxed */
    /* Slabs that readers hold, of writers that have gone. A push's release pairs with control's
     * exchange. */
    _Atomic(struct bora_change_slab *) abandoned;
};

struct bora_change_pool {
    alignas(BORA_CACHE_LINE) _Atomic(struct bora_change *) returned; /* the worker pushes */
    /* The writing thread appends, with a release that pairs with control's acquire. */
    _Atomic(struct bora_change_slab *) slabs;

    /* The writing thread's. */
    alignas(BORA_CACHE_LINE) struct bora_change *unsorted;
    bool reserved;
    uint8_t overhead; /* of a change beyond its header and payload; set by the owner */
    unsigned reserved_class;
    struct bora_change *free[BORA_SIZE_CLASSES]; /* never large ones */
    struct bora_change_slab *last_small;         /* that small changes were taken from */
    struct bora_plain_changes *plain;
    size_t plain_size;
    struct bora_change_store *store; /* set by the owner */
};

/* Allocates all the changes that there will ever be. False if memory is short. */
bool bora_change_pool_reserve(struct bora_change_pool *pool, size_t payload_size, size_t count);

/* Control, once in each BORA_TRIM_PERIOD_NS. Frees what has not been used for some of those. */
void bora_change_pool_trim(struct bora_change_pool *pool);
void bora_change_store_trim(struct bora_change_store *store);

/* Once control cannot reach the pool. Frees every change, but leaves to the store those that
 * readers hold. */
void bora_change_pool_destroy(struct bora_change_pool *pool);

/* Once the port is closed. */
void bora_change_store_destroy(struct bora_change_store *store);

struct bora_change *bora_change_pool_refill(struct bora_change_pool *pool, unsigned size_class);

/* Writing thread. NULL if a reserved pool is used up, or memory is short. */
static inline struct bora_change *bora_change_pool_take(struct bora_change_pool *pool,
                                                        size_t payload_size)
{
    unsigned size_class = pool->reserved ? pool->reserved_class
                                         : bora_size_class(offsetof(struct bora_change, payload) +
                                                           pool->overhead + payload_size);
    struct bora_change *change = pool->free[size_class];
    if (!change)
        return bora_change_pool_refill(pool, size_class);
    pool->free[size_class] = change->next;
    return change;
}

/* What to take for a loan of that size. */
static inline size_t bora_change_pool_loan_size(const struct bora_change_pool *pool, size_t size)
{
    bool large = size >= BORA_LARGE_LOAN && pool->store->shares;
    return bora_max(bora_round_up(size, 4), large ? BORA_LARGE_PAYLOAD : 0);
}

/* Call once the size and traits of a loaned change are set. */
static inline void bora_change_note_loaned(struct bora_change *change)
{
    if (change->size >= BORA_LARGE_LOAN && change->size_class >= BORA_FIRST_LARGE_CLASS)
        change->traits |= BORA_LOANED;
}

/* Writing thread, for a change that the worker never had. */
static inline void bora_change_pool_put(struct bora_change_pool *pool, struct bora_change *change)
{
    if (bora_unlikely(change->counted)) {
        bora_change_release(change);
        return;
    }
    change->next = pool->free[change->size_class];
    pool->free[change->size_class] = change;
}

/* Releases the counted changes of a list. Returns the first of the others, and sets the last. */
struct bora_change *bora_release_counted_changes(struct bora_change *first,
                                                 struct bora_change **last);

/* Worker. Gives back changes linked through `next`. */
static inline void bora_change_pool_return(struct bora_change_pool *pool, struct bora_change *first,
                                           struct bora_change *last)
{
    /* Relaxed: a counted change came to the worker after its slab was added. */
    if (bora_unlikely(atomic_load_explicit(&pool->slabs, memory_order_relaxed))) {
        struct bora_change *last_plain = last;
        if (!(first = bora_release_counted_changes(first, &last_plain)))
            return;
        last = last_plain;
    }
    last->next = atomic_load_explicit(&pool->returned, memory_order_relaxed);
    /* Hands the changes to the acquire in take_returned(). */
    while (!atomic_compare_exchange_weak_explicit(&pool->returned, &last->next, first,
                                                  memory_order_release, memory_order_relaxed)) {
    }
}
