#include "engine/runtime/leader.h"

#include "engine/base/eventfd.h"
#include "engine/runtime/thread_scheduling.h"

#include <poll.h>

/* A leader that has had no sample of its own in this many steps stops leading, so that it does not
 * spend its priority on traffic for other threads. */
#define MOST_STEPS 8

static uint32_t lead_of(struct bora_worker *worker)
{
    return atomic_load_explicit(&worker->sleep.lead, memory_order_relaxed);
}

static bool change_lead(struct bora_worker *worker, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong_explicit(&worker->sleep.lead, &from, to,
                                                   memory_order_acq_rel, memory_order_relaxed);
}

/* With the gate. */
static bool can_be_led(struct bora_worker *worker)
{
    return bora_is_woken_by_port(worker) &&
           !atomic_load_explicit(&worker->sleep.inline_endpoints, memory_order_relaxed);
}

/* Raises the worker's record of the highest urgency, and returns what it was. */
static int note_urgency(struct bora_worker *worker, int urgency)
{
    int highest = atomic_load_explicit(&worker->sleep.urgency, memory_order_relaxed);
    while (highest < urgency &&
           !atomic_compare_exchange_strong_explicit(&worker->sleep.urgency, &highest, urgency,
                                                    memory_order_relaxed, memory_order_relaxed)) {
    }
    return highest;
}

/* Has the worker's thread take the port back, if the lead is `from`. */
static void revoke_lead(struct bora_worker *worker, uint32_t from, uint32_t to)
{
    if (lead_of(worker) == from && change_lead(worker, from, to))
        bora_mailbox_notify(&worker->home.mailbox);
}

void bora_leader_follow(struct bora_worker *worker)
{
    revoke_lead(worker, BORA_LEAD_KEPT, BORA_LEAD_VACANT);
}

void bora_leader_begin(struct bora_leader *leader, struct bora_worker *worker, int urgency,
                       bool wants)
{
    *leader = (struct bora_leader){.urgency = urgency, .leaves_at = BORA_NEVER};
    int highest = note_urgency(worker, urgency);
    uint32_t lead = lead_of(worker);
    if (wants && urgency >= highest && (lead == BORA_LEAD_VACANT || lead == BORA_LEAD_KEPT) &&
        change_lead(worker, lead, BORA_LEAD_TAKEN)) {
        leader->worker = worker;
        return;
    }
    if (urgency > highest)
        revoke_lead(worker, BORA_LEAD_TAKEN, BORA_LEAD_REVOKED);
    bora_leader_follow(worker);
}

BORA_NOINLINE void bora_leader_note_consumer(struct bora_worker *worker, uint32_t thread)
{
    _Atomic uint32_t *consumer = &worker->sleep.consumer;
    uint32_t before = 0;
    if (!atomic_compare_exchange_strong_explicit(consumer, &before, thread, memory_order_relaxed,
                                                 memory_order_relaxed)) {
        if (before == thread || before == BORA_MANY_THREADS)
            return;
        atomic_store_explicit(consumer, BORA_MANY_THREADS, memory_order_relaxed);
    }
    revoke_lead(worker, BORA_LEAD_TAKEN, BORA_LEAD_REVOKED);
}

/* With the gate. Returns how much work it found. */
static unsigned step(struct bora_worker *worker, bora_time now)
{
    unsigned work = bora_sleep_step(worker, now);
    if (work)
        bora_count(&worker->context, BORA_COUNT_LED);
    if (work && worker->sleep.on_futexes && worker->sleep.futex_misses)
        worker->sleep.futex_misses--;
    return work;
}

bool bora_leader_expect(struct bora_worker *worker)
{
    struct bora_sleep *sleep = &worker->sleep;
    if (lead_of(worker) != BORA_LEAD_VACANT)
        return false;
    if (sleep->on_futexes)
        worker->queue->ops->cancel_futex_sleep(worker->queue);
    else if (bora_reached(bora_after(worker->context.now, BORA_LEADER_GRACE), sleep->alarm_at) &&
             change_lead(worker, BORA_LEAD_VACANT, BORA_LEAD_KEPT))
        bora_sleep_lend_port(worker, true);
    return sleep->awaits_answer = sleep->on_futexes;
}

