/* RCU-style read-side critical sections, which let control take something away from running queues:
 * a socket, a device's rings.
 *
 * A queue looks the thing up and uses it inside a read section. Control unpublishes it, waits for
 * the sections under way, and may then destroy it. The queue pays two plain stores and never waits.
 * Unlike with the engine's QSBR, a queue that nobody is polling holds nothing up and need not say
 * so, and control can wait on the spot. */
#pragma once

#include "pmd/os/error.h"

#include <stdatomic.h>
#include <stdint.h>

struct bora_read_section {
    _Atomic uint32_t sequence; /* odd while inside */
};

static inline void bora_read_section_enter(struct bora_read_section *section)
{
    uint32_t sequence = atomic_load_explicit(&section->sequence, memory_order_relaxed);
    /* Release, as in bora_read_section_leave(): the waiter may see this store instead of that one.
     */
    atomic_store_explicit(&section->sequence, sequence + 1, memory_order_release);
    /* The membarrier in bora_read_section_wait() turns this into a full fence when one is needed.
     */
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void bora_read_section_leave(struct bora_read_section *section)
{
    uint32_t sequence = atomic_load_explicit(&section->sequence, memory_order_relaxed);
    /* Pairs with the acquires in bora_read_section_wait(): use comes before destruction. */
    atomic_store_explicit(&section->sequence, sequence + 1, memory_order_release);
}

/* Once before the first wait; repeats are harmless. */
int bora_read_section_prepare(struct bora_error *error);

/* Returns when the queue can no longer be using what the caller has already unpublished. */
void bora_read_section_wait(const struct bora_read_section *section);
