/* When a waiting thread's next sample is due, judged from when its last ones came. For one thread.
 * It reads no clock. Zeroed is ready. */
#pragma once

#include "engine/base/util.h"

#define BORA_ARRIVALS 8

struct bora_arrivals {
    bora_time times[BORA_ARRIVALS];
    uint64_t count;
};

struct bora_forecast {
    bora_time due;
    bora_duration period;
    /* Most intervals were this close to the period. BORA_INFINITE if too few are known. */
    bora_duration jitter;
};

static inline void bora_arrivals_note(struct bora_arrivals *arrivals, bora_time now)
{
    arrivals->times[arrivals->count++ % BORA_ARRIVALS] = now;
}

/* One sample in eight that is late or missing does not change it. */
struct bora_forecast bora_forecast(const struct bora_arrivals *arrivals);
