#include "engine/runtime/forecast.h"

#define INTERVALS (BORA_ARRIVALS - 1)
#define OUTLIERS 2 /* a late sample spoils the interval before it and the one after */
#define ARRIVALS_FOR_PHASE 3

static bora_time arrival(const struct bora_arrivals *arrivals, unsigned ago)
{
    return arrivals->times[(arrivals->count - 1 - ago) % BORA_ARRIVALS];
}

/* Keeps the first `count` + 1 in order. */
static void insert(bora_duration *sorted, unsigned count, bora_duration value)
{
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

struct bora_forecast bora_forecast(const struct bora_arrivals *arrivals)
{
    if (arrivals->count < BORA_ARRIVALS)
        return (struct bora_forecast){.jitter = BORA_INFINITE};
    bora_duration intervals[INTERVALS], errors[INTERVALS];
    for (unsigned i = 0; i < INTERVALS; i++)
        insert(intervals, i, bora_elapsed(arrival(arrivals, i + 1), arrival(arrivals, i)));
    bora_duration period = intervals[INTERVALS / 2];
    for (unsigned i = 0; i < INTERVALS; i++)
        insert(errors, i, bora_longer(intervals[i], period) - bora_shorter(intervals[i], period));

    /* A sample is only ever seen late, so the earliest of the last few shows the phase best. */
    bora_time latest = bora_after(arrival(arrivals, 0), period), due = latest;
    for (unsigned ago = 1; ago < ARRIVALS_FOR_PHASE; ago++) {
        bora_time projected = bora_after(arrival(arrivals, ago), (ago + 1) * period);
        if (bora_before(latest, bora_after(projected, period / 2)))
            due = bora_earlier(due, projected);
    }
    return (struct bora_forecast){due, period, errors[INTERVALS - 1 - OUTLIERS]};
}
