/* Between a control loop's cycles, the lines that a ring's next record will fill are evicted, or
 * are still shared with the reader from the last lap. An idle writer takes them ahead of time. */
#pragma once

#include "pmd/shm/ring.h"

#define BORA_SHARE_PREFETCHED \
    256 /* bytes: a small sample's record, and the next one's first word */

/* The first line is left alone, since the reader polls it. */
static inline void bora_share_prefetch(const struct bora_ring_writer *writer)
{
    const uint8_t *record = writer->chunk + writer->offset;
    for (unsigned at = 64; at < BORA_SHARE_PREFETCHED; at += 64)
#ifdef __x86_64__ /* where the compiler would fetch only to read, unless built for a newer CPU */
        __asm__("prefetchw %0" : : "m"(record[at]));
#else
        __builtin_prefetch(record + at, 1);
#endif
}
