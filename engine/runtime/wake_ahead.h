/* Waking ahead: a thread that waits for a periodic stream wakes just before the next sample is due
 * and spins for it, so that the sample costs no wake-up at all. This decides when, and for how
 * long. It reads no clock. */
#pragma once

#include "engine/runtime/forecast.h"

#include <stdatomic.h>

/* What an engine's waiting threads may spend on spinning, together. Any thread. */
struct bora_spin_budget {
    unsigned percent;            /* of one CPU; constant, and 0 for none */
    _Atomic uint64_t used_until; /* the share of all time before this is spent; relaxed */
};

/* What one thread has learnt from its spins. Zeroed is ready. */
struct bora_wake_ahead {
    bora_duration oversleep; /* how late its timed sleeps end */
    unsigned failures;
    unsigned waits_to_skip;
    bool planned; /* a spin, the last time */
    bool spun;
    bool missed;
};

struct bora_spin_plan {
    bora_time from; /* BORA_NEVER if there is to be no spin */
    bora_time until;
    bora_duration period;
};

/* Whether the stream is regular enough for the budget, and the thread is not backing off. Once for
 * each wait. */
bool bora_wake_ahead_is_due(struct bora_wake_ahead *ahead, const struct bora_spin_budget *budget,
                            const struct bora_forecast *forecast);

/* Plans the spin for a wait that is due. After spins that catch nothing, or if the CPUs are
 * `wanted` by other threads, it skips ever more waits. */
struct bora_spin_plan bora_wake_ahead_plan(struct bora_wake_ahead *ahead,
                                           const struct bora_spin_budget *budget,
                                           const struct bora_forecast *forecast, bool wanted);

/* A sleep that was to end at the plan's start has ended this much later. */
void bora_wake_ahead_overslept(struct bora_wake_ahead *ahead, bora_duration lateness);

/* Takes time out of the budget for a spin that begins now, and shortens the plan to fit. */
void bora_wake_ahead_begin(struct bora_spin_budget *budget, struct bora_spin_plan *plan,
                           bora_time now);

/* Gives back what was not used, and ends the plan. */
void bora_wake_ahead_end(struct bora_wake_ahead *ahead, struct bora_spin_budget *budget,
                         struct bora_spin_plan *plan, bora_time now);
