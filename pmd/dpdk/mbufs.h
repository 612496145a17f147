/* A queue's mbufs. Only that queue's thread allocates and frees them, in its own code or its
 * driver's, so the pool is a plain stack: no atomics, no cache, and the warmest mbuf comes first.
 * Other threads give an mbuf back through the counted buffer that follows it. */
#pragma once

#include "pmd/buffer.h"

#include <rte_mbuf.h>

#define BORA_MBUF_PRIVATE 64

struct bora_mbuf_stack {
    size_t count;
    void *objects[];
};

struct bora_mbufs_config {
    unsigned count;
    uint32_t max_frame;
    bool page_each; /* each mbuf fills one page, whatever `max_frame` is */
    bool for_dma;   /* in the EAL's hugepages on `node`, and not in ordinary memory */
    int node;
};

/* Needs the EAL lock. The mbufs' buffers return to `home`. NULL if out of memory. */
struct rte_mempool *bora_mbufs_create(const struct bora_mbufs_config *config,
                                      struct bora_buffer_returns *home);

static inline struct bora_buffer *bora_mbuf_buffer(struct rte_mbuf *mbuf)
{
    return (struct bora_buffer *)(mbuf + 1);
}

static inline struct rte_mbuf *bora_buffer_mbuf(struct bora_buffer *buffer)
{
    return (struct rte_mbuf *)buffer - 1;
}

/* rte_pktmbuf_alloc(), without its way through caches and function tables. */
static inline struct rte_mbuf *bora_mbufs_take(struct rte_mempool *pool)
{
    struct bora_mbuf_stack *stack = pool->pool_data;
    if (unlikely(!stack->count))
        return NULL;
    struct rte_mbuf *mbuf = stack->objects[--stack->count];
    rte_pktmbuf_reset(mbuf);
    return mbuf;
}

/* For one unshared segment, which needs none of rte_pktmbuf_free()'s checks. */
static inline void bora_mbufs_give(struct rte_mempool *pool, struct rte_mbuf *mbuf)
{
    struct bora_mbuf_stack *stack = pool->pool_data;
    stack->objects[stack->count++] = mbuf;
}