bora_time bora_leader_receive_answer(struct bora_worker *worker)
{
    struct bora_futexes futexes;
    worker->sleep.awaits_answer = false;
    bora_time deadline = bora_sleep_prepare_leader(worker, &futexes);
    if (bora_before(worker->context.now, deadline) || !can_be_led(worker))
        return deadline;
    step(worker, bora_now());
    return bora_sleep_prepare_leader(worker, &futexes);
}

/* With the gate, which it releases. Input wakes the worker's thread from now on. Moving the alarm
 * later takes microseconds, so a leader that has spun to save time lets it fire early instead. */
static void hand_back(struct bora_leader *leader, struct bora_worker *worker)
{
    bora_time now = worker->context.now,
              deadline = bora_sleep_prepare_leader(worker, &leader->futexes);
    bool due = bora_reached(now, deadline);
    if (due)
        bora_sleep_note_miss(&worker->sleep);
    else
        bora_sleep_set_alarm(&worker->sleep,
                             leader->polled ? BORA_TIME_ZERO : bora_sleep_earliest(now, deadline),
                             deadline);
    bora_sleep_lend_port(worker, false);
    atomic_store_explicit(&worker->sleep.lead, BORA_LEAD_VACANT, memory_order_release);
    bora_sleep_release_and_wake(worker, due);
}

void bora_leader_end(struct bora_leader *leader)
{
    struct bora_worker *worker = leader->worker;
    leader->worker = NULL;
    if (!bora_gate_claim(&worker->home.mailbox.gate)) {
        atomic_store_explicit(&worker->sleep.lead, BORA_LEAD_VACANT, memory_order_release);
        bora_mailbox_notify(&worker->home.mailbox);
        return;
    }
    bora_time now = worker->context.now = bora_now();
    bora_time deadline = now;
    if (leader->keeps && worker->sleep.port_lent)
        deadline = worker->jobs_put_off ? bora_timers_deadline(&worker->context.timers)
                                        : bora_sleep_deadline(worker);
    if (bora_reached(now, deadline) || !change_lead(worker, BORA_LEAD_TAKEN, BORA_LEAD_KEPT)) {
        hand_back(leader, worker);
        return;
    }
    bora_sleep_set_alarm(&worker->sleep, BORA_TIME_ZERO,
                         bora_earlier(deadline, bora_after(now, BORA_LEADER_GRACE)));
    bora_sleep_release_and_wake(worker, false);
}

/* With the gate. False if this thread may lead no longer; it has then given up both. */
static bool still_leads(struct bora_leader *leader)
{
    struct bora_worker *worker = leader->worker;
    worker->context.now = bora_now();
    if (lead_of(worker) == BORA_LEAD_TAKEN && can_be_led(worker) &&
        (leader->has_input || leader->steps < MOST_STEPS) &&
        leader->urgency >= atomic_load_explicit(&worker->sleep.urgency, memory_order_relaxed))
        return true;
    leader->worker = NULL;
    hand_back(leader, worker);
    return false;
}

/* The alarm that keeping the port will need is set now, while no sample is waiting. */
static void set_alarm(struct bora_leader *leader, bora_time deadline)
{
    bora_time now = leader->worker->context.now, earliest = bora_sleep_earliest(now, deadline);
    if (leader->worker->sleep.port_lent && !bora_is_never(leader->leaves_at) &&
        bora_before(now, bora_after(leader->leaves_at, BORA_LEADER_GRACE / 4))) {
        earliest = bora_earlier(
            earliest, bora_after(bora_later(leader->leaves_at, now), BORA_LEADER_GRACE / 4));
        deadline = bora_earlier(
            deadline, bora_after(bora_later(leader->leaves_at, now), BORA_LEADER_GRACE * 3 / 4));
    }
    bora_sleep_set_alarm(&leader->worker->sleep, earliest, deadline);
}

