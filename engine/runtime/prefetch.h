/* Keeps a sample's path in the cache between the cycles of a control loop. In two idle milliseconds
 * interrupts and the core's other threads evict much of it. So the path adds its memory to a list,
 * which a spinning worker prefetches again and again, a line for each idle poll.
 *
 * A prefetch cannot fault, so freed memory need not be removed from the list. Only the worker uses
 * it. */
#pragma once

#include "engine/base/util.h"

#define BORA_PREFETCH_REGION_BITS 8
#define BORA_PREFETCH_SAMPLE 256 /* bytes: the start of a sample or a frame */
#define BORA_PREFETCH_RENEWAL (100 * BORA_MILLISECOND)

/* Zeroed is empty. */
struct bora_prefetch_list {
    uintptr_t fetching; /* what is left of a region */
    unsigned next;
    /* Each is a line's address plus a count of lines. Its hash gives its index, and it replaces
     * what is there. */
    uintptr_t regions[1 << BORA_PREFETCH_REGION_BITS];
};

/* Whether an object that last added its memory at `*added_at` should do so again, since another
 * region may have replaced it. */
static inline bool bora_prefetch_renewal_is_due(bora_time *added_at, bora_time now)
{
    if (bora_likely(bora_elapsed(*added_at, now) < BORA_PREFETCH_RENEWAL))
        return false;
    *added_at = now;
    return true;
}

/* For up to 3,968 bytes. Another thread that writes to them must win the line back each time. */
static inline void bora_prefetch_add(struct bora_prefetch_list *prefetch, const void *start,
                                     size_t size)
{
    uintptr_t offset = (uintptr_t)start % BORA_CACHE_LINE, line = (uintptr_t)start - offset;
    prefetch->regions[line * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BORA_PREFETCH_REGION_BITS)] =
        line + (offset + size + BORA_CACHE_LINE - 1) / BORA_CACHE_LINE;
}

/* The same for what lies from `start` to just before `end`, in one object. */
static inline void bora_prefetch_add_range(struct bora_prefetch_list *prefetch, const void *start,
                                           const void *end)
{
    bora_prefetch_add(prefetch, start, (uintptr_t)end - (uintptr_t)start);
}

/* When idle: prefetches about that many more lines of the list. */
static inline void bora_prefetch_lines(struct bora_prefetch_list *prefetch, unsigned lines)
{
    for (; lines; lines--) {
        if (prefetch->fetching % BORA_CACHE_LINE == 0) {
            prefetch->fetching =
                prefetch->regions[prefetch->next++ % BORA_LENGTH(prefetch->regions)];
            continue;
        }
        __builtin_prefetch((const void *)prefetch->fetching); // NOLINT(performance-no-int-to-ptr)
        prefetch->fetching += BORA_CACHE_LINE - 1;            /* the next line, and one fewer */
    }
}
