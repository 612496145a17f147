#include "engine/runtime/worker.h"

#include "engine/runtime/dispatch.h"

#define TASKS_PER_STEP 64
#define STALL (500 * BORA_MILLISECOND)
#define CALLBACK_BUDGET BORA_MILLISECOND
#define LONGEST_SLEEP (200 * BORA_MILLISECOND)
#define PARKED_RETRY_DELAY (100 * BORA_MICROSECOND)

/* After this long with no work, caches begin to go cold. */
#define REST (20 * BORA_MICROSECOND)
#define WARM_STACK 3840

/* Reading the clock and looking for other work take longer than polling a ring. So while idle steps
 * are this quick, each polls the port more often, and a datagram is seen sooner. */
#define QUICK_STEP 400
#define MOST_POLLS 8

/* Discovery traffic waits this long at most for the port to be drained, so that a goodbye does not
 * overtake the data that was sent before it. */
#define CONTROL_DELAY (500 * BORA_MICROSECOND)

_Static_assert(LONGEST_SLEEP < BORA_LISTENING_CREDIT, "sleeping must count as listening");

_Thread_local struct bora_worker *bora_current_worker;

static void report_delay(struct bora_worker *worker, struct bora_delay_report *report,
                         enum bora_counter_id counter, uint64_t duration)
{
    bora_count(&worker->context, counter);
    atomic_store_explicit(&report->duration, duration, memory_order_relaxed);
    bora_mailbox_post(worker->control, &report->task, 1);
}

void bora_worker_switch_callback(struct bora_worker *worker, struct bora_delay_report *report)
{
    uint64_t now = worker->calling ? bora_monotonic_time(worker->simulation) : worker->context.now;
    if (worker->calling && now - worker->calling_since > CALLBACK_BUDGET)
        report_delay(worker, worker->calling, BORA_COUNT_CALLBACK_OVERRUNS,
                     now - worker->calling_since);
    worker->calling = report;
    worker->calling_since = now;
}

static void note_step(struct bora_worker *worker, uint64_t now)
{
    uint64_t gap = worker->polled_at ? now - worker->polled_at : 0;
    worker->polled_at = now;
    worker->listened += bora_min(gap, BORA_LISTENING_CREDIT);
    if (bora_unlikely(gap > BORA_LISTENING_CREDIT)) {
        worker->context.resumed_at = now;
        if (gap > STALL)
            report_delay(worker, &worker->stall, BORA_COUNT_STALLS, gap);
    }
    if (worker->mode == BORA_RUN_SLEEPING || worker->simulation)
        return;
    worker->rested = now - worker->busy_at >= REST;
    if (now - gap != worker->busy_at)
        worker->extra_polls = gap < QUICK_STEP
                                  ? (unsigned)bora_min(worker->extra_polls + 1, MOST_POLLS - 1)
                                  : worker->extra_polls / 2;
}

static unsigned poll_port(struct bora_worker *worker, struct bora_datagram *datagrams,
                          unsigned extra_polls)
{
    unsigned received;
    do
        received = worker->queue->ops->receive(worker->queue, datagrams, worker->context.now);
    while (!received && extra_polls-- && !bora_mailbox_has_tasks(&worker->home.mailbox));
    return received;
}

unsigned bora_worker_relay(struct bora_worker *worker, unsigned limit)
{
    unsigned count = 0;
    for (const struct bora_frame *frame;
         count < limit && (frame = bora_record_ring_peek(worker->relayed)); count++) {
        if (!bora_outbox_forward(&worker->context.outbox, frame, worker->context.now))
            break;
        bora_record_ring_drop(worker->relayed, frame);
    }
    return count;
}

static bool has_relayed(struct bora_worker *worker)
{
    return worker->relayed && !bora_record_ring_empty(worker->relayed);
}

static void wake_readers(struct bora_worker *worker)
{
    BORA_LIST_EACH(struct bora_statuses, statuses, &worker->context.news, news) {
        bora_unlink(&statuses->news);
        bora_status_notify(statuses, BORA_EVENT_DATA);
    }
}

static unsigned publish_to_control(struct bora_worker *worker, bool drained)
{
    if (!drained && worker->context.now - worker->control_waiting_since < CONTROL_DELAY)
        return 0;
    worker->control_waiting_since = 0;
    bora_record_ring_publish(worker->to_control);
    bora_mailbox_notify(worker->control);
    return 1;
}

