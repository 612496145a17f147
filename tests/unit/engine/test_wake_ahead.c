/* Forecasts, and the policy of waking ahead, in simulated time. */
#include "engine/runtime/wake_ahead.h"
#include "pmd/port/port.h"

#include <criterion/criterion.h>

#define PERIOD (2 * BORA_MILLISECOND)
#define WAKE_UP (40 * BORA_MICROSECOND)
#define SAMPLES 2000

struct outcome {
    unsigned caught;
    bora_duration spun;
};

/* One thread waits for a stream whose samples are up to `jitter` late. */
static struct outcome receive(unsigned percent, bora_duration jitter, bool cpus_wanted)
{
    struct bora_spin_budget budget = {.percent = percent};
    struct bora_arrivals arrivals = {0};
    struct bora_wake_ahead ahead = {0};
    struct outcome outcome = {0};
    uint64_t seed = 1;
    bora_time now = {BORA_SECOND};
    for (unsigned i = 1; i <= SAMPLES; i++) {
        bora_time comes = {BORA_SECOND + i * PERIOD + bora_random(&seed) % (jitter + 1)};
        struct bora_forecast forecast = bora_forecast(&arrivals);
        struct bora_spin_plan plan = {.from = BORA_NEVER};
        if (bora_wake_ahead_is_due(&ahead, &budget, &forecast))
            plan = bora_wake_ahead_plan(&ahead, &budget, &forecast, cpus_wanted);
        bool caught = false;
        if (bora_before(plan.from, bora_after(comes, -WAKE_UP))) {
            bora_time awake = bora_later(bora_after(plan.from, WAKE_UP), now);
            bora_wake_ahead_overslept(&ahead, WAKE_UP);
            bora_wake_ahead_begin(&budget, &plan, awake);
            caught = bora_before(comes, plan.until);
            now = bora_later(awake, bora_earlier(comes, plan.until));
            outcome.spun += bora_elapsed(awake, now);
            bora_wake_ahead_end(&ahead, &budget, &plan, now);
        }
        outcome.caught += caught;
        bora_arrivals_note(&arrivals,
                           now = bora_after(bora_later(now, comes), caught ? 0 : WAKE_UP));
    }
    return outcome;
}

Test(wake_ahead, a_forecast_overlooks_a_late_or_missing_sample)
{
    for (unsigned odd = 1; odd < BORA_ARRIVALS; odd++) {
        struct bora_arrivals late = {0}, missing = {0};
        cr_assert_eq(bora_forecast(&late).jitter, BORA_INFINITE);
        for (unsigned i = 0; i < BORA_ARRIVALS; i++) {
            bora_arrivals_note(&late, (bora_time){i * PERIOD + (i == odd ? PERIOD / 3 : 0)});
            bora_arrivals_note(&missing, (bora_time){(i + (i >= odd)) * PERIOD});
        }
        struct bora_forecast forecast = bora_forecast(&late);
        cr_assert(forecast.period == PERIOD && forecast.jitter == 0);
        cr_assert_eq(forecast.due.ns, BORA_ARRIVALS * PERIOD);
        cr_assert_eq(bora_forecast(&missing).due.ns, (BORA_ARRIVALS + 1) * PERIOD);
    }
}

Test(wake_ahead, a_regular_stream_is_caught)
{
    cr_assert_gt(receive(10, 0, false).caught, SAMPLES * 98 / 100);
    cr_assert_gt(receive(10, 30 * BORA_MICROSECOND, false).caught, SAMPLES * 95 / 100);
}

Test(wake_ahead, spinning_stays_within_the_budget)
{
    for (unsigned percent = 1; percent <= 100; percent *= 3)
        for (bora_duration jitter = 0; jitter < PERIOD; jitter = 2 * jitter + 10 * BORA_MICROSECOND)
            cr_assert_leq(receive(percent, jitter, false).spun,
                          (SAMPLES + 2) * PERIOD * percent / 100);
}

Test(wake_ahead, threads_share_the_budget)
{
    struct bora_spin_budget budget = {.percent = 10};
    uint64_t granted = 0;
    for (int thread = 0; thread < 8; thread++) {
        struct bora_spin_plan plan = {.until = (bora_time){BORA_SECOND + PERIOD / 10},
                                      .period = PERIOD};
        bora_wake_ahead_begin(&budget, &plan, (bora_time){BORA_SECOND});
        granted += plan.until.ns - BORA_SECOND;
    }
    cr_assert_eq(granted, 2 * PERIOD / 10);
}

Test(wake_ahead, it_backs_off_from_an_irregular_stream_and_from_busy_cpus)
{
    bora_duration allowed = SAMPLES * PERIOD / 10;
    cr_assert_lt(receive(10, PERIOD * 3 / 4, false).spun, allowed / 50);
    cr_assert_lt(receive(10, 0, true).caught, 5);
}
