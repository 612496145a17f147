/* Where an engine's time comes from: the system, or a simulation. */
#pragma once

#include "engine/base/clock.h"

/* An engine that is given one starts no thread: the simulation steps its workers and its control.
 */
struct bora_simulation {
    uint64_t now;
    int64_t wall_offset;
    /* Stands in for sleeping: runs everything for a moment, and not past `deadline`. */
    void (*advance)(struct bora_simulation *simulation, uint64_t deadline);
};

static inline uint64_t bora_monotonic_time(const struct bora_simulation *simulation)
{
    return bora_unlikely(simulation) ? simulation->now : bora_clock_read(CLOCK_MONOTONIC);
}

static inline int64_t bora_wall_time(const struct bora_simulation *simulation)
{
    return bora_unlikely(simulation) ? (int64_t)simulation->now + simulation->wall_offset
                                     : (int64_t)bora_clock_read(CLOCK_REALTIME);
}
