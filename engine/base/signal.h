/* Lets threads sleep until a condition may have changed, without ever making the thread that
 * changes it wait. Raising costs a system call only if somebody sleeps. Zeroed is ready. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct bora_signal {
    _Atomic uint32_t word; /* twice the times raised, plus 1 while a thread may be asleep */
};

/* A waiter calls this, then tests its condition, then sleeps on the ticket. */
static inline uint32_t bora_signal_prepare(struct bora_signal *signal)
{
    /* Pairs with the add in bora_signal_raise(): one of the two sees the other. */
    return atomic_fetch_or_explicit(&signal->word, 1, memory_order_acq_rel) | 1;
}

/* Returns once raised since the ticket, at `deadline` on CLOCK_MONOTONIC, or for no reason. */
void bora_signal_sleep(struct bora_signal *signal, uint32_t ticket, uint64_t deadline);

void bora_signal_wake(struct bora_signal *signal);

/* Any thread, after changing the condition. */
static inline void bora_signal_raise(struct bora_signal *signal)
{
    /* Pairs with bora_signal_prepare(). */
    if (atomic_fetch_add_explicit(&signal->word, 2, memory_order_acq_rel) & 1)
        bora_signal_wake(signal);
}
