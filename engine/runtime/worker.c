#include "engine/runtime/worker.h"

#include "engine/runtime/receive.h"
#include "engine/runtime/routing.h"

#define TASKS_PER_STEP 64
#define STALL (500 * BORA_MILLISECOND)
#define CALLBACK_BUDGET BORA_MILLISECOND
#define LONGEST_SLEEP (200 * BORA_MILLISECOND)
#define PARKED_RETRY_DELAY (100 * BORA_MICROSECOND)

/* After this long with no work, caches begin to go cold. */
#define CACHE_LIFETIME (20 * BORA_MICROSECOND)
#define PREFETCHED_STACK 3840

/* Reading the clock and looking for other work take longer than polling a ring. So while idle steps
 * are this quick, each polls the port more often, and a datagram is seen sooner. */
#define QUICK_STEP 400
#define MOST_POLLS 8

/* Discovery traffic waits this long at most for the port to be drained, so that a goodbye does not
 * overtake the data that was sent before it. */
#define CONTROL_DELAY (500 * BORA_MICROSECOND)
#define CONTROL_DELAY_WHILE_PARKED (100 * BORA_MILLISECOND)

_Static_assert(LONGEST_SLEEP < BORA_LISTENING_CREDIT, "sleeping must count as listening");

_Thread_local struct bora_worker *bora_current_worker;

BORA_NOINLINE static void report_delay(struct bora_worker *worker, struct bora_delay_report *report,
                                       enum bora_counter_id counter, bora_duration duration)
{
    bora_count(&worker->context, counter);
    atomic_store_explicit(&report->duration, duration, memory_order_relaxed);
    bora_mailbox_post(worker->control, &report->task, 1);
}

void bora_worker_switch_callback(struct bora_worker *worker, struct bora_delay_report *report)
{
    bora_time now = worker->calling ? bora_monotonic_time(worker->simulation) : worker->context.now;
    if (worker->calling && bora_elapsed(worker->calling_since, now) > CALLBACK_BUDGET)
        report_delay(worker, worker->calling, BORA_COUNT_CALLBACK_OVERRUNS,
                     bora_elapsed(worker->calling_since, now));
    worker->calling = report;
    worker->calling_since = now;
}

BORA_NOINLINE static void note_pause(struct bora_worker *worker, bora_time now)
{
    if (!bora_is_set(worker->polled_at))
        return;
    worker->listened = bora_after(worker->listened, BORA_LISTENING_CREDIT);
    worker->context.resumed_at = now;
    if (bora_elapsed(worker->polled_at, now) > STALL)
        report_delay(worker, &worker->stall, BORA_COUNT_STALLS,
                     bora_elapsed(worker->polled_at, now));
}

/* Returns how long ago the last step began. */
static bora_duration note_step(struct bora_worker *worker, bora_time now)
{
    bora_duration gap = bora_elapsed(worker->polled_at, now);
    if (bora_likely(gap <= BORA_LISTENING_CREDIT && bora_is_set(worker->polled_at)))
        worker->listened = bora_after(worker->listened, gap);
    else
        note_pause(worker, now);
    worker->polled_at = now;
    return gap;
}

static bool spins(const struct bora_worker *worker)
{
    return worker->mode != BORA_RUN_SLEEPING && !worker->simulation;
}

static unsigned poll_port(struct bora_worker *worker, struct bora_datagram *datagrams,
                          bora_time now)
{
    return worker->queue->ops->receive(worker->queue, datagrams, now);
}

unsigned bora_worker_send_for_control(struct bora_worker *worker, unsigned limit)
{
    unsigned count = 0;
    for (const struct bora_frame *frame;
         count < limit && (frame = bora_record_ring_peek(worker->from_control)); count++) {
        if (!bora_tx_burst_forward(&worker->context.tx, frame, worker->context.now))
            break;
        bora_record_ring_drop(worker->from_control, frame);
    }
    return count;
}

