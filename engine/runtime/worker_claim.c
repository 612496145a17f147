#include "engine/runtime/worker_claim.h"

#include "engine/runtime/waiter.h"

#define TASKS_PER_CLAIM 64
#define CALL_RETRY_DELAY (2 * BORA_MILLISECOND)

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

BORA_NOINLINE bool bora_worker_claim(struct bora_worker *worker)
{
    struct bora_gate *gate = &worker->home.mailbox.gate;
    bool claimed = worker->mode == BORA_RUN_SLEEPING
                       ? bora_gate_claim(gate)
                       : bora_worker_is_mine(worker) && bora_gate_enter(gate);
    if (!claimed)
        return false;
    bora_worker_begin_claim(worker);
    if (worker->mode == BORA_RUN_SLEEPING)
        bora_wait_note_write(worker);
    return true;
}

BORA_NOINLINE void bora_worker_release(struct bora_worker *worker)
{
    struct bora_mailbox *mailbox = &worker->home.mailbox;
    bora_worker_end_claim(worker);
    if (worker->mode == BORA_RUN_BY_CALLER) {
        bora_gate_leave(&mailbox->gate);
        return;
    }
    worker->sleep.unfinished &=
        bora_reached(worker->context.now, worker->due_at); /* or it is done */
    bora_time deadline = worker->sleep.awaits_answer ? bora_leader_receive_answer(worker)
                                                     : bora_sleep_deadline(worker);
    bora_time now = worker->context.now;
    if (bora_before(now, deadline)) /* while the port is lent, the alarm may be early on purpose */
        bora_sleep_set_alarm(&worker->sleep,
                             worker->sleep.port_lent ? BORA_TIME_ZERO
                                                     : bora_sleep_earliest(now, deadline),
                             deadline);
    bora_count(&worker->context, BORA_COUNT_CLAIMS);
    bora_sleep_release_and_wake(worker, bora_reached(now, deadline));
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
            bora_worker_begin_claim(worker);
            bora_mailbox_run(mailbox, &worker->context, TASKS_PER_CLAIM);
            bora_worker_release(worker);
            continue;
        }
        uint32_t ticket = bora_signal_prepare(&worker->called);
        /* The caller's step that is under way may be its last. */
        bora_time deadline = by_caller ? bora_after(bora_now(), CALL_RETRY_DELAY) : BORA_NEVER;
        if (!is_done(&call))
            bora_signal_sleep(&worker->called, ticket, deadline);
    }
    return call.result;
}

static bool do_nothing(void *argument, struct bora_context *context)
{
    (void)argument;
    (void)context;
    return true;
}

void bora_worker_await_orders(struct bora_worker *worker)
{
    bora_worker_call(worker, do_nothing, NULL);
}

static bool is_run_by_own_thread(void *argument, struct bora_context *context)
{
    (void)context;
    const struct bora_worker *worker = argument;
    return pthread_equal(pthread_self(), worker->thread.id);
}

/* A leader looks at the count before each step, so only a step that is under way can miss it. */
void bora_worker_add_inline_endpoint(struct bora_worker *worker)
{
    if (worker->mode != BORA_RUN_SLEEPING)
        return;
    atomic_fetch_add_explicit(&worker->sleep.inline_endpoints, 1, memory_order_relaxed);
    while (!bora_worker_call(worker, is_run_by_own_thread, worker)) {
    }
}

void bora_worker_remove_inline_endpoint(struct bora_worker *worker)
{
    if (worker->mode == BORA_RUN_SLEEPING)
        atomic_fetch_sub_explicit(&worker->sleep.inline_endpoints, 1, memory_order_relaxed);
}
