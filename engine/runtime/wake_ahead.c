#include "engine/runtime/wake_ahead.h"

#include "pmd/port/port.h"

/* A spin begins this long before its sample is due, and some jitters more. */
#define LEAST_MARGIN (30 * BORA_MICROSECOND)
#define JITTERS_OF_MARGIN 4

#define LONGEST_OVERSLEEP (200 * BORA_MICROSECOND) /* of this thread, or of the writer */
#define PERIODS_SAVED 2                            /* so that one late sample can be waited for */

/* A success takes one off the setbacks and a failure adds two. Past the first of these, a failure
 * has up to 2^setbacks waits skipped. */
#define TOLERATED_SETBACKS 4
#define MOST_SETBACKS 9

static uint64_t share_of(const struct bora_spin_budget *budget, uint64_t time)
{
    return time * budget->percent / 100;
}

static uint64_t time_to_earn(const struct bora_spin_budget *budget, uint64_t spin)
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
    uint64_t share = share_of(budget, forecast->period);
    return share >= LEAST_MARGIN && forecast->jitter <= bora_min(share / 2, forecast->period / 8);
}

struct bora_spin_plan bora_wake_ahead_plan(struct bora_wake_ahead *ahead,
                                           const struct bora_spin_budget *budget,
                                           const struct bora_forecast *forecast, bool wanted)
{
    bool failed = wanted || (ahead->spun && ahead->missed);
    if (failed)
        ahead->setbacks = bora_min(ahead->setbacks + 2, MOST_SETBACKS);
    else if (ahead->spun && ahead->setbacks)
        ahead->setbacks--;
    if (ahead->planned && !ahead->spun) /* the sample came first */
        bora_wake_ahead_overslept(ahead, LONGEST_OVERSLEEP);
    ahead->planned = ahead->spun = false;
    if (failed && ahead->setbacks > TOLERATED_SETBACKS) {
        /* The time serves as dice, so that two ends which failed together do not try together. */
        unsigned half = 1u << (ahead->setbacks - 1);
        ahead->waits_to_skip = half + (unsigned)(forecast->due / BORA_MICROSECOND % half);
        return (struct bora_spin_plan){.from = BORA_NEVER};
    }
    ahead->planned = true;
    uint64_t margin = bora_min(LEAST_MARGIN + JITTERS_OF_MARGIN * forecast->jitter,
                               share_of(budget, forecast->period) / 2);
    return (struct bora_spin_plan){.from = forecast->due - margin - ahead->oversleep,
                                   .until = forecast->due + 3 * margin + LONGEST_OVERSLEEP,
                                   .period = forecast->period};
}

void bora_wake_ahead_overslept(struct bora_wake_ahead *ahead, uint64_t lateness)
{
    ahead->oversleep = (7 * ahead->oversleep + bora_min(lateness, LONGEST_OVERSLEEP)) / 8;
}

void bora_wake_ahead_begin(struct bora_spin_budget *budget, struct bora_spin_plan *plan,
                           uint64_t now)
{
    uint64_t used = atomic_load_explicit(&budget->used_until, memory_order_relaxed), from, spin;
    do {
        from = bora_max(used, now - bora_min(now, PERIODS_SAVED * plan->period));
        spin = bora_min(share_of(budget, now - bora_min(now, from)),
                        plan->until - bora_min(plan->until, now));
    } while (!atomic_compare_exchange_weak_explicit(&budget->used_until, &used,
                                                    from + time_to_earn(budget, spin),
                                                    memory_order_relaxed, memory_order_relaxed));
    plan->until = now + spin;
}

void bora_wake_ahead_end(struct bora_wake_ahead *ahead, struct bora_spin_budget *budget,
                         struct bora_spin_plan *plan, uint64_t now)
{
    ahead->spun = true;
    ahead->missed = now >= plan->until;
    if (!ahead->missed)
        atomic_fetch_sub_explicit(&budget->used_until, time_to_earn(budget, plan->until - now),
                                  memory_order_relaxed);
    plan->from = BORA_NEVER;
}