BORA_NOINLINE static unsigned work_off_backlog(struct bora_worker *worker)
{
    unsigned work = bora_route_backlog(worker);
    if (worker->from_control)
        work += bora_worker_send_for_control(worker, BORA_BURST);
    worker->has_backlog = bora_has_backlog(worker) ||
                          (worker->from_control && !bora_record_ring_empty(worker->from_control));
    return work;
}

static void wake_readers(struct bora_worker *worker)
{
    BORA_LIST_EACH(struct bora_statuses, statuses, &worker->context.readers_with_data, data_link) {
        bora_unlink(&statuses->data_link);
        bora_status_notify(statuses, BORA_EVENT_DATA);
    }
}

static bool anything_is_parked(const struct bora_worker *worker)
{
    for (unsigned i = 0; i < worker->worker_count; i++)
        if (bora_record_ring_used(worker->workers[i]->parked))
            return true;
    return false;
}

BORA_NOINLINE static unsigned publish_to_control(struct bora_worker *worker, bool drained)
{
    bora_duration waited = bora_elapsed(worker->control_waiting_since, worker->context.now);
    if ((!drained && waited < CONTROL_DELAY) ||
        (waited < CONTROL_DELAY_WHILE_PARKED && anything_is_parked(worker)))
        return 0;
    worker->control_waiting_since = BORA_TIME_ZERO;
    bora_record_ring_publish(worker->to_control);
    bora_mailbox_notify(worker->control);
    return 1;
}

/* Buffers are reused newest first, so the next sample will most likely have the same ones. */
BORA_NOINLINE static void add_prefetches(struct bora_worker *worker,
                                         const struct bora_datagram *received)
{
    struct bora_prefetch_list *prefetch = &worker->prefetch;
    const struct bora_tx_burst *tx = &worker->context.tx;
    bora_prefetch_add(prefetch, (char *)__builtin_frame_address(0) - PREFETCHED_STACK / 2,
                      PREFETCHED_STACK);
    bora_prefetch_add_range(prefetch, &worker->prefetch_added_at, tx->states);
    bora_prefetch_add(prefetch, worker->context.counters, sizeof worker->context.counters);
    bora_prefetch_add(prefetch, tx->states, sizeof *tx->states);
    bora_prefetch_add(prefetch, tx->frames, sizeof *tx->frames);
    if (tx->frames_opened) {
        bora_prefetch_add(prefetch, tx->frames->handle, BORA_PREFETCH_SAMPLE);
        bora_prefetch_add(prefetch, tx->frames->data, BORA_PREFETCH_SAMPLE);
    }
    if (received) {
        bora_prefetch_add(prefetch, received->buffer, sizeof *received->buffer);
        bora_prefetch_add(prefetch, received->data, BORA_PREFETCH_SAMPLE);
    }
}

static void note_next_work(struct bora_worker *worker)
{
    const struct bora_context *context = &worker->context;
    bool busy = worker->has_backlog || bora_is_set(worker->control_waiting_since) ||
                context->tx.blocked || bora_context_has_jobs(context) || worker->home.mailbox.taken;
    worker->due_at = busy ? BORA_TIME_ZERO : bora_timers_deadline(&context->timers);
}

/* Jobs are never put off twice running, so that a stream of samples cannot starve them. */
static bool puts_jobs_off(struct bora_worker *worker)
{
    return worker->jobs_put_off = worker->samples_first && !worker->jobs_put_off &&
                                  !bora_list_empty(&worker->context.readers_with_data);
}

/* Polls the port, unless the burst holds something already. */
BORA_NOINLINE BORA_HOT_PATH static unsigned work(struct bora_worker *worker,
                                                 struct bora_burst *burst, bora_time now)
{
    struct bora_context *context = &worker->context;
    context->may_call = true;
    bora_current_worker = worker;
    worker->was_idle = spins(worker) && bora_elapsed(worker->busy_at, now) >= CACHE_LIFETIME;

