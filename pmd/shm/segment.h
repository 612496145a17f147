/* The memory that one process writes rings in for another. It has no name, so it goes when both
 * have let go of it, however they end. Not for workers. */
#pragma once

#include "pmd/shm/ring.h"

struct bora_segment {
    uint8_t *memory; /* NULL if there is none */
    unsigned rings;
    unsigned chunks; /* in each */
};

/* How many chunks a spec's ring= asks for; 0 megabytes means the default. */
uint16_t bora_segment_chunks(uint32_t megabytes);

/* Returns a descriptor for the other process, which the caller closes, or a negative errno. */
int bora_segment_create(struct bora_segment *segment, unsigned rings, unsigned chunks,
                        struct bora_error *error);

/* Maps another process's segment, unless touching it could ever fault: -EPROTO if it is not what
 * it is said to be, or could shrink. */
int bora_segment_join(struct bora_segment *segment, int fd, unsigned rings, unsigned chunks,
                      struct bora_error *error);

/* Makes all of it resident, so that no worker faults on it. It is only advice. */
void bora_segment_populate(const struct bora_segment *segment);

/* Accepts a zeroed one. */
void bora_segment_leave(struct bora_segment *segment);

static inline void *bora_segment_ring(const struct bora_segment *segment, unsigned index)
{
    return segment->memory + index * bora_ring_footprint(segment->chunks);
}