/* Buffers are reused newest first, so the next sample will most likely have the same ones. */
BORA_ASIDE static void keep_warm(struct bora_worker *worker, const struct bora_datagram *received)
{
    struct bora_warmth *warmth = &worker->warmth;
    const struct bora_outbox *outbox = &worker->context.outbox;
    bora_keep_warm(warmth, (char *)__builtin_frame_address(0) - WARM_STACK / 2, WARM_STACK);
    bora_keep_warm(warmth, worker->context.counters, sizeof worker->context.counters);
    bora_keep_warm(warmth, outbox->states, sizeof *outbox->states);
    bora_keep_warm(warmth, outbox->frames, sizeof *outbox->frames);
    if (outbox->frames_opened) {
        bora_keep_warm(warmth, outbox->frames->handle, BORA_WARM_SAMPLE);
        bora_keep_warm(warmth, outbox->frames->data, BORA_WARM_SAMPLE);
    }
    if (received) {
        bora_keep_warm(warmth, received->buffer, sizeof *received->buffer);
        bora_keep_warm(warmth, received->data, BORA_WARM_SAMPLE);
    }
}

unsigned bora_worker_step(struct bora_worker *worker, uint64_t now)
{
    struct bora_context *context = &worker->context;
    context->now = now;
    context->may_call = true;
    bora_current_worker = worker;
    note_step(worker, now);
    bora_outbox_retry(&context->outbox, now);

    /* What has been written does not wait for the port to be polled. */
    unsigned work = 0;
    if (bora_mailbox_has_tasks(&worker->home.mailbox))
        work += bora_mailbox_run(&worker->home.mailbox, context, TASKS_PER_STEP);

    /* Going online takes a fence. After receiving, that would wait for the driver's stores to lines
     * which another core holds. */
    bora_rcu_enter(&worker->table->rcu, worker->index);
    struct bora_datagram datagrams[BORA_BURST];
    bool idle = !work && !bora_context_has_jobs(context);
    unsigned received = poll_port(worker, datagrams, idle ? worker->extra_polls : 0);
    if (received || bora_dispatch_has_backlog(worker))
        work += received + bora_dispatch(worker, datagrams, received);
    if (bora_unlikely(bora_timers_deadline(&context->timers) <= now))
        work += bora_context_run_timers(context);
    if (bora_unlikely(has_relayed(worker)))
        work += bora_worker_relay(worker, BORA_BURST);
    if (bora_context_has_jobs(context))
        work += bora_context_run_jobs(context);
    wake_readers(worker);
    bora_outbox_flush(&context->outbox, now);

    /* Nobody is waiting for the rest, so it comes after sending. */
    bora_dispatch_finish(worker, datagrams, received);
    bora_rcu_leave(&worker->table->rcu, worker->index);
    /* Pairs with the acquire by which control judges leases. */
    atomic_store_explicit(&worker->home.listened, worker->listened, memory_order_release);
    if (bora_unlikely(worker->control_waiting_since))
        work += publish_to_control(worker, received == 0);
    if (worker->calling)
        bora_worker_switch_callback(worker, NULL);
    bora_current_worker = NULL;
    if (work)
        worker->busy_at = now;
    bora_counter_add(&worker->polls[work ? BORA_WORKING : BORA_SPINNING], 1);
    if (worker->rested && work)
        keep_warm(worker, received ? datagrams : NULL);
    else if (worker->rested)
        bora_warmth_renew(&worker->warmth, 1 + worker->extra_polls);
    return work;
}

uint64_t bora_worker_deadline(struct bora_worker *worker)
{
    uint64_t deadline = bora_min(bora_context_deadline(&worker->context),
                                 worker->queue->ops->deadline(worker->queue));
    if (!bora_record_ring_empty(worker->parked))
        deadline = bora_min(deadline, worker->context.now + PARKED_RETRY_DELAY);
    return bora_min(deadline, worker->polled_at + LONGEST_SLEEP);
}

void bora_worker_begin_visit(struct bora_worker *worker)
{
    worker->context.now = worker->busy_at = bora_monotonic_time(worker->simulation);
    worker->context.may_call = false;
    bora_outbox_retry(&worker->context.outbox, worker->context.now);
}

void bora_worker_end_visit(struct bora_worker *worker)
{
    wake_readers(worker);
    bora_outbox_flush(&worker->context.outbox, worker->context.now);
}
