/* A worker's state and its step: bounded work on one queue of the port, and on the protocol state
 * of the topics that are at home on it. It never locks, allocates, formats or waits.
 *
 * Whoever holds its gate runs it: its own thread (worker_thread.h), a thread that writes or steps
 * it (worker_claim.h), or one that waits for samples (leader.h). Unless marked, fields belong to
 * that holder. */
#pragma once

#include "engine/base/heap.h"
#include "engine/base/record_ring.h"
#include "engine/base/signal.h"
#include "engine/match/flow.h"
#include "engine/protocol/context.h"
#include "engine/runtime/prefetch.h"
#include "engine/runtime/thread.h"
#include "engine/runtime/time_source.h"
#include "engine/runtime/worker_sleep.h"

enum bora_run_mode {
    BORA_RUN_SLEEPING,
    BORA_RUN_SPINNING,
    BORA_RUN_BY_CALLER,
};

enum bora_activity {
    BORA_SPINNING,
    BORA_WORKING,
    BORA_ASLEEP,
    BORA_ACTIVITIES,
};

/* Tells control of a delay on a worker, for it to log. */
struct bora_delay_report {
    struct bora_task task;
    _Atomic bora_duration duration; /* relaxed: posting the task publishes it */
};

struct bora_worker {
    struct bora_home home; /* any thread */

    /* All that an idle step needs. The first four are constant. */
    alignas(BORA_CACHE_LINE) struct bora_queue *queue;
    struct bora_simulation *simulation;
    uint8_t mode; /* enum bora_run_mode */
    uint8_t index;
    uint8_t extra_polls;
    bool was_idle;    /* it spins, and has had no work for a while */
    bool has_backlog; /* some ring of its own may hold something */
    bool online;      /* it is inside an RCU read section */
    /* The caller's thread, as an opaque token. Relaxed: the gate orders the worker's state. */
    _Atomic(const void *) runner;
    bora_time due_at; /* until then it has no work but what is posted or received */
    bora_time polled_at;
    bora_listening_time listened;
    bora_time busy_at;

    /* Any thread reads these. Only an engine thread keeps the time, and only it writes that. */
    bora_counter polls[BORA_ASLEEP];
    bora_counter time_spent[BORA_ACTIVITIES];

    bora_time prefetch_added_at;
    bora_time control_waiting_since;   /* 0 if `to_control` has nothing unpublished */
    struct bora_match_table *table;    /* constant */
    struct bora_delay_report *calling; /* whose callbacks ran last */
    bora_time calling_since;
    uint32_t handed_to;         /* workers with unpublished hand-overs, as bits */
    struct bora_prefix renewed; /* the last lease renewed, and when */
    bora_listening_time renewed_at;
    bool renewed_with_data;
    /* For a leader that will soon be back: a step that delivers samples leaves its jobs to the next
     * step or claim. So an acknowledgement delays no sample, and shares a frame with any answer. */
    bool samples_first;
    bool jobs_put_off;
    struct bora_context context;
    struct bora_heap heap;
    struct bora_prefetch_list prefetch;
    struct bora_receive_flows flows;

    /* Constant. */
    struct bora_mailbox *control;
    struct bora_worker *const *workers;
    unsigned worker_count;
    struct bora_record_ring *from_control; /* datagrams from control; worker 0 only */
    struct bora_record_ring *to_control;
    struct bora_record_ring *parked;
    struct bora_record_ring *handed_over[BORA_MAX_QUEUES]; /* to this worker, by each other */

    struct bora_sleep sleep;

    struct bora_delay_report stall;
    struct bora_signal called; /* any thread */
    _Atomic bool stopping;     /* relaxed: joining the thread orders the rest */
    struct bora_thread thread;
};

/* The worker that this thread is running, and so whether it is inside an inline callback. */
extern _Thread_local struct bora_worker *bora_current_worker;

/* Runs tasks, receives, runs timers and jobs, and sends. Returns how much work it found. */
unsigned bora_worker_step(struct bora_worker *worker, bora_time now);

/* When the next step is due even if nothing arrives. */
bora_time bora_worker_deadline(struct bora_worker *worker);

/* A thread that has the gate for a moment brackets its work with these. No user code may run. */
void bora_worker_begin_claim(struct bora_worker *worker);
void bora_worker_end_claim(struct bora_worker *worker);

/* Puts what control has written into the transmit burst. Returns how many datagrams. */
unsigned bora_worker_send_for_control(struct bora_worker *worker, unsigned limit);

/* Begins an RCU read section, which lasts until the step's end. That takes a fence, which a step of
 * nothing but receive flows is spared. */
static inline const struct bora_match_table *bora_worker_read_table(struct bora_worker *worker)
{
    if (!worker->online)
        bora_rcu_enter(&worker->table->rcu, worker->index);
    worker->online = true;
    return worker->table;
}

static inline void bora_worker_leave_table(struct bora_worker *worker)
{
    if (worker->online)
        bora_rcu_leave(&worker->table->rcu, worker->index);
    worker->online = false;
}

void bora_worker_switch_callback(struct bora_worker *worker, struct bora_delay_report *report);

/* Before an inline callback. The clock is read only when the reader differs from the last. */
static inline void bora_worker_note_callback(struct bora_worker *worker,
                                             struct bora_delay_report *report)
{
    if (worker->calling != report)
        bora_worker_switch_callback(worker, report);
}
