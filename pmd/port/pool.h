/* Counted buffers of one size. One thread takes them; any thread may release them. The most
 * recently returned is taken first, since it is the likeliest to be in cache. */
#pragma once

#include "pmd/port/port.h"

#define BORA_POOL_HEADER 64 /* a buffer's count has a cache line to itself */

struct bora_pool {
    struct bora_buffer *free;
    unsigned left;
    unsigned reserve; /* with fewer left the supply is RESERVE */
    unsigned plenty;  /* with fewer left it is SCARCE */
    uint32_t capacity;
    void *memory;
    size_t memory_size;
    struct bora_buffer_returns returns;
    unsigned count;
    unsigned unmade; /* of those that are `left`: the last ones, which have never been touched */
    size_t stride;
    /* Lists on their way to control and back. Each store's release pairs with the exchange. */
    _Atomic(struct bora_buffer *) unused;
    _Atomic(struct bora_buffer *) emptied;
    bool trimming;
};

/* Makes `count` buffers of `capacity` bytes, of which `reserve` are never given out to be kept.
 * The pool must not move afterwards. -ENOMEM. */
int bora_pool_init(struct bora_pool *pool, unsigned count, uint32_t capacity, unsigned reserve);

/* The same for large buffers that mostly hold little: only the first page of each is resident. */
int bora_pool_init_sparse(struct bora_pool *pool, unsigned count, uint32_t capacity,
                          unsigned reserve);

/* A sparse pool that is seldom much used: most of its buffers are not resident at all until they
 * are first needed. */
int bora_pool_init_lazy(struct bora_pool *pool, unsigned count, uint32_t capacity,
                        unsigned reserve);

/* A lazy pool that starts with `resident` buffers. The supply is PLENTY only while those suffice,
 * so the others are touched only by a backlog, and never because samples are being kept. */
int bora_pool_init_partly(struct bora_pool *pool, unsigned count, uint32_t capacity,
                          unsigned reserve, unsigned resident);

/* For bora_pool_take(), when none is free. Makes one free and returns it, or NULL. */
struct bora_buffer *bora_pool_grow(struct bora_pool *pool) __attribute__((cold));

/* Also accepts a zeroed pool. */
void bora_pool_destroy(struct bora_pool *pool);

/* A sparse pool gives back what a burst has touched. Once in each BORA_TRIM_PERIOD_NS, the taking
 * thread sets aside some buffers that have long been free, and control empties them. */
void bora_pool_trim(struct bora_pool *pool);
void bora_pool_empty_unused(struct bora_pool *pool);

static inline uint8_t *bora_pool_bytes(struct bora_buffer *buffer)
{
    return (uint8_t *)buffer + BORA_POOL_HEADER;
}

/* The taking thread's cheaper release, for a buffer that it never shared. */
static inline void bora_pool_put(struct bora_pool *pool, struct bora_buffer *buffer)
{
    buffer->next = pool->free;
    pool->free = buffer;
    pool->left++;
}

static inline void bora_pool_collect(struct bora_pool *pool)
{
    struct bora_buffer *buffer = bora_buffer_collect(&pool->returns);
    while (buffer) {
        struct bora_buffer *next = buffer->next;
        bora_pool_put(pool, buffer);
        buffer = next;
    }
}

/* Returns a buffer with one reference, or NULL. */
static inline struct bora_buffer *bora_pool_take(struct bora_pool *pool)
{
    bora_pool_collect(pool);
    struct bora_buffer *buffer = pool->free;
    if (!buffer && !(buffer = bora_pool_grow(pool)))
        return NULL;
    pool->free = buffer->next;
    pool->left--;
    /* Relaxed: no other thread knows of the buffer yet. */
    atomic_store_explicit(&buffer->references, 1, memory_order_relaxed);
    return buffer;
}

/* For a queue whose outgoing frames are a pool's buffers. bora_pool_put() takes the handle back. */
static inline bool bora_pool_reserve(struct bora_pool *pool, struct bora_frame *frame)
{
    struct bora_buffer *buffer = bora_pool_take(pool);
    if (!buffer)
        return false;
    frame->handle = buffer;
    frame->data = bora_pool_bytes(buffer);
    return true;
}

/* As of the last take. */
static inline enum bora_supply bora_pool_supply(const struct bora_pool *pool)
{
    if (pool->left >= pool->plenty)
        return BORA_SUPPLY_PLENTY;
    return pool->left >= pool->reserve ? BORA_SUPPLY_SCARCE : BORA_SUPPLY_RESERVE;
}
