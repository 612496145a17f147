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
#define BORA_TIME_OF_WRITE ((bora_wall_time){INT64_MAX})

struct bora_write_times {
    bora_wall_time timestamp;
    bora_steady_time write_time;
    uint16_t traits; /* BORA_HAS_WRITE_TIME, unless the timestamp will do for it */
};

struct bora_steady_clock {
    const struct bora_simulation *simulation;
    bora_duration offset;
    /* Till then it is taken to agree with the wall clock. Relaxed: it stands alone. */
    _Atomic bora_steady_time trusted_until;
};

/* How far the wall clock is ahead of the monotonic one. */
bora_duration bora_measure_wall_offset(const struct bora_simulation *simulation);

/* The wall clock, which is read in case it has stepped. */
bora_wall_time bora_steady_clock_check(struct bora_steady_clock *clock, bora_steady_time now);

static inline struct bora_write_times bora_write_times(struct bora_steady_clock *clock,
                                                       bora_wall_time timestamp)
{
    /* A timestamp that is a little early only adds so much to the age. */
    const bora_duration earliest = -250 * BORA_MICROSECOND, latest = BORA_MICROSECOND;
    bora_steady_time now = {(int64_t)bora_monotonic_time(clock->simulation).ns + clock->offset};
    if (bora_same(timestamp, BORA_TIME_OF_WRITE))
        timestamp =
            bora_before(now, atomic_load_explicit(&clock->trusted_until, memory_order_relaxed))
                ? (bora_wall_time){now.ns}
                : bora_steady_clock_check(clock, now);
    bool serves = timestamp.ns >= now.ns + earliest && timestamp.ns <= now.ns + latest;
    return (struct bora_write_times){timestamp, now, serves ? 0 : BORA_HAS_WRITE_TIME};
}
