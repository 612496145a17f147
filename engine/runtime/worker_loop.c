#include "engine/runtime/worker_loop.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>

/* Long enough to catch the next datagram of a stream, which is this many busy steps with no lull.
 * After less, as in a control loop's cycle, spinning would only keep the thread that was just woken
 * off this CPU. So would it if the stream's source shares the CPU: a spin that catches nothing is
 * therefore not tried again for some more steps. */
#define SPIN_TIME (10 * BORA_MICROSECOND)
#define STREAM_STEPS 8
#define LULL (200 * BORA_MICROSECOND)

/* A port that cannot wake a sleeper is polled, less often the longer it has been idle. */
#define SHORTEST_NAP (20 * BORA_MICROSECOND)
#define LONGEST_NAP (2 * BORA_MILLISECOND)

#define TASKS_PER_VISIT 64

static bool is_woken_by_port(const struct bora_worker *worker)
{
    return worker->queue->fd >= 0 && !worker->queue->partly_polled;
}

static uint64_t wake_time(struct bora_worker *worker)
{
    uint64_t deadline = bora_worker_deadline(worker);
    if (is_woken_by_port(worker))
        return deadline;
    uint64_t now = worker->context.now;
    uint64_t nap = bora_max((now - worker->busy_at) / 4, SHORTEST_NAP);
    return bora_min(deadline, now + bora_min(nap, LONGEST_NAP));
}

/* 0 cancels the alarm, and forgets that it rang. */
static void set_alarm(struct bora_worker *worker, uint64_t at)
{
    struct itimerspec setting = {.it_value = bora_timespec(at)};
    timerfd_settime(worker->alarm_fd, TFD_TIMER_ABSTIME, &setting, NULL);
    worker->alarm_set = at != 0;
}

/* A claim that is under way wakes this thread when it ends. */
static void enter(struct bora_worker *worker)
{
    struct bora_mailbox *mailbox = &worker->home.mailbox;
    while (!bora_gate_enter(&mailbox->gate)) {
        poll(&(struct pollfd){.fd = mailbox->wake_fd, .events = POLLIN}, 1, -1);
        bora_mailbox_woken(mailbox);
    }
}

/* Returns whether it slept. */
static bool sleep_until_needed(struct bora_worker *worker)
{
    struct bora_mailbox *mailbox = &worker->home.mailbox;
    worker->wakes_at = wake_time(worker);
    if (worker->wakes_at <= worker->context.now ||
        (worker->queue->ops->doze && !worker->queue->ops->doze(worker->queue)))
        return false;
    struct timespec timeout = bora_timespec(worker->wakes_at - worker->context.now);
    if (!bora_gate_sleep(&mailbox->gate))
        return false;
    struct pollfd sources[] = {{.fd = mailbox->wake_fd, .events = POLLIN},
                               {.fd = worker->alarm_fd, .events = POLLIN},
                               {.fd = worker->queue->fd, .events = POLLIN}};
    ppoll(sources, BORA_LENGTH(sources), &timeout, NULL);
    if (sources[0].revents)
        bora_mailbox_woken(mailbox);
    enter(worker);
    return true;
}

void *bora_worker_main(void *argument)
{
    struct bora_worker *worker = argument;
    bora_touch_stack();
    prctl(PR_SET_TIMERSLACK, BORA_MICROSECOND); /* the default 50 us would upset pacing */
    enter(worker);
    uint64_t busy_steps = 0, since = bora_clock_read(CLOCK_MONOTONIC);
    enum bora_activity activity = BORA_SPINNING;
    while (!atomic_load_explicit(&worker->stopping, memory_order_relaxed)) {
        uint64_t now = bora_clock_read(CLOCK_MONOTONIC), busy_at = worker->busy_at;
        unsigned work = bora_worker_step(worker, now);
        /* For the round before: it ended when this one began, so no clock is read for it. */
        bora_counter_add(&worker->time_spent[activity], now - since);
        since = now;
        activity = work ? BORA_WORKING : BORA_SPINNING;
        if (work)
            busy_steps = now > busy_at + LULL ? 1 : busy_steps + 1;
        if (work || worker->mode == BORA_RUN_SPINNING)
            continue;
        if (worker->alarm_set)
            set_alarm(worker, 0);
        bool spins = busy_steps >= STREAM_STEPS || !is_woken_by_port(worker);
        if (spins && now - worker->busy_at < SPIN_TIME)
            continue;
        busy_steps = spins ? 0 : busy_steps;
        if (sleep_until_needed(worker))
            activity = BORA_ASLEEP;
    }
    return NULL;
}

