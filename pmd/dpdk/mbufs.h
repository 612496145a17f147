/* A queue's mbufs. Only that queue's thread allocates and frees them, in its own code or its
 * driver's, so the pool is a plain stack: no atomics, no cache, and the warmest mbuf comes first.
 * Other threads give an mbuf back through the counted buffer that follows it. */
#pragma once

#include "pmd/buffer.h"

#include <rte_mbuf.h>

#define BORA_MBUF_PRIVATE 64

/* Needs the EAL lock. Each mbuf has room for `max_frame` bytes, or with `page_each` fills one page.
 * Their buffers return to `home`. NULL if out of memory. */
struct rte_mempool *bora_mbufs_create(unsigned count, uint32_t max_frame, bool page_each,
                                      struct bora_buffer_returns *home);

static inline struct bora_buffer *bora_mbuf_buffer(struct rte_mbuf *mbuf)
{
    return (struct bora_buffer *)(mbuf + 1);
}

static inline struct rte_mbuf *bora_buffer_mbuf(struct bora_buffer *buffer)
{
    return (struct rte_mbuf *)buffer - 1;
}
