/* When a waiting thread's next sample is due, judged from when its last ones came. For one thread.
 * It reads no clock. Zeroed is ready. */
#pragma once

#include "engine/base/util.h"

#define BORA_ARRIVALS 8

struct bora_arrivals {
    uint64_t times[BORA_ARRIVALS];
    uint64_t count;
};

struct bora_forecast {
    uint64_t due;
    uint64_t period;
    uint64_t
        jitter; /* most intervals were this close to the period; UINT64_MAX if too few are known */
};

static inline void bora_arrivals_note(struct bora_arrivals *arrivals, uint64_t now)
{
    arrivals->times[arrivals->count++ % BORA_ARRIVALS] = now;
}

/* One sample in eight that is late or missing does not change it. */
struct bora_forecast bora_forecast(const struct bora_arrivals *arrivals);
