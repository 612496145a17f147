/* A queue's mbufs as a port's users see them: received buffers, and frames to send. For that
 * queue's thread. */
#pragma once

#include "pmd/dpdk/mbufs.h"
#include "pmd/net/wire.h"
#include "pmd/port/port.h"

/* How a queue's spare mbufs are shared out. Past the last limit frames are dropped, so what is left
 * is always there for the next burst and for sending. */
#define BORA_MBUFS_LENT_MOST (BORA_MBUFS_SPARE - 8 * BORA_BURST)
#define BORA_MBUFS_LENT_SCARCE (BORA_MBUFS_LENT_MOST - BORA_BURST)
#define BORA_MBUFS_LENT_PLENTY 1024

/* Makes a received mbuf the datagram's buffer. `lent` counts those that are out, and this one. */
static inline void bora_mbuf_lend(struct rte_mbuf *mbuf, unsigned lent,
                                  struct bora_datagram *datagram)
{
    datagram->buffer = bora_mbuf_buffer(mbuf);
    /* Relaxed: no other thread knows of the buffer yet. */
    atomic_store_explicit(&datagram->buffer->references, 1, memory_order_relaxed);
    datagram->supply = lent <= BORA_MBUFS_LENT_PLENTY   ? BORA_SUPPLY_PLENTY
                       : lent <= BORA_MBUFS_LENT_SCARCE ? BORA_SUPPLY_SCARCE
                                                        : BORA_SUPPLY_RESERVE;
}

/* Puts back in the pool those that have been released, and takes them off `lent`. */
static inline void bora_mbufs_collect(struct rte_mempool *pool, struct bora_buffer_returns *returns,
                                      unsigned *lent)
{
    struct bora_buffer *buffer = bora_buffer_collect(returns);
    for (; buffer; buffer = buffer->next, --*lent)
        bora_mbufs_give(pool, bora_buffer_mbuf(buffer));
}

/* Leaves room for the headers before the frame's data. bora_mbufs_give() takes the handle back. */
static inline bool bora_mbufs_reserve(struct rte_mempool *pool, struct bora_frame *frame)
{
    struct rte_mbuf *mbuf = bora_mbufs_take(pool);
    if (unlikely(!mbuf))
        return false;
    frame->handle = mbuf;
    frame->data = rte_pktmbuf_mtod_offset(mbuf, uint8_t *, BORA_HEADERS_SIZE);
    return true;
}

/* The frame's mbuf, with its length set to take in the headers. */
static inline struct rte_mbuf *bora_mbuf_of_frame(const struct bora_frame *frame)
{
    struct rte_mbuf *mbuf = frame->handle;
    mbuf->pkt_len = mbuf->data_len = (uint16_t)(BORA_HEADERS_SIZE + frame->size);
    return mbuf;
}
