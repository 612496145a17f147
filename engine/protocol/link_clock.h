/* When the link will have sent all that it has been given, worked out from its speed. Writers hold
 * bulk data back by it, so that an urgent sample never finds a long queue in the NIC. */
#pragma once

#include "engine/base/util.h"

#include <stdatomic.h>

/* Ethernet's preamble, header, checksum and gap, and the IP and UDP headers. */
#define BORA_FRAME_OVERHEAD 66

/* Shared by a port's workers. Both are relaxed: they only pace. */
struct bora_link_clock {
    _Atomic uint64_t picoseconds_per_byte; /* control writes; 0 if the speed is unknown */
    _Atomic uint64_t idle_at;
};

static inline void bora_link_clock_set_speed(struct bora_link_clock *link, uint64_t bits_per_second)
{
    uint64_t picoseconds = bits_per_second ? 8000 * BORA_SECOND / bits_per_second : 0;
    if (atomic_load_explicit(&link->picoseconds_per_byte, memory_order_relaxed) != picoseconds)
        atomic_store_explicit(&link->picoseconds_per_byte, picoseconds, memory_order_relaxed);
}

static inline uint64_t bora_link_clock_rate(const struct bora_link_clock *link)
{
    return link ? atomic_load_explicit(&link->picoseconds_per_byte, memory_order_relaxed) : 0;
}

static inline uint64_t bora_link_clock_idle_at(const struct bora_link_clock *link, uint64_t now)
{
    return bora_max(atomic_load_explicit(&link->idle_at, memory_order_relaxed), now);
}

static inline void bora_link_clock_charge(struct bora_link_clock *link, uint64_t duration,
                                          uint64_t now)
{
    uint64_t idle_at = atomic_load_explicit(&link->idle_at, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(&link->idle_at, &idle_at,
                                                  bora_max(idle_at, now) + duration,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
}