void bora_worker_stop(struct bora_worker *worker)
{
    atomic_store_explicit(&worker->stopping, true, memory_order_relaxed);
    bora_mailbox_notify(&worker->home.mailbox);
    bora_thread_join(&worker->thread);
}

/* A thread-local variable's address names its thread. */
static const void *this_thread(void)
{
    return &bora_current_worker;
}

void bora_worker_adopt(struct bora_worker *worker)
{
    if (!bora_worker_is_mine(worker))
        atomic_store_explicit(&worker->runner, this_thread(), memory_order_relaxed);
}

bool bora_worker_is_mine(struct bora_worker *worker)
{
    return atomic_load_explicit(&worker->runner, memory_order_relaxed) == this_thread();
}

unsigned bora_worker_poll(struct bora_worker *worker)
{
    if (!bora_gate_enter(&worker->home.mailbox.gate))
        return 0;
    unsigned work = bora_worker_step(worker, bora_monotonic_time(worker->simulation));
    bora_gate_leave(&worker->home.mailbox.gate);
    return work;
}

BORA_ASIDE bool bora_worker_claim(struct bora_worker *worker)
{
    struct bora_gate *gate = &worker->home.mailbox.gate;
    bool claimed = worker->mode == BORA_RUN_SLEEPING
                       ? bora_gate_claim(gate)
                       : bora_worker_is_mine(worker) && bora_gate_enter(gate);
    if (claimed)
        bora_worker_begin_visit(worker);
    return claimed;
}

BORA_ASIDE void bora_worker_release(struct bora_worker *worker)
{
    struct bora_mailbox *mailbox = &worker->home.mailbox;
    bora_worker_end_visit(worker);
    if (worker->mode == BORA_RUN_BY_CALLER) {
        bora_gate_leave(&mailbox->gate);
        return;
    }
    uint64_t wakes_at = wake_time(worker);
    bool due = wakes_at <= worker->context.now;
    if (!due && wakes_at < worker->wakes_at) {
        worker->wakes_at = wakes_at;
        set_alarm(worker, wakes_at);
    }
    bora_count(&worker->context, BORA_COUNT_CLAIMS);
    if (bora_gate_release(&mailbox->gate))
        bora_mailbox_wake(mailbox);
    else if (due)
        bora_mailbox_notify(mailbox);
}

struct call {
    struct bora_task task;
    struct bora_worker *worker;
    bool (*function)(void *argument, struct bora_context *context);
    void *argument;
    bool result;
    _Atomic bool done;
};

static void run_call(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct call *call = BORA_CONTAINER(task, struct call, task);
    struct bora_worker *worker = call->worker;
    /* The caller may be about to free the reader whose callback ran last. */
    bora_worker_note_callback(worker, NULL);
    call->result = call->function(call->argument, context);
    /* Pairs with the acquire in is_done(), after which the call's memory may go. */
    atomic_store_explicit(&call->done, true, memory_order_release);
    bora_signal_raise(&worker->called);
}

static bool is_done(struct call *call)
{
    return atomic_load_explicit(&call->done, memory_order_acquire);
}

bool bora_worker_call(struct bora_worker *worker,
                      bool (*function)(void *argument, struct bora_context *context),
                      void *argument)
{
    struct bora_mailbox *mailbox = &worker->home.mailbox;
    bool by_caller = worker->mode == BORA_RUN_BY_CALLER;
    struct call call = {
        .task.run = run_call, .worker = worker, .function = function, .argument = argument};
    bora_mailbox_post(mailbox, &call.task, 1);
    while (!is_done(&call)) {
        if (by_caller && bora_gate_enter(&mailbox->gate)) {
            bora_worker_begin_visit(worker);
            bora_mailbox_run(mailbox, &worker->context, TASKS_PER_VISIT);
            bora_worker_release(worker);
            continue;
        }
        uint32_t ticket = bora_signal_prepare(&worker->called);
        /* The caller's step that is under way may be its last. */
        uint64_t deadline = by_caller ? bora_clock_read(CLOCK_MONOTONIC) + LONGEST_NAP : BORA_NEVER;
        if (!is_done(&call))
            bora_signal_sleep(&worker->called, ticket, deadline);
    }
    return call.result;
}
