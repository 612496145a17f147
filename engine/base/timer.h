/* Timers for one thread: an intrusive pairing heap, so arming never allocates. */
#pragma once

#include "engine/base/util.h"
#include "pmd/port/port.h"

struct bora_context;

/* Zeroed, with `fire` set, a timer is ready and not armed. */
struct bora_timer {
    bora_time at;
    struct bora_timer *child;
    struct bora_timer *sibling;
    struct bora_timer **link; /* what points here; NULL while not armed */
    void (*fire)(struct bora_timer *timer, struct bora_context *context);
};

struct bora_timers {
    struct bora_timer *first;
};

static inline bool bora_timer_armed(const struct bora_timer *timer)
{
    return timer->link != NULL;
}

static inline bora_time bora_timers_deadline(const struct bora_timers *timers)
{
    return timers->first ? timers->first->at : BORA_NEVER;
}

/* Arms or moves a timer. BORA_NEVER cancels it. */
void bora_timer_set(struct bora_timers *timers, struct bora_timer *timer, bora_time at);

void bora_timer_cancel(struct bora_timers *timers, struct bora_timer *timer);

/* Makes sure that the timer fires no later than `at`. */
static inline void bora_timer_reduce(struct bora_timers *timers, struct bora_timer *timer,
                                     bora_time at)
{
    if (!bora_timer_armed(timer) || bora_before(at, timer->at))
        bora_timer_set(timers, timer, at);
}
