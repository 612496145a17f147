/* A statistic that one thread writes and any thread may read. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Relaxed on both sides: a counter orders nothing. */
typedef _Atomic uint64_t bora_counter;

static inline uint64_t bora_counter_read(const bora_counter *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

/* Owning thread only, so it needs no locked instruction. */
static inline void bora_counter_add(bora_counter *counter, uint64_t amount)
{
    atomic_store_explicit(counter, bora_counter_read(counter) + amount, memory_order_relaxed);
}

/* A gauge is a plain variable that other threads may read. Its owner reads it directly, but must
 * store through this. Relaxed, as a counter is. */
static inline void bora_gauge_set(uint64_t *gauge, uint64_t value)
{
    __atomic_store_n(gauge, value, __ATOMIC_RELAXED);
}

static inline uint64_t bora_gauge_read(const uint64_t *gauge)
{
    return __atomic_load_n(gauge, __ATOMIC_RELAXED);
}
