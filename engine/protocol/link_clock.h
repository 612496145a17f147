/* When each link will have sent all that it has been given, worked out from its speed. Writers hold
 * bulk data back by it, so that an urgent sample never finds a long queue in a NIC. */
#pragma once

#include "engine/base/util.h"
#include "pmd/port/port.h"

#include <stdatomic.h>

/* Ethernet's preamble, header, checksum and gap, and the IP and UDP headers. */
#define BORA_FRAME_OVERHEAD 66

/* Shared by a port's workers. All are relaxed: they only pace. Control writes the rates, which are
 * in picoseconds per byte, and 0 if the speed is unknown. */
struct bora_link_clock {
    _Atomic uint64_t slowest_rate;
    _Atomic unsigned count; /* of links, up to the last that has had a speed */
    struct {
        _Atomic uint64_t rate;
        _Atomic bora_time idle_at;
        _Atomic uint32_t own_ip; /* what is sent there stays within the host */
    } links[BORA_MAX_MEMBERS];
};

static inline uint64_t bora_link_rate(const struct bora_link_clock *clock, unsigned member)
{
    return atomic_load_explicit(&clock->links[member].rate, memory_order_relaxed);
}

static inline unsigned bora_link_count(const struct bora_link_clock *clock)
{
    return atomic_load_explicit(&clock->count, memory_order_relaxed);
}

static inline void bora_link_clock_set_speed(struct bora_link_clock *clock, unsigned member,
                                             uint64_t bits_per_second)
{
    uint64_t rate = bits_per_second ? 8000 * BORA_SECOND / bits_per_second : 0;
    if (bora_link_rate(clock, member) == rate)
        return;
    atomic_store_explicit(&clock->links[member].rate, rate, memory_order_relaxed);
    if (member >= bora_link_count(clock))
        atomic_store_explicit(&clock->count, member + 1, memory_order_relaxed);
    for (unsigned other = 0; other < BORA_MAX_MEMBERS; other++)
        rate = bora_max(rate, bora_link_rate(clock, other));
    atomic_store_explicit(&clock->slowest_rate, rate, memory_order_relaxed);
}

/* Of the slowest link; 0 if none has a speed. */
static inline uint64_t bora_link_clock_rate(const struct bora_link_clock *clock)
{
    return clock ? atomic_load_explicit(&clock->slowest_rate, memory_order_relaxed) : 0;
}
