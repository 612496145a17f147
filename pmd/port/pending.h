/* Reserved frames that wait, in order, for a queue to take them. For that queue's thread.
 *
 * A queue that takes nothing for BORA_PENDING_PATIENCE_NS is treated as a lossy wire until it takes
 * a frame again, so that it holds up nothing else for long. */
#pragma once

#include "pmd/port/port.h"

#include <string.h>

#define BORA_PENDING_MOST (2 * BORA_BURST)
#define BORA_PENDING_RETRY_NS (50 * BORA_MICROSECOND)
#define BORA_PENDING_PATIENCE_NS (100 * BORA_MILLISECOND)

/* Empty when zeroed. Its user appends to `frames`. */
struct bora_pending {
    unsigned count;
    bora_time refused_since; /* 0 if the queue took the last frame that it was offered */
    struct bora_frame frames[BORA_PENDING_MOST];
};

/* Gives them all back unsent, and counts that among `counters`. */
static inline void bora_pending_drop(struct bora_pending *pending, struct bora_queue *queue,
                                     bora_counter *counters)
{
    for (unsigned i = 0; i < pending->count; i++)
        queue->ops->discard(queue, &pending->frames[i]);
    bora_counter_add(&counters[BORA_PORT_TX_BACKLOG_FULL], pending->count);
    pending->count = 0;
}

/* Offers the queue the first `count`, at most BORA_BURST. If patience has run out, all are dropped.
 */
static inline void bora_pending_offer(struct bora_pending *pending, unsigned count,
                                      struct bora_queue *queue, bora_counter *counters,
                                      bora_time now)
{
    unsigned sent = queue->ops->send(queue, pending->frames, count, now);
    pending->count -= sent;
    memmove(pending->frames, pending->frames + sent, pending->count * sizeof *pending->frames);
    if (sent || !bora_is_set(pending->refused_since))
        pending->refused_since = pending->count ? now : BORA_TIME_ZERO;
    else if (bora_elapsed(pending->refused_since, now) >= BORA_PENDING_PATIENCE_NS)
        bora_pending_drop(pending, queue, counters);
}
