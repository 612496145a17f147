/* All that a protocol state machine knows of the agent that runs it. The machines read no clock and
 * touch no device, so a worker, control and the simulator drive the very same code. */
#pragma once

#include "engine/base/counters.h"
#include "engine/base/list.h"
#include "engine/base/timer.h"
#include "engine/protocol/outbox.h"

/* Sending that is put off until the agent has read its input, so that replies merge. */
struct bora_job {
    struct bora_link link;
    void (*run)(struct bora_job *job, struct bora_context *context);
};

struct bora_context {
    uint64_t now;
    bool may_call; /* false while another thread has borrowed the agent: no user code may run */
    struct bora_link jobs;
    struct bora_timers timers;
    struct bora_outbox outbox;
    bora_counter counters[BORA_COUNTER_COUNT];
};

void bora_context_init(struct bora_context *context, struct bora_queue *queue,
                       uint32_t max_datagram);

static inline void bora_count(struct bora_context *context, enum bora_counter_id id)
{
    bora_counter_add(&context->counters[id], 1);
}

/* Jobs take turns: one with more to do schedules itself again. */
static inline void bora_schedule(struct bora_context *context, struct bora_job *job)
{
    if (!bora_linked(&job->link))
        bora_list_append(&context->jobs, &job->link);
}

/* Each does a bounded amount of work, and returns how much. */
unsigned bora_context_run_timers(struct bora_context *context);
unsigned bora_context_run_jobs(struct bora_context *context);

/* When the agent next has something to do; `now` if it has already. */
uint64_t bora_context_deadline(const struct bora_context *context);

/* Adds a submessage to the outbox. False if the port is full. */
bool bora_send(struct bora_context *context, const struct bora_target *target, int64_t timestamp,
               const struct bora_submessage *submessage);

/* The count in a peer's last HEARTBEAT, ACKNACK or NACK_FRAG. */
struct bora_last_count {
    uint32_t count;
    uint64_t trusted_until;
};

/* False, and counted, for a repeat or a straggler. */
bool bora_count_is_fresh(struct bora_context *context, struct bora_last_count *last,
                         uint32_t count);
