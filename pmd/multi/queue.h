/* The data path of joined ports: one queue of each. A full member holds up none of the others: the
 * frames that it refuses wait here, and no more can be reserved for it until they have gone. */
#pragma once

#include "pmd/port/tx_buffer.h"

/* Sets of members are bits. */
struct bora_multi_queue {
    struct bora_queue base;

    /* Both are relaxed: the members' descriptors order their input. Control writes them too. */
    alignas(64) _Atomic unsigned resting; /* not polled unless also in `prompted` */
    _Atomic unsigned prompted;            /* may have input */

    unsigned count;
    unsigned all_but_first;
    unsigned turn; /* the member to be read first */
    unsigned refusing;
    bool received; /* since the last sleep */
    struct bora_queue *members[BORA_MAX_MEMBERS];
    bora_time offered_at;
    struct bora_tx_buffer refused[BORA_MAX_MEMBERS];
};

/* Sets up a zeroed queue. If that fails, errno says why, and it must still be destroyed. */
bool bora_multi_queue_init(struct bora_multi_queue *queue, const struct bora_port *port,
                           unsigned index);
void bora_multi_queue_destroy(struct bora_multi_queue *queue);

/* Any thread. Those members may have input. */
static inline void bora_multi_queue_mark_ready(struct bora_multi_queue *queue, unsigned members)
{
    atomic_fetch_or_explicit(&queue->prompted, members, memory_order_relaxed);
}
