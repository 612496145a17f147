#include "engine/runtime/stamp.h"

#define TRUST ((int64_t)(100 * BORA_MICROSECOND))
#define READING_ERROR ((int64_t)(10 * BORA_MICROSECOND))
#define READINGS 4

/* From the reading that was interrupted least. */
int64_t bora_measure_wall_offset(const struct bora_simulation *simulation)
{
    int64_t offset = 0;
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < READINGS; i++) {
        uint64_t before = bora_monotonic_time(simulation);
        int64_t wall = bora_wall_time(simulation);
        uint64_t taken = bora_monotonic_time(simulation) - before;
        if (taken < shortest) {
            shortest = taken;
            offset = wall - (int64_t)(before + taken / 2);
        }
    }
    return offset;
}

BORA_ASIDE int64_t bora_steady_clock_check(struct bora_steady_clock *clock, int64_t now)
{
    int64_t wall = bora_wall_time(clock->simulation);
    if (wall < now - READING_ERROR || wall > now + READING_ERROR)
        return wall;
    atomic_store_explicit(&clock->trusted_until, now + TRUST, memory_order_relaxed);
    return now;
}
