/* A queue's mbufs. Only that queue's thread allocates and frees them, in its own code or its
 * driver's, so the pool is a plain stack: no atomics, no cache, and the warmest mbuf comes first.
 * Other threads give an mbuf back through the counted buffer that follows it. */
#pragma once

#include "pmd/port/buffer.h"

#include <rte_mbuf.h>

#define BORA_MBUF_PRIVATE 64

/* What a driver may need to start beyond what it freed when it stopped. */
#define BORA_MBUFS_RESERVE 256

/* Each queue's pool has this many mbufs beyond what its device can hold. */
#define BORA_MBUFS_SPARE 2048

struct bora_mbuf_stack {
    size_t count;
    struct bora_mbuf_stack *reserve; /* if the pool is for DMA */
    struct bora_mbuf_stack *drivers; /* the one that DPDK's calls reach: this, or the reserve */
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

/* Lets another thread stop and start a NIC, whose driver frees and takes mbufs meanwhile: until it
 * is undone, DPDK's calls use the pool's reserve. The queue must make none of those in that time,
 * but can go on with the functions below. */
void bora_mbufs_divert(struct rte_mempool *pool, bool divert);

/* For the queue's thread, afterwards: brings the reserve back to BORA_MBUFS_RESERVE. */
void bora_mbufs_refill_reserve(struct rte_mempool *pool);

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
