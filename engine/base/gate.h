/* The atomic word that says which thread runs an agent (a worker, or control), and whether it has
 * work. Nothing here waits.
 *
 * An agent's state belongs to whoever moved its gate away from ASLEEP: its own thread (RUNNING), or
 * a thread that writes or waits (CLAIMED). Producers publish their work and then set PENDING.
 * Whoever releases the gate sees that flag, so no work is missed. It also sees WANTED, which a
 * waiting thread sets to be woken when the gate is free.
 *
 * Every change is an acquire-release exchange on the one word, so each pairs with the next: it
 * carries the agent's state between owners, and a producer's work to whoever clears PENDING. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    BORA_GATE_ASLEEP = 0,
    BORA_GATE_RUNNING = 1,
    BORA_GATE_CLAIMED = 2,
    BORA_GATE_PENDING = 4,
    BORA_GATE_WANTED = 8,
};

struct bora_gate {
    _Atomic uint32_t word;
};

static inline bool bora_gate_move(struct bora_gate *gate, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong_explicit(&gate->word, &from, to, memory_order_acq_rel,
                                                   memory_order_relaxed);
}

/* A producer, after publishing. True if it must wake the agent's thread. */
static inline bool bora_gate_notify(struct bora_gate *gate)
{
    return atomic_fetch_or_explicit(&gate->word, BORA_GATE_PENDING, memory_order_acq_rel) ==
           BORA_GATE_ASLEEP;
}

/* The agent's thread, to start running. False if somebody else is: PENDING is then set, so the end
 * of their claim wakes the thread. */
static inline bool bora_gate_enter(struct bora_gate *gate)
{
    for (;;) {
        uint32_t word = atomic_load_explicit(&gate->word, memory_order_relaxed);
        bool vacant = !(word & (BORA_GATE_RUNNING | BORA_GATE_CLAIMED));
        uint32_t entered = BORA_GATE_RUNNING | (word & BORA_GATE_WANTED);
        if (bora_gate_move(gate, word, vacant ? entered : word | BORA_GATE_PENDING))
            return vacant;
    }
}

/* The thread of an agent that is never claimed, having found no work. False if it was notified and
 * must look again. */
static inline bool bora_gate_sleep(struct bora_gate *gate)
{
    if (bora_gate_move(gate, BORA_GATE_RUNNING, BORA_GATE_ASLEEP))
        return true;
    atomic_exchange_explicit(&gate->word, BORA_GATE_RUNNING, memory_order_acq_rel);
    return false;
}

/* For an agent that is polled and never woken, where PENDING means nothing. */
static inline void bora_gate_leave(struct bora_gate *gate)
{
    atomic_store_explicit(&gate->word, BORA_GATE_ASLEEP, memory_order_release);
}

/* A writing thread. Succeeds only on an agent that sleeps with nothing pending. */
static inline bool bora_gate_claim(struct bora_gate *gate)
{
    return atomic_load_explicit(&gate->word, memory_order_relaxed) == BORA_GATE_ASLEEP &&
           bora_gate_move(gate, BORA_GATE_ASLEEP, BORA_GATE_CLAIMED);
}

/* A waiting thread. Claims the agent, or else sets WANTED and returns false. */
static inline bool bora_gate_want(struct bora_gate *gate)
{
    for (;;) {
        uint32_t word = atomic_load_explicit(&gate->word, memory_order_relaxed);
        bool asleep = word == BORA_GATE_ASLEEP;
        if (bora_gate_move(gate, word, asleep ? BORA_GATE_CLAIMED : word | BORA_GATE_WANTED))
            return asleep;
    }
}

/* Ends a claim or a run, and returns the word as it was. After PENDING the agent's thread must
 * enter again, and after WANTED the waiting thread must be woken. */
static inline uint32_t bora_gate_release(struct bora_gate *gate)
{
    return atomic_fetch_and_explicit(&gate->word, BORA_GATE_PENDING, memory_order_acq_rel);
}
