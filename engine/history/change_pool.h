/* A writer's own memory. One writing thread at a time takes changes, and the worker gives them
 * back. The pool allocates only at a new high-water mark, and never once it has been reserved.
 * Zeroed is empty. */
#pragma once

#include "engine/base/size_class.h"
#include "engine/protocol/writer_history.h"

#include <stdatomic.h>

struct bora_change_pool {
    alignas(BORA_CACHE_LINE) _Atomic(struct bora_change *) returned; /* the worker pushes */

    /* The writing thread's. */
    alignas(BORA_CACHE_LINE) struct bora_change *unsorted;
    bool reserved;
    unsigned reserved_class;
    struct bora_change *free[BORA_SIZE_CLASSES];
    struct bora_change_slab *slabs;
};

/* Allocates all the changes that there will ever be. False if memory is short. */
bool bora_change_pool_reserve(struct bora_change_pool *pool, size_t payload_size, size_t count);

/* Frees every change, wherever it is. */
void bora_change_pool_destroy(struct bora_change_pool *pool);

struct bora_change *bora_change_pool_refill(struct bora_change_pool *pool, unsigned size_class);

/* Writing thread. NULL if a reserved pool is used up, or memory is short. */
static inline struct bora_change *bora_change_pool_take(struct bora_change_pool *pool,
                                                        size_t payload_size)
{
    unsigned size_class =
        pool->reserved ? pool->reserved_class
                       : bora_size_class(offsetof(struct bora_change, payload) + payload_size);
    struct bora_change *change = pool->free[size_class];
    if (!change)
        return bora_change_pool_refill(pool, size_class);
    pool->free[size_class] = change->next;
    return change;
}

/* Writing thread, for a change that the worker never had. */
static inline void bora_change_pool_put(struct bora_change_pool *pool, struct bora_change *change)
{
    change->next = pool->free[change->size_class];
    pool->free[change->size_class] = change;
}

/* Worker. Gives back changes linked through `next`. */
static inline void bora_change_pool_return(struct bora_change_pool *pool, struct bora_change *first,
                                           struct bora_change *last)
{
    last->next = atomic_load_explicit(&pool->returned, memory_order_relaxed);
    /* Hands the changes to the acquire in bora_change_pool_refill(). */
    while (!atomic_compare_exchange_weak_explicit(&pool->returned, &last->next, first,
                                                  memory_order_release, memory_order_relaxed)) {
    }
}
