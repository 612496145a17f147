/* The monotonic clock, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define BORA_BENCH_SECOND INT64_C(1000000000)

static inline int64_t bora_bench_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * BORA_BENCH_SECOND + time.tv_nsec;
}

static inline struct timespec bora_bench_timespec(int64_t time)
{
    return (struct timespec){time / BORA_BENCH_SECOND, time % BORA_BENCH_SECOND};
}

/* A signal ends it early. */
static inline void bora_bench_sleep_until(int64_t time)
{
    struct timespec until = bora_bench_timespec(time);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
