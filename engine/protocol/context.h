/* All that a protocol state machine knows of its agent: the worker or control that runs it. The
 * machines read no clock and touch no device, so the simulator drives the very same code. */
#pragma once

#include "engine/base/counters.h"
#include "engine/base/list.h"
#include "engine/base/status.h"
#include "engine/base/timer.h"
#include "engine/protocol/tx_burst.h"

/* The most bulk data that is ever queued in the NIC. It is topped up when half has gone. */
#define BORA_BULK_QUEUE_TIME (250 * BORA_MICROSECOND)

/* Sending that is put off until the agent has read its input, so that replies merge. */
struct bora_job {
    struct bora_link link;
    void (*run)(struct bora_job *job, struct bora_context *context);
    int32_t priority; /* higher runs first */
};

struct bora_context {
    bora_time now;        /* as the step began, and so perhaps before what it receives was sent */
    bora_time resumed_at; /* when the agent last ran again after it had been held up */
    /* The time itself, for measuring a peer's clock. */
    bora_time (*read_clock)(const struct bora_context *context);
    bool may_call; /* false while another thread has claimed the agent: no user code may run */
    struct bora_link jobs;
    struct bora_link bulk_jobs;         /* run after the others, and only while the link has room */
    struct bora_link readers_with_data; /* readers that have had data in this step */
    const struct bora_mailbox *mailbox; /* a worker's; NULL for control, which always packs */
    struct bora_timers timers;
    struct bora_tx_burst tx;
    bora_counter counters[BORA_COUNTER_COUNT];
};

void bora_context_init(struct bora_context *context, struct bora_queue *queue,
                       uint32_t least_datagram);

static inline void bora_count(struct bora_context *context, enum bora_counter_id id)
{
    bora_counter_add(&context->counters[id], 1);
}

/* A reader's waiters are woken once per step, however many samples came. */
static inline void bora_note_data_available(struct bora_context *context,
                                            struct bora_statuses *statuses)
{
    if (!bora_linked(&statuses->data_link))
        bora_list_append(&context->readers_with_data, &statuses->data_link);
}

/* Puts a job behind all of its priority or higher, unless it is waiting already. */
static inline void bora_enqueue_job(struct bora_link *jobs, struct bora_job *job)
{
    if (bora_linked(&job->link))
        return;
    struct bora_link *position = jobs;
    while (position->previous != jobs &&
           BORA_CONTAINER(position->previous, struct bora_job, link)->priority < job->priority)
        position = position->previous;
    bora_list_append(position, &job->link);
}

static inline void bora_schedule(struct bora_context *context, struct bora_job *job)
{
    bora_enqueue_job(&context->jobs, job);
}

/* For a job that has had a turn and has more to send. */
static inline void bora_schedule_bulk(struct bora_context *context, struct bora_job *job)
{
    bora_enqueue_job(&context->bulk_jobs, job);
}

static inline bool bora_context_has_jobs(const struct bora_context *context)
{
    return !bora_list_empty(&context->jobs) || !bora_list_empty(&context->bulk_jobs);
}

/* Whether nothing more is known to be waiting to send in this step. */
static inline bool bora_context_is_idle(const struct bora_context *context)
{
    return context->mailbox && !context->mailbox->taken && !bora_context_has_jobs(context) &&
           !context->tx.blocked;
}

/* Each does a bounded amount of work, and returns how much. */
unsigned bora_context_run_timers(struct bora_context *context);
unsigned bora_context_run_jobs(struct bora_context *context);

/* When the agent next has something to do; `now` if it has already. */
bora_time bora_context_deadline(const struct bora_context *context);

static inline bool bora_target_admits_all(const struct bora_target *target)
{
    return target->address.ip && (bora_likely(!target->credit) || *target->credit == INT64_MAX);
}

/* False if what is meant for the target must be dropped: it has no usable address, which discovery
 * reports, or no credit. */
static inline bool bora_target_admits(struct bora_context *context,
                                      const struct bora_target *target, size_t size)
{
    if (bora_likely(!target->credit) || *target->credit == INT64_MAX)
        return target->address.ip != 0;
    if (*target->credit <= 0) {
        bora_count(context, BORA_COUNT_UNVERIFIED_REPLY);
        return false;
    }
    *target->credit -= (int64_t)(size + BORA_MESSAGE_OVERHEAD);
    return target->address.ip != 0;
}

/* Adds a submessage to the burst. False if the port is full. */
bool bora_send(struct bora_context *context, const struct bora_target *target,
               bora_wall_time timestamp, const struct bora_submessage *submessage);

/* The Count of a peer's last HEARTBEAT, ACKNACK or NACK_FRAG. */
struct bora_last_count {
    uint32_t count;
    bora_time trusted_until;
};

/* False, and counted, for a submessage that is repeated or has been overtaken. */
bool bora_count_is_fresh(struct bora_context *context, struct bora_last_count *last,
                         uint32_t count);
