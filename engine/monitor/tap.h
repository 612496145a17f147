/* Copies the datagrams that pass through one worker's queue into a ring. It takes the place of the
 * queue's operations, so a queue that is not tapped pays nothing, not even a branch. A datagram
 * that does not fit in the ring goes its way all the same, and is counted. */
#pragma once

#include "engine/monitor/protocol.h"
#include "engine/runtime/worker.h"

struct bora_tap {
    /* Constant. The ring holds a bora_capture_record and its bytes for each datagram. */
    struct bora_worker *worker;
    struct bora_record_ring *ring;
    uint32_t snap_length;
    const struct bora_ip6_table *ip6;
    struct bora_task task;

    /* The worker's, until `removed`. */
    struct bora_queue_ops ops;
    const struct bora_queue_ops *port_ops; /* NULL while the tap is not in place */
    uint64_t dropped;                      /* since the last record */
    _Atomic bool removed;
};

/* The rest is for one thread that is not a worker, and never waits for one. */

/* Has the worker put a new tap in place at its next step. NULL if memory is short. */
struct bora_tap *bora_tap_start(struct bora_worker *worker, struct bora_port *port,
                                size_t ring_size, uint32_t snap_length);

/* Has the worker remove it at its next step. Once only. */
void bora_tap_stop(struct bora_tap *tap);

/* Removes it here and now, given that the worker will never run again. */
void bora_tap_remove(struct bora_tap *tap);

/* Whether the worker has let go of it, so that the ring has all that it ever will. */
static inline bool bora_tap_is_removed(const struct bora_tap *tap)
{
    /* Pairs with the release in bora_tap_remove(). */
    return atomic_load_explicit(&tap->removed, memory_order_acquire);
}

/* Once it is removed. */
void bora_tap_free(struct bora_tap *tap);
