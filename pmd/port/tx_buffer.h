/* Reserved frames that a full queue has refused, kept in order to be offered again, as in DPDK's
 * rte_eth_tx_buffer. For that queue's thread.
 *
 * A queue that takes nothing for BORA_TX_BUFFER_TIMEOUT_NS is treated as a lossy wire until it
 * takes a frame again, so that senders move on and a peer that returns is not fed stale samples.
 * The engine's bora_tx_burst follows the same rule, on its own array of frames that are still being
 * filled. */
#pragma once

#include "pmd/port/port.h"

#include <string.h>

#define BORA_TX_BUFFER_SIZE (2 * BORA_BURST)
#define BORA_TX_BUFFER_RETRY_NS (50 * BORA_MICROSECOND)
#define BORA_TX_BUFFER_TIMEOUT_NS (100 * BORA_MILLISECOND)

/* Empty when zeroed. Its user appends to `frames`. */
struct bora_tx_buffer {
    unsigned count;
    bora_time refused_since; /* 0 if the queue took the last frame that it was offered */
    struct bora_frame frames[BORA_TX_BUFFER_SIZE];
};

/* Call after a send that took `sent` frames and refused `left`: moves those to the front. False if
 * the queue has taken nothing for too long, so that they must be dropped. */
static inline bool bora_tx_keep_unsent(struct bora_frame *frames, unsigned sent, unsigned left,
                                       bora_time *refused_since, bora_time now)
{
    memmove(frames, frames + sent, left * sizeof *frames);
    if (sent || !bora_is_set(*refused_since))
        *refused_since = left ? now : BORA_TIME_ZERO;
    return !left || bora_elapsed(*refused_since, now) < BORA_TX_BUFFER_TIMEOUT_NS;
}

/* Gives every frame back to the queue unsent, and counts the drops. */
static inline void bora_tx_buffer_drop(struct bora_tx_buffer *buffer, struct bora_queue *queue,
                                       bora_counter *counters)
{
    for (unsigned i = 0; i < buffer->count; i++)
        queue->ops->discard(queue, &buffer->frames[i]);
    bora_counter_add(&counters[BORA_PORT_TX_BACKLOG_FULL], buffer->count);
    buffer->count = 0;
}

/* Offers the queue the first `count` frames, at most BORA_BURST. */
static inline void bora_tx_buffer_flush(struct bora_tx_buffer *buffer, unsigned count,
                                        struct bora_queue *queue, bora_counter *counters,
                                        bora_time now)
{
    unsigned sent = queue->ops->send(queue, buffer->frames, count, now);
    buffer->count -= sent;
    if (!bora_tx_keep_unsent(buffer->frames, sent, buffer->count, &buffer->refused_since, now))
        bora_tx_buffer_drop(buffer, queue, counters);
}