/* With the gate, which it gives up. True if the port is ready to be slept on. */
static bool step_or_prepare(struct bora_leader *leader, bool polling)
{
    struct bora_worker *worker = leader->worker;
    bora_time now = worker->context.now;
    bora_time deadline =
        polling || leader->has_input ? now : bora_sleep_prepare_leader(worker, &leader->futexes);
    bora_sleep_lend_port(worker, !worker->sleep.on_futexes);
    if (polling && !leader->polled && worker->sleep.on_futexes)
        worker->queue->ops->cancel_futex_sleep(worker->queue);
    bool idle = bora_before(now, deadline);
    if (idle)
        set_alarm(leader, deadline);
    worker->samples_first = leader->keeps && worker->sleep.port_lent;
    unsigned work = idle ? 0 : step(worker, now);
    worker->samples_first = false;
    leader->steps += work || (!idle && !polling);
    leader->received |= work;
    leader->polled = polling;
    leader->has_input = false;
    bora_sleep_release_and_wake(worker, false);
    return idle;
}

void bora_leader_poll(struct bora_leader *leader)
{
    if (bora_gate_claim(&leader->worker->home.mailbox.gate) && still_leads(leader))
        step_or_prepare(leader, true);
}

/* Without the gate it leaves the port alone, and the gate's holder wakes it when it is done. */
void bora_leader_wait(struct bora_leader *leader, struct bora_signal *signal, uint32_t ticket,
                      bora_time deadline)
{
    struct bora_worker *worker = leader->worker;
    bool has_gate = bora_gate_want(&worker->home.mailbox.gate);
    if (has_gate && !(still_leads(leader) && step_or_prepare(leader, false)))
        return;

    if (has_gate && leader->futexes.count) {
        leader->has_input =
            bora_signal_sleep_on_futexes(signal, ticket, &leader->futexes, deadline);
        return;
    }

    struct pollfd sources[] = {{.fd = worker->sleep.leader_fd, .events = POLLIN},
                               {.fd = has_gate ? worker->queue->fd : -1, .events = POLLIN}};
    bora_time now = bora_is_never(deadline) ? BORA_TIME_ZERO : bora_now();
    struct timespec timeout = bora_timespec(bora_time_left(now, deadline));
    if (bora_signal_add_leader(signal, ticket, worker->sleep.leader_fd))
        ppoll(sources, BORA_LENGTH(sources), bora_is_never(deadline) ? NULL : &timeout, NULL);
    bora_signal_remove_leader(signal);
    if (sources[0].revents)
        bora_eventfd_clear(worker->sleep.leader_fd);
    leader->has_input = sources[1].revents || leader->has_input;
}

void bora_leader_review(struct bora_worker *worker)
{
    note_urgency(worker, bora_thread_urgency(worker->context.now));
    bool open = can_be_led(worker);
    uint32_t from, to;
    do {
        to = from = lead_of(worker);
        if (from == BORA_LEAD_TAKEN && !open)
            to = BORA_LEAD_REVOKED;
        else if (from != BORA_LEAD_TAKEN && from != BORA_LEAD_REVOKED)
            to = open ? BORA_LEAD_VACANT : BORA_LEAD_CLOSED;
    } while (to != from && !change_lead(worker, from, to));
    bora_sleep_lend_port(worker, to == BORA_LEAD_TAKEN && !worker->sleep.on_futexes);
    /* Preparing to sleep has turned the futexes off. Any input since has woken somebody. */
    if (to == BORA_LEAD_TAKEN && worker->sleep.on_futexes)
        worker->queue->ops->prepare_futex_sleep(worker->queue, &(struct bora_futexes){0});
}

/* The leader may only be slow to wake. Then it loses no more than the lead for the rest of its
 * wait. */
void bora_leader_check(struct bora_worker *worker)
{
    if (bora_leader_is_waiting(worker) &&
        poll(&(struct pollfd){.fd = worker->queue->fd, .events = POLLIN}, 1, 0) > 0)
        change_lead(worker, BORA_LEAD_TAKEN, BORA_LEAD_REVOKED);
}
