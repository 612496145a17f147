#include "engine/runtime/dispatcher.h"

#include "pmd/port.h"

_Thread_local struct bora_dispatcher *bora_current_dispatcher;

static void write_lines(struct bora_dispatcher *dispatcher)
{
    for (const struct bora_log_record *record;
         (record = bora_record_ring_peek(dispatcher->log.ring));) {
        dispatcher->sink(record->severity, record->line, dispatcher->argument);
        bora_record_ring_drop(dispatcher->log.ring, record);
    }
}

void bora_dispatcher_step(struct bora_dispatcher *dispatcher)
{
    if (bora_current_dispatcher) /* a simulation, advanced by a callback that waits */
        return;
    bora_current_dispatcher = dispatcher;
    do
        write_lines(dispatcher);
    while (bora_mailbox_run(&dispatcher->mailbox, NULL, 1));
    bora_current_dispatcher = NULL;
}

void *bora_dispatcher_main(void *argument)
{
    struct bora_dispatcher *dispatcher = argument;
    for (;;) {
        uint32_t ticket = bora_signal_prepare(&dispatcher->log.written);
        bora_dispatcher_step(dispatcher);
        if (atomic_load_explicit(&dispatcher->stopping, memory_order_relaxed))
            return NULL;
        bora_signal_sleep(&dispatcher->log.written, ticket, BORA_NEVER);
    }
}

void bora_dispatcher_stop(struct bora_dispatcher *dispatcher)
{
    atomic_store_explicit(&dispatcher->stopping, true, memory_order_relaxed);
    bora_signal_raise(&dispatcher->log.written);
    bora_thread_join(&dispatcher->thread);
    if (dispatcher->log.ring)
        write_lines(dispatcher);
}
