#include "engine/protocol/context.h"

#define TIMERS_PER_STEP 64
#define JOBS_PER_STEP 64
#define PORT_RETRY_DELAY (50 * BORA_MICROSECOND)

/* A submessage's Count only saves work, as acting on an old one is harmless. So it is soon
 * forgotten, and a peer that restarts its counters is heard again. */
#define COUNT_MEMORY (100 * BORA_MILLISECOND)

void bora_context_init(struct bora_context *context, struct bora_queue *queue,
                       uint32_t least_datagram)
{
    bora_list_init(&context->jobs);
    bora_list_init(&context->bulk_jobs);
    bora_list_init(&context->readers_with_data);
    context->tx.queue = queue;
    context->tx.counters = context->counters;
    context->tx.least_datagram = least_datagram;
}

unsigned bora_context_run_timers(struct bora_context *context)
{
    unsigned fired = 0;
    for (; fired < TIMERS_PER_STEP &&
           bora_reached(context->now, bora_timers_deadline(&context->timers));
         fired++) {
        struct bora_timer *timer = context->timers.first;
        bora_timer_cancel(&context->timers, timer);
        timer->fire(timer, context);
    }
    return fired;
}

/* How long until bulk data may be sent. */
static bora_duration bulk_delay(const struct bora_context *context)
{
    bora_duration backlog = bora_tx_burst_backlog(&context->tx, context->now);
    return backlog - bora_shorter(backlog, BORA_BULK_QUEUE_TIME / 2);
}

static void run_first(struct bora_link *jobs, struct bora_context *context)
{
    struct bora_job *job = BORA_CONTAINER(jobs->next, struct bora_job, link);
    bora_unlink(&job->link);
    job->run(job, context);
}

/* Ordinary jobs run even while the port is full, since many need no port. */
unsigned bora_context_run_jobs(struct bora_context *context)
{
    uint64_t frame_limit = context->tx.frames_opened + BORA_BURST;
    unsigned ordinary = 0, bulk = 0;
    for (;;) {
        if (!bora_list_empty(&context->jobs) && ordinary < JOBS_PER_STEP) {
            run_first(&context->jobs, context);
            ordinary++;
        } else if (!bora_list_empty(&context->bulk_jobs) && bulk < JOBS_PER_STEP &&
                   !context->tx.blocked && context->tx.frames_opened < frame_limit &&
                   !bulk_delay(context)) {
            run_first(&context->bulk_jobs, context);
            bulk++;
        } else {
            return ordinary + bulk;
        }
    }
}

bora_time bora_context_deadline(const struct bora_context *context)
{
    bora_time deadline = bora_timers_deadline(&context->timers);
    if (!bora_list_empty(&context->jobs))
        return context->now;
    if (context->tx.blocked)
        return bora_earlier(deadline, bora_after(context->now, PORT_RETRY_DELAY));
    if (!bora_list_empty(&context->bulk_jobs))
        return bora_earlier(deadline, bora_after(context->now, bulk_delay(context)));
    return deadline;
}

bool bora_send(struct bora_context *context, const struct bora_target *target,
               bora_wall_time timestamp, const struct bora_submessage *submessage)
{
    size_t size = bora_submessage_size(submessage);
    if (!bora_target_admits(context, target, size))
        return true;
    uint8_t *at = bora_tx_burst_append(&context->tx, target, timestamp, size, context->now);
    if (at)
        bora_emit(at, submessage);
    return at != NULL;
}

bool bora_count_is_fresh(struct bora_context *context, struct bora_last_count *last, uint32_t count)
{
    if (bora_before(context->now, last->trusted_until) && (int32_t)(count - last->count) <= 0) {
        bora_count(context, BORA_COUNT_STALE);
        return false;
    }
    *last = (struct bora_last_count){count, bora_after(context->now, COUNT_MEMORY)};
    return true;
}
