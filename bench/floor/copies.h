/* The copies and checksums that no DDS can avoid for a fragmented sample, without the protocol. The
 * sender serialises it, and then copies and sums each fragment; the receiver sums and copies. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Ethernet, IP, UDP, and RTPS with a timestamp and one DATA_FRAG. */
#define BORA_FLOOR_FRAGMENT_OVERHEAD 110

struct bora_floor_copies {
    size_t size;
    size_t offset;
    uint8_t *original;
    uint8_t *serialised;
};

/* A failure ends the program. The memory lasts as long as the process. */
void bora_floor_copies_init(struct bora_floor_copies *copies, size_t sample_size);

/* Both take a whole frame, which is longer than the overhead. The second returns its payload's
 * size, or 0 if the sum is wrong. */
void bora_floor_fill(struct bora_floor_copies *copies, uint8_t *frame, uint32_t size);
uint32_t bora_floor_drain(struct bora_floor_copies *copies, const uint8_t *frame, uint32_t size);
