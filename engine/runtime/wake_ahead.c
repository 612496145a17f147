#include "engine/runtime/wake_ahead.h"

/* A spin begins this long before its sample is due, and some jitters more. */
#define LEAST_MARGIN (30 * BORA_MICROSECOND)
#define JITTERS_OF_MARGIN 4

#define LONGEST_OVERSLEEP (200 * BORA_MICROSECOND) /* of this thread, or of the writer */
#define PERIODS_SAVED 2                            /* so that one late sample can be waited for */

/* A success takes one off `failures`, and a failure adds two. Past what is tolerated, each failure
 * has up to 2^failures waits skipped. */
#define TOLERATED_FAILURES 4
#define MOST_FAILURES 9

static bora_duration share_of(const struct bora_spin_budget *budget, bora_duration time)
{
    return time * budget->percent / 100;
}

static bora_duration time_to_earn(const struct bora_spin_budget *budget, bora_duration spin)
{
    return spin * 100 / budget->percent;
}

bool bora_wake_ahead_is_due(struct bora_wake_ahead *ahead, const struct bora_spin_budget *budget,
                            const struct bora_forecast *forecast)
{
    if (ahead->waits_to_skip) {
        ahead->waits_to_skip--;
        return false;
    }
    bora_duration share = share_of(budget, forecast->period);
    return share >= LEAST_MARGIN &&
           forecast->jitter <= bora_shorter(share / 2, forecast->period / 8);
}

struct bora_spin_plan bora_wake_ahead_plan(struct bora_wake_ahead *ahead,
                                           const struct bora_spin_budget *budget,
                                           const struct bora_forecast *forecast, bool wanted)
{
    bool failed = wanted || (ahead->spun && ahead->missed);
    if (failed)
        ahead->failures = bora_min(ahead->failures + 2, MOST_FAILURES);
    else if (ahead->spun && ahead->failures)
        ahead->failures--;
    if (ahead->planned && !ahead->spun) /* the sample came first */
        bora_wake_ahead_overslept(ahead, LONGEST_OVERSLEEP);
    ahead->planned = ahead->spun = false;
    if (failed && ahead->failures > TOLERATED_FAILURES) {
        /* The time stands in for a random number, so that two ends which failed together do not try
         * again together. */
        unsigned half = 1u << (ahead->failures - 1);
        ahead->waits_to_skip = half + (unsigned)(forecast->due.ns / BORA_MICROSECOND % half);
        return (struct bora_spin_plan){.from = BORA_NEVER};
    }
    ahead->planned = true;
    bora_duration margin = bora_shorter(LEAST_MARGIN + JITTERS_OF_MARGIN * forecast->jitter,
                                        share_of(budget, forecast->period) / 2);
    return (struct bora_spin_plan){.from = bora_after(forecast->due, -margin - ahead->oversleep),
                                   .until =
                                       bora_after(forecast->due, 3 * margin + LONGEST_OVERSLEEP),
                                   .period = forecast->period};
}

void bora_wake_ahead_overslept(struct bora_wake_ahead *ahead, bora_duration lateness)
{
    ahead->oversleep = (7 * ahead->oversleep + bora_shorter(lateness, LONGEST_OVERSLEEP)) / 8;
}

void bora_wake_ahead_begin(struct bora_spin_budget *budget, struct bora_spin_plan *plan,
                           bora_time now)
{
    uint64_t used = atomic_load_explicit(&budget->used_until, memory_order_relaxed);
    bora_time from;
    bora_duration spin;
    do {
        from = bora_later((bora_time){used}, bora_ago(now, PERIODS_SAVED * plan->period));
        spin = bora_shorter(share_of(budget, bora_time_left(from, now)),
                            bora_time_left(now, plan->until));
    } while (!atomic_compare_exchange_weak_explicit(&budget->used_until, &used,
                                                    bora_after(from, time_to_earn(budget, spin)).ns,
                                                    memory_order_relaxed, memory_order_relaxed));
    plan->until = bora_after(now, spin);
}

void bora_wake_ahead_end(struct bora_wake_ahead *ahead, struct bora_spin_budget *budget,
                         struct bora_spin_plan *plan, bora_time now)
{
    ahead->spun = true;
    ahead->missed = bora_reached(now, plan->until);
    if (!ahead->missed)
        atomic_fetch_sub_explicit(&budget->used_until,
                                  time_to_earn(budget, bora_elapsed(now, plan->until)),
                                  memory_order_relaxed);
    plan->from = BORA_NEVER;
}
