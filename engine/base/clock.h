/* The system's clocks, in nanoseconds. In the engine only the runtime and the monitor read them:
 * all else is told the time. */
#pragma once

#include "engine/base/util.h"

#include <time.h>

static inline uint64_t bora_clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * BORA_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec bora_timespec(uint64_t nanoseconds)
{
    return (struct timespec){.tv_sec = (time_t)(nanoseconds / BORA_SECOND),
                             .tv_nsec = (long)(nanoseconds % BORA_SECOND)};
}
