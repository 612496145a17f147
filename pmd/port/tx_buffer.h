/* Reserved frames that wait, in order, for a queue to take them. For that queue's thread.
 *
 * A queue that takes nothing for BORA_TX_BUFFER_TIMEOUT_NS is treated as a lossy wire until it
 * takes a frame again, so that it holds up nothing else for long. */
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

/* Gives them all back unsent, and counts that among `counters`. */
static inline void bora_tx_buffer_drop(struct bora_tx_buffer *pending, struct bora_queue *queue,
                                       bora_counter *counters)
{
    for (unsigned i = 0; i < pending->count; i++)
        queue->ops->discard(queue, &pending->frames[i]);
    bora_counter_add(&counters[BORA_PORT_TX_BACKLOG_FULL], pending->count);
    pending->count = 0;
}

/* Offers the queue the first `count`, at most BORA_BURST. If patience has run out, all are dropped.
 */
static inline void bora_tx_buffer_flush(struct bora_tx_buffer *pending, unsigned count,
                                        struct bora_queue *queue, bora_counter *counters,
                                        bora_time now)
{
    unsigned sent = queue->ops->send(queue, pending->frames, count, now);
    pending->count -= sent;
    memmove(pending->frames, pending->frames + sent, pending->count * sizeof *pending->frames);
    if (sent || !bora_is_set(pending->refused_since))
        pending->refused_since = pending->count ? now : BORA_TIME_ZERO;
    else if (bora_elapsed(pending->refused_since, now) >= BORA_TX_BUFFER_TIMEOUT_NS)
        bora_tx_buffer_drop(pending, queue, counters);
}
