/* The monotonic clock, in plain nanoseconds, as Bora's public API has it. */
#pragma once

#include "pmd/os/time.h"

static inline int64_t bora_bench_now(void)
{
    return bora_clock_read(CLOCK_MONOTONIC);
}

/* A signal ends it early. */
static inline void bora_bench_sleep_until(int64_t time)
{
    struct timespec until = bora_timespec((uint64_t)time);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
