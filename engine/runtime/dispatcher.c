#include "engine/runtime/dispatcher.h"

#include "engine/runtime/waiter.h"

_Thread_local struct bora_dispatcher *bora_current_dispatcher;

static void write_lines(struct bora_dispatcher *dispatcher)
{
    for (const struct bora_log_record *record;
         (record = bora_record_ring_peek(dispatcher->log.ring));) {
        dispatcher->sink(record->severity, record->line, dispatcher->argument);
        bora_record_ring_drop(dispatcher->log.ring, record);
    }
}

/* True if it ran a task. */
static bool run_next(struct bora_dispatcher *dispatcher)
{
    bora_current_dispatcher = dispatcher;
    write_lines(dispatcher);
    bool ran = bora_mailbox_run(&dispatcher->mailbox, NULL, 1);
    bora_current_dispatcher = NULL;
    return ran;
}

/* A callback that waits may advance the simulation, and so come back here. */
void bora_dispatcher_step(struct bora_dispatcher *dispatcher)
{
    while (!bora_current_dispatcher && run_next(dispatcher)) {
    }
}

static bool is_stopping(struct bora_dispatcher *dispatcher)
{
    return atomic_load_explicit(&dispatcher->stopping, memory_order_relaxed);
}

static void await_work(struct bora_dispatcher *dispatcher)
{
    struct bora_wait wait = {.runtime = BORA_CONTAINER(dispatcher, struct bora_runtime, dispatcher),
                             .signal = &dispatcher->log.written,
                             .timeout = INT64_MAX,
                             .engine_thread = true,
                             .source = dispatcher->source};
    while (!bora_mailbox_has_tasks(&dispatcher->mailbox) &&
           !bora_record_ring_peek(dispatcher->log.ring) && !is_stopping(dispatcher))
        bora_wait_more(&wait);
    bora_wait_end(&wait, bora_mailbox_has_tasks(&dispatcher->mailbox));
}

void *bora_dispatcher_main(void *argument)
{
    struct bora_dispatcher *dispatcher = argument;
    do
        await_work(dispatcher); /* before each task, as the wait learns from what each one writes */
    while (run_next(dispatcher) || !is_stopping(dispatcher));
    return NULL;
}

void bora_dispatcher_stop(struct bora_dispatcher *dispatcher)
{
    atomic_store_explicit(&dispatcher->stopping, true, memory_order_relaxed);
    bora_signal_raise(&dispatcher->log.written);
    bora_thread_join(&dispatcher->thread);
    if (dispatcher->log.ring)
        write_lines(dispatcher);
}
