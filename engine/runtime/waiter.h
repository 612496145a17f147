/* How an application thread waits for a condition that a worker or control will bring about:
 *
 *     struct bora_wait wait = {.runtime = runtime, .signal = &signal, .timeout = timeout};
 *     while (!condition() && (result = bora_wait_more(&wait)) == 0) {}
 *
 * A thread that runs a worker steps it meanwhile. Any other sleeps until the signal is raised. If
 * it waits for samples it may lead their worker, or wake ahead of them, and so must then call
 * bora_wait_end(). */
#pragma once

#include "engine/runtime/leader.h"
#include "engine/runtime/lock.h"
#include "engine/runtime/runtime.h"

#include <errno.h>

struct bora_wait {
    struct bora_runtime *runtime;
    struct bora_signal *signal;
    bora_duration timeout;         /* none at all if not positive */
    const _Atomic bool *cancelled; /* or NULL; set before a raise of the signal */
    bool spin;
    bool engine_thread; /* which never becomes a caller-run worker's thread */
    /* The worker that delivers the samples waited for, or NULL. Threads that wait on one signal
     * must not name different workers. */
    struct bora_worker *source;

    bora_time deadline;
    uint32_t ticket;
    bool has_ticket;
    bool has_slept;
    bool spinning;
    int cancel_state;     /* the thread's own, which bora_wait_end() restores */
    uint64_t sent_before; /* the source's count of samples sent, if waking ahead */
    struct bora_spin_plan plan;
    struct bora_leader leader;
};

/* 0 when the condition should be tested again. -ETIMEDOUT, -EIDRM if cancelled, or -EAGAIN in an
 * inline callback. */
int bora_wait_more(struct bora_wait *wait);

/* Ends a wait that has a `source`, saying whether its condition came to hold. */
void bora_wait_end(struct bora_wait *wait, bool holds);

/* For a thread that has claimed a sleeping worker, before it transmits. */
void bora_wait_note_write(struct bora_worker *worker);

/* Takes an endpoint's lock. An inline callback may not wait for it, and gets -EAGAIN instead. */
static inline int bora_lock_endpoint(struct bora_lock *lock)
{
    if (bora_likely(bora_try_lock(lock)))
        return 0;
    if (bora_current_worker)
        return -EAGAIN;
    bora_lock_wait(lock);
    return 0;
}