    /* What has been written does not wait for the port to be polled. */
    unsigned found = 0;
    if (!burst->count) {
        bora_tx_burst_retry(&context->tx, now);
        if (bora_mailbox_has_tasks(&worker->home.mailbox))
            found += bora_mailbox_run(&worker->home.mailbox, context, TASKS_PER_STEP);
        if (bora_unlikely(bora_mailbox_take_rings_flag(&worker->home.mailbox) ||
                          worker->has_backlog))
            found += work_off_backlog(worker);
        burst->count = poll_port(worker, burst->datagrams, now);
    }
    if (burst->count)
        bora_receive_burst(worker, burst);
    found += burst->count;
    if (bora_unlikely(bora_reached(now, bora_timers_deadline(&context->timers))))
        found += bora_context_run_timers(context);
    if (bora_context_has_jobs(context) && !puts_jobs_off(worker))
        found += bora_context_run_jobs(context);
    wake_readers(worker);
    bora_tx_burst_flush(&context->tx, now);

    /* Nobody is waiting for the rest, so it comes after sending. */
    bora_finish_burst(worker, burst);
    if (bora_unlikely(bora_is_set(worker->control_waiting_since)))
        found += publish_to_control(worker, burst->count == 0);
    if (worker->calling)
        bora_worker_switch_callback(worker, NULL);
    bora_current_worker = NULL;
    note_next_work(worker);
    if (found)
        worker->busy_at = now;
    if (found && worker->was_idle && bora_prefetch_renewal_is_due(&worker->prefetch_added_at, now))
        add_prefetches(worker, burst->count ? burst->datagrams : NULL);
    return found;
}

/* After a step that found nothing, which began `gap` after the one before. */
static void idle(struct bora_worker *worker, bora_time now, bora_duration gap)
{
    if (!bora_same(bora_after(now, -gap), worker->busy_at))
        worker->extra_polls = gap < QUICK_STEP
                                  ? (uint8_t)bora_min(worker->extra_polls + 1, MOST_POLLS - 1)
                                  : worker->extra_polls / 2;
    if (bora_elapsed(worker->busy_at, now) >= CACHE_LIFETIME)
        bora_prefetch_lines(&worker->prefetch, 1 + worker->extra_polls);
}

unsigned bora_worker_step(struct bora_worker *worker, bora_time now)
{
    struct bora_burst burst;
    burst.count = 0;
    bora_duration gap = note_step(worker, now);
    worker->context.now = now;
    bool due;
    for (unsigned polls = 1 + worker->extra_polls;
         !(due = bora_reached(now, worker->due_at) ||
                 bora_mailbox_has_work(&worker->home.mailbox)) &&
         !(burst.count = poll_port(worker, burst.datagrams, now)) && --polls;) {
    }
    unsigned found = due || burst.count ? work(worker, &burst, now) : 0;
    /* Pairs with the acquire by which control judges leases. */
    atomic_store_explicit(&worker->home.listened, worker->listened, memory_order_release);
    bora_counter_add(&worker->polls[found ? BORA_WORKING : BORA_SPINNING], 1);
    if (!found && spins(worker))
        idle(worker, now, gap);
    return found;
}

bora_time bora_worker_deadline(struct bora_worker *worker)
{
    bora_time deadline = bora_earlier(bora_context_deadline(&worker->context),
                                      worker->queue->ops->deadline(worker->queue));
    if (!bora_record_ring_empty(worker->parked) || bora_is_set(worker->control_waiting_since))
        deadline = bora_earlier(deadline, bora_after(worker->context.now, PARKED_RETRY_DELAY));
    return bora_earlier(deadline, bora_after(worker->polled_at, LONGEST_SLEEP));
}

void bora_worker_begin_claim(struct bora_worker *worker)
{
    worker->context.now = worker->busy_at = bora_monotonic_time(worker->simulation);
    worker->context.may_call = false;
    bora_tx_burst_retry(&worker->context.tx, worker->context.now);
}

void bora_worker_end_claim(struct bora_worker *worker)
{
    if (worker->jobs_put_off)
        bora_context_run_jobs(&worker->context);
    worker->jobs_put_off = false;
    wake_readers(worker);
    bora_tx_burst_flush(&worker->context.tx, worker->context.now);
    note_next_work(worker);
}
