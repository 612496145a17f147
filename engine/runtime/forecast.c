#include "engine/runtime/forecast.h"

#define INTERVALS (BORA_ARRIVALS - 1)
#define OUTLIERS 2 /* a late sample spoils the interval before it and the one after */
#define ARRIVALS_FOR_PHASE 3

static uint64_t arrival(const struct bora_arrivals *arrivals, unsigned ago)
{
    return arrivals->times[(arrivals->count - 1 - ago) % BORA_ARRIVALS];
}

/* Keeps the first `count` + 1 in order. */
static void insert(uint64_t *sorted, unsigned count, uint64_t value)
{
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

struct bora_forecast bora_forecast(const struct bora_arrivals *arrivals)
{
    if (arrivals->count < BORA_ARRIVALS)
        return (struct bora_forecast){.jitter = UINT64_MAX};
    uint64_t intervals[INTERVALS], errors[INTERVALS];
    for (unsigned i = 0; i < INTERVALS; i++)
        insert(intervals, i, arrival(arrivals, i) - arrival(arrivals, i + 1));
    uint64_t period = intervals[INTERVALS / 2];
    for (unsigned i = 0; i < INTERVALS; i++)
        insert(errors, i, bora_max(intervals[i], period) - bora_min(intervals[i], period));

    /* A sample is only ever seen late, so the earliest of the last few shows the phase best. */
    uint64_t latest = arrival(arrivals, 0) + period, due = latest;
    for (unsigned ago = 1; ago < ARRIVALS_FOR_PHASE; ago++) {
        uint64_t projected = arrival(arrivals, ago) + (ago + 1) * period;
        if (projected + period / 2 > latest)
            due = bora_min(due, projected);
    }
    return (struct bora_forecast){due, period, errors[INTERVALS - 1 - OUTLIERS]};
}
