/* Lets threads sleep until a condition may have changed, without ever making the thread that
 * changes it wait. Raising costs a system call only if somebody sleeps. Zeroed is ready. */
#pragma once

#include "pmd/port/port.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    BORA_SIGNAL_FUTEX = 1, /* a thread may be asleep on the word */
    BORA_SIGNAL_LEADER =
        2, /* the leader of a worker may be asleep, on `leader_fd` or on the word */
    BORA_SIGNAL_SLEEPERS = 3,
    BORA_SIGNAL_RAISE = 4,
};

/* A raise and a sleeper each change the word with acquire and release, so one sees the other. */
struct bora_signal {
    _Atomic uint32_t word; /* the raises so far, and the flags for sleepers */
    _Atomic int leader_fd; /* -1 if the leader sleeps on the word; relaxed: its flag orders it */
};

/* A waiter calls this, then tests its condition, then sleeps on the ticket. */
static inline uint32_t bora_signal_prepare(struct bora_signal *signal)
{
    /* Pairs with the add in bora_signal_count(). */
    return atomic_load_explicit(&signal->word, memory_order_acquire) | BORA_SIGNAL_SLEEPERS;
}

static inline bool bora_signal_was_raised(struct bora_signal *signal, uint32_t ticket)
{
    return bora_signal_prepare(signal) != ticket;
}

/* Returns once raised since the ticket, at `deadline` on CLOCK_MONOTONIC, or for no reason. */
void bora_signal_sleep(struct bora_signal *signal, uint32_t ticket, bora_time deadline);

/* For one thread at a time, which sleeps on descriptors: each raise from now on writes to the
 * eventfd `leader_fd`. False if the signal has been raised since the ticket. Either way the leader
 * must be removed again, and a raise that is under way may still write afterwards. */
bool bora_signal_add_leader(struct bora_signal *signal, uint32_t ticket, int leader_fd);
void bora_signal_remove_leader(struct bora_signal *signal);

/* For that same thread: bora_signal_sleep() that also ends when one of a port's futexes is woken,
 * and then returns true. It needs futex_waitv(), of Linux 5.16. */
bool bora_signal_sleep_on_futexes(struct bora_signal *signal, uint32_t ticket,
                                  const struct bora_futexes *futexes, bora_time deadline);
bool bora_kernel_has_futex_waitv(void);

void bora_signal_wake(struct bora_signal *signal, uint32_t sleepers);

/* The first half of a raise. Returns the sleepers, for bora_signal_wake() if there are any. */
static inline uint32_t bora_signal_count(struct bora_signal *signal)
{
    return atomic_fetch_add_explicit(&signal->word, BORA_SIGNAL_RAISE, memory_order_acq_rel) &
           BORA_SIGNAL_SLEEPERS;
}

/* Any thread, after changing the condition. */
static inline void bora_signal_raise(struct bora_signal *signal)
{
    uint32_t sleepers = bora_signal_count(signal);
    if (sleepers)
        bora_signal_wake(signal, sleepers);
}
