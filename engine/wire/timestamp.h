/* Times and durations: nanoseconds in Bora, seconds and 2^-32 fractions on the wire. */
#pragma once

#include "engine/wire/bytes.h"

#define BORA_NO_TIMESTAMP ((bora_wall_time){INT64_MIN})
#define BORA_LAST_TIMESTAMP (UINT32_MAX * BORA_SECOND - 1)
#define BORA_LONGEST_UPTIME (INT64_C(1) << 60) /* a peer's; with more, sums could overflow */

static inline int64_t bora_time_load(const uint8_t *at, bool little)
{
    uint64_t fraction = bora_load32(at + 4, little);
    return (int64_t)(bora_load32(at, little) * BORA_SECOND +
                     ((fraction * BORA_SECOND + (UINT64_C(1) << 31)) >> 32));
}

static inline bora_wall_time bora_timestamp_load(const uint8_t *at, bool little)
{
    int64_t time = bora_time_load(at, little);
    return time > BORA_LAST_TIMESTAMP ? BORA_NO_TIMESTAMP : (bora_wall_time){time};
}

/* Rounds the fraction up, so that the nanosecond survives whether a peer rounds or truncates. */
static inline uint8_t *bora_time_store(uint8_t *at, int64_t time)
{
    uint64_t nanoseconds = (uint64_t)time % BORA_SECOND;
    at = bora_store32(at, (uint32_t)((uint64_t)time / BORA_SECOND));
    return bora_store32(at, (uint32_t)(((nanoseconds << 32) + BORA_SECOND - 1) / BORA_SECOND));
}

/* Negative if the duration is. Vendors differ on the fraction that goes with "infinite". */
static inline bora_duration bora_duration_load(const uint8_t *at, bool little)
{
    uint32_t seconds = bora_load32(at, little);
    if (seconds >= INT32_MAX)
        return seconds == INT32_MAX ? BORA_INFINITE : -1;
    return bora_time_load(at, little);
}

static inline uint8_t *bora_duration_store(uint8_t *at, bora_duration duration)
{
    if ((uint64_t)duration / BORA_SECOND >= INT32_MAX)
        return bora_store32(bora_store32(at, INT32_MAX), UINT32_MAX);
    return bora_time_store(at, duration);
}
