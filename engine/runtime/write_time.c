#include "engine/runtime/write_time.h"

#define AGREEMENT_LIFETIME (100 * BORA_MICROSECOND)
#define READING_ERROR (10 * BORA_MICROSECOND)
#define READINGS 4

/* Uses the reading that was interrupted least. */
bora_duration bora_measure_wall_offset(const struct bora_simulation *simulation)
{
    bora_duration offset = 0;
    bora_duration shortest = BORA_INFINITE;
    for (int i = 0; i < READINGS; i++) {
        bora_time before = bora_monotonic_time(simulation);
        bora_wall_time wall = bora_wall_clock_time(simulation);
        bora_duration taken = bora_elapsed(before, bora_monotonic_time(simulation));
        if (taken < shortest) {
            shortest = taken;
            offset = wall.ns - (int64_t)bora_after(before, taken / 2).ns;
        }
    }
    return offset;
}

BORA_NOINLINE bora_wall_time bora_steady_clock_check(struct bora_steady_clock *clock,
                                                     bora_steady_time now)
{
    bora_wall_time wall = bora_wall_clock_time(clock->simulation);
    if (wall.ns < now.ns - READING_ERROR || wall.ns > now.ns + READING_ERROR)
        return wall;
    atomic_store_explicit(&clock->trusted_until, bora_after(now, AGREEMENT_LIFETIME),
                          memory_order_relaxed);
    return (bora_wall_time){now.ns};
}
