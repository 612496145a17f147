/* Keeps a sample's path in the cache between the cycles of a control loop. In two idle milliseconds
 * interrupts and the core's other threads evict much of it, so a spinning worker fetches what it
 * has been told of again and again, a line for each idle poll.
 *
 * A prefetch cannot fault, so memory that is freed need not be withdrawn. It is fetched until
 * another region takes its place. The worker's. */
#pragma once

#include "engine/base/util.h"

#define BORA_PREFETCH_REGION_BITS 8
#define BORA_PREFETCH_SAMPLE 256 /* bytes: the start of a sample or a frame */
#define BORA_PREFETCH_RENEWAL (100 * BORA_MILLISECOND)

/* Zeroed is empty. */
struct bora_prefetch_list {
    uintptr_t fetching; /* what is left of a region */
    unsigned next;
    /* Each is a line's address plus a count of lines. It has one place, and evicts another. */
    uintptr_t regions[1 << BORA_PREFETCH_REGION_BITS];
};

/* Whether an object that last named its memory at `*named_at` should do so again, in case that has
 * been evicted or has moved. */
static inline bool bora_prefetch_renewal_is_due(bora_time *named_at, bora_time now)
{
    if (bora_likely(bora_elapsed(*named_at, now) < BORA_PREFETCH_RENEWAL))
        return false;
    *named_at = now;
    return true;
}

/* For up to 3,968 bytes. Another thread that writes to them must win the line back each time. */
static inline void bora_prefetch_add(struct bora_prefetch_list *warmth, const void *start,
                                     size_t size)
{
    uintptr_t offset = (uintptr_t)start % BORA_CACHE_LINE, line = (uintptr_t)start - offset;
    warmth->regions[line * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BORA_PREFETCH_REGION_BITS)] =
        line + (offset + size + BORA_CACHE_LINE - 1) / BORA_CACHE_LINE;
}

/* The same for what lies from `start` to just before `end`, in one object. */
static inline void bora_prefetch_add_range(struct bora_prefetch_list *warmth, const void *start,
                                           const void *end)
{
    bora_prefetch_add(warmth, start, (uintptr_t)end - (uintptr_t)start);
}

/* When idle: goes on by about so many lines. */
static inline void bora_prefetch_lines(struct bora_prefetch_list *warmth, unsigned lines)
{
    for (; lines; lines--) {
        if (warmth->fetching % BORA_CACHE_LINE == 0) {
            warmth->fetching = warmth->regions[warmth->next++ % BORA_LENGTH(warmth->regions)];
            continue;
        }
        __builtin_prefetch((const void *)warmth->fetching); // NOLINT(performance-no-int-to-ptr)
        warmth->fetching += BORA_CACHE_LINE - 1;            /* the next line, and one fewer */
    }
}
