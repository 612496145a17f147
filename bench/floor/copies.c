#include "bench/floor/copies.h"

#include "pmd/net/checksum.h"
#include "pmd/os/memory.h"

#include <err.h>
#include <stdlib.h>

#define SUM_AT (BORA_HEADERS_SIZE - 2)

void bora_floor_copies_init(struct bora_floor_copies *copies, size_t sample_size)
{
    /* The last fragment may run over. */
    *copies = (struct bora_floor_copies){.size = sample_size,
                                         .original = bora_memory_map(sample_size),
                                         .serialised = bora_memory_map(sample_size + UINT16_MAX)};
    if (!copies->original || !copies->serialised)
        errx(EXIT_FAILURE, "out of memory");
}

static uint8_t *next_fragment(struct bora_floor_copies *copies, uint32_t size)
{
    uint8_t *fragment = copies->serialised + copies->offset;
    copies->offset = copies->offset + size < copies->size ? copies->offset + size : 0;
    return fragment;
}

static uint16_t sum_of(const uint8_t *frame, uint32_t size)
{
    return bora_checksum_sum(frame + BORA_HEADERS_SIZE, size - BORA_HEADERS_SIZE);
}

void bora_floor_fill(struct bora_floor_copies *copies, uint8_t *frame, uint32_t size)
{
    if (copies->offset == 0)
        memcpy(copies->serialised, copies->original, copies->size);
    uint32_t payload = size - BORA_FLOOR_FRAGMENT_OVERHEAD;
    memcpy(frame + BORA_FLOOR_FRAGMENT_OVERHEAD, next_fragment(copies, payload), payload);
    bora_net_put16(frame + SUM_AT, sum_of(frame, size));
}

uint32_t bora_floor_drain(struct bora_floor_copies *copies, const uint8_t *frame, uint32_t size)
{
    if (size <= BORA_FLOOR_FRAGMENT_OVERHEAD ||
        sum_of(frame, size) != bora_net_get16(frame + SUM_AT))
        return 0;
    uint32_t payload = size - BORA_FLOOR_FRAGMENT_OVERHEAD;
    memcpy(next_fragment(copies, payload), frame + BORA_FLOOR_FRAGMENT_OVERHEAD, payload);
    return payload;
}
