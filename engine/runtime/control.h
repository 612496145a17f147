/* Control: the agent that runs discovery, looks after the port and allocates for workers. It runs
 * no user code. Whoever holds its lock is control, so entities are created and deleted on the
 * calling thread; write() and take() never touch that lock. */
#pragma once

#include "engine/discovery/discovery.h"
#include "engine/runtime/control_queue.h"
#include "engine/runtime/port_maintenance.h"
#include "engine/runtime/trimming.h"
#include "engine/runtime/worker.h"

struct bora_control {
    struct bora_mailbox mailbox; /* any thread */
    struct bora_task supply;     /* any thread posts it */
    pthread_mutex_t lock;

    struct bora_simulation *simulation;
    struct bora_worker *const *workers;
    struct bora_context context;
    struct bora_heap heap;
    struct bora_link heaps; /* those that it supplies */
    struct bora_discovery discovery;
    struct bora_port_maintenance maintenance;
    struct bora_trimming trimming;
    struct bora_timer reclaim_timer;
    bora_time wakes_at; /* when its thread will next step unprompted */
    alignas(BORA_CACHE_LINE) struct bora_link_clock link; /* workers use it too */
    struct bora_control_queue tx_queue;

    _Atomic bool stopping; /* relaxed: joining the thread orders the rest */
    struct bora_thread thread;
};

static inline struct bora_control *bora_control_of(struct bora_context *context)
{
    return BORA_CONTAINER(context, struct bora_control, context);
}

/* Once the mailbox, `simulation`, `workers`, and discovery's port, table, log and homes are set. */
void bora_control_init(struct bora_control *control);

/* Once nothing else runs. */
void bora_control_destroy(struct bora_control *control);

/* Any thread but a worker. Unlocking sends what is waiting, and has the control thread look again.
 */
void bora_control_lock(struct bora_control *control);
void bora_control_unlock(struct bora_control *control);

/* With the lock. Has control keep a worker's heap supplied, until its `link` is unlinked. */
void bora_control_adopt_heap(struct bora_control *control, struct bora_heap *heap);

/* With the lock. Runs every task posted so far, so that what they point to can be freed. */
void bora_control_drain(struct bora_control *control);

/* Takes the lock and does a bounded amount of work. Returns how much, and sets when to call again.
 */
unsigned bora_control_step(struct bora_control *control, bora_time *deadline);

/* The body of the control thread, and its end. */
void *bora_control_main(void *argument);
void bora_control_stop(struct bora_control *control);
