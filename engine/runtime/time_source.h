/* Where an engine's time comes from: the system, or a simulation. */
#pragma once

#include "engine/base/util.h"

/* An engine that is given one starts no thread: the simulation steps its workers and its control.
 */
struct bora_simulation {
    bora_time now;
    bora_duration wall_offset;
    /* Stands in for sleeping: runs everything for a moment, and not past `deadline`. */
    void (*advance)(struct bora_simulation *simulation, bora_time deadline);
};

static inline bora_time bora_monotonic_time(const struct bora_simulation *simulation)
{
    return bora_unlikely(simulation) ? simulation->now : bora_now();
}

static inline bora_wall_time bora_wall_clock_time(const struct bora_simulation *simulation)
{
    return bora_unlikely(simulation)
               ? (bora_wall_time){(int64_t)simulation->now.ns + simulation->wall_offset}
               : bora_wall_now();
}
