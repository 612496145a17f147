/* Durations, and instants on each of Bora's clocks. Every clock has a type of its own, so that the
 * compiler refuses to mix two of them, or to take a duration for a deadline. `.ns` is for the
 * wire, the kernel and the public API, and for working out how far two clocks are apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Nanoseconds: the same type as in the public API. */
typedef int64_t bora_duration;

#define BORA_MICROSECOND INT64_C(1000)
#define BORA_MILLISECOND INT64_C(1000000)
#define BORA_SECOND INT64_C(1000000000)
#define BORA_INFINITE INT64_MAX

/* On the monotonic clock, which all timers and deadlines use. */
typedef struct {
    uint64_t ns;
} bora_time;

#define BORA_TIME_ZERO ((bora_time){0}) /* as a deadline, at once; as a record, not yet */
#define BORA_NEVER ((bora_time){UINT64_MAX})

/* Since 1970 on the wall clock, which can step. */
typedef struct {
    int64_t ns;
} bora_wall_time;

/* On an engine's steady clock: the wall clock as it would be had it never stepped. */
typedef struct {
    int64_t ns;
} bora_steady_time;

/* These work on any clock. Each argument is evaluated once. BORA_NEVER may be compared, but it has
 * no distance from another time, and nothing comes after it. */
#define bora_after(time, duration) ((__typeof__(time)){(time).ns + (duration)})
#define bora_elapsed(from, to) ((bora_duration)(BORA_ON_CLOCK_OF(from, to) - (uint64_t)(from).ns))
#define bora_before(a, b) ((a).ns < BORA_ON_CLOCK_OF(a, b))
#define bora_reached(now, time) ((now).ns >= BORA_ON_CLOCK_OF(now, time))
#define bora_same(a, b) ((a).ns == BORA_ON_CLOCK_OF(a, b))

/* `time`'s nanoseconds. It compiles only if `other` has the same type. */
#define BORA_ON_CLOCK_OF(other, time) ((true ? (time) : (other)).ns)

static inline bool bora_is_set(bora_time time)
{
    return time.ns != 0;
}

static inline bool bora_is_never(bora_time time)
{
    return time.ns == UINT64_MAX;
}

static inline bora_time bora_earlier(bora_time a, bora_time b)
{
    return (bora_time){a.ns < b.ns ? a.ns : b.ns};
}

static inline bora_time bora_later(bora_time a, bora_time b)
{
    return (bora_time){a.ns > b.ns ? a.ns : b.ns};
}

static inline bora_duration bora_shorter(bora_duration a, bora_duration b)
{
    return a < b ? a : b;
}

static inline bora_duration bora_longer(bora_duration a, bora_duration b)
{
    return a > b ? a : b;
}

/* So long before `now`, but not before the clock started. */
static inline bora_time bora_ago(bora_time now, bora_duration duration)
{
    return bora_after(now, -bora_shorter(duration, (bora_duration)now.ns));
}

/* 0 once the deadline is reached, and BORA_INFINITE if it never will be. */
static inline bora_duration bora_time_left(bora_time now, bora_time deadline)
{
    return bora_is_never(deadline) ? BORA_INFINITE : bora_longer(bora_elapsed(now, deadline), 0);
}

/* Of a duration that is not negative, or of a time's `.ns`. */
static inline struct timespec bora_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / BORA_SECOND), (long)(ns % BORA_SECOND)};
}

static inline int64_t bora_clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * BORA_SECOND + time.tv_nsec;
}

/* In the engine only the runtime and the monitor read a clock: all else is told the time. */
static inline bora_time bora_now(void)
{
    return (bora_time){(uint64_t)bora_clock_read(CLOCK_MONOTONIC)};
}

static inline bora_wall_time bora_wall_now(void)
{
    return (bora_wall_time){bora_clock_read(CLOCK_REALTIME)};
}
