/* The times that a change is given as it is written.
 *
 * Readers tell its age by the engine's steady clock: the monotonic clock, plus how far the wall
 * clock was ahead of that when the engine opened. Until the wall clock steps, the source timestamp
 * says the same, so the wire carries nothing more and a write reads one clock. Any thread. */
#pragma once

#include "engine/runtime/time_source.h"
#include "engine/wire/submessage.h"

#include <stdatomic.h>

/* For a source timestamp: the time of the call. */
#define BORA_STAMP_NOW INT64_MAX

struct bora_stamp {
    int64_t timestamp;
    int64_t write_time;
    uint16_t traits; /* BORA_HAS_WRITE_TIME, unless the timestamp will do for it */
};

struct bora_steady_clock {
    const struct bora_simulation *simulation;
    int64_t offset;
    /* Till then it is taken to agree with the wall clock. Relaxed: it stands alone. */
    _Atomic int64_t trusted_until;
};

/* How far the wall clock is ahead of the monotonic one. */
int64_t bora_measure_wall_offset(const struct bora_simulation *simulation);

/* The wall clock, which is read in case it has stepped. */
int64_t bora_steady_clock_check(struct bora_steady_clock *clock, int64_t now);

static inline struct bora_stamp bora_stamp(struct bora_steady_clock *clock, int64_t timestamp)
{
    /* A timestamp that is a little early only adds so much to the age. */
    const int64_t earliest = -250 * (int64_t)BORA_MICROSECOND, latest = BORA_MICROSECOND;
    int64_t now = (int64_t)bora_monotonic_time(clock->simulation) + clock->offset;
    if (timestamp == BORA_STAMP_NOW)
        timestamp = now < atomic_load_explicit(&clock->trusted_until, memory_order_relaxed)
                        ? now
                        : bora_steady_clock_check(clock, now);
    bool serves = timestamp >= now + earliest && timestamp <= now + latest;
    return (struct bora_stamp){timestamp, now, serves ? 0 : BORA_HAS_WRITE_TIME};
}
