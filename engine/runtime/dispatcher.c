#include "engine/runtime/dispatcher.h"

#include "pmd/port.h"

void bora_dispatcher_step(struct bora_dispatcher *dispatcher)
{
    for (const struct bora_log_record *record;
         (record = bora_record_ring_peek(dispatcher->log.ring));) {
        dispatcher->sink(record->severity, record->line, dispatcher->argument);
        bora_record_ring_drop(dispatcher->log.ring, record);
    }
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
        bora_dispatcher_step(dispatcher);
}
