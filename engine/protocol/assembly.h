/* Puts a fragmented sample together, in one contiguous block, from fragments in any order. */
#pragma once

#include "engine/protocol/sample.h"

/* Bounds the bitmap that a peer can make a worker clear. */
#define BORA_MAX_FRAGMENTS (1u << 20)

struct bora_assembly {
    uint32_t fragment_size;
    uint32_t fragment_count;
    uint32_t missing;
    uint32_t first_missing;
    uint32_t announced; /* the writer has said that it sent this many */
    uint64_t received[];
};

/* An empty sample that `fragment` is part of. NULL if the heap is short. */
struct bora_sample *bora_assembly_start(struct bora_heap *heap,
                                        const struct bora_sample *description,
                                        const struct bora_data *fragment);

/* Copies in what is new. Once nothing is missing, the sample's `assembly` is NULL. False if the
 * fragment disagrees with earlier ones about the sample. */
bool bora_assembly_add(struct bora_sample *sample, const struct bora_sample *description,
                       const struct bora_data *fragment);

/* The next set of missing fragments between `from` and `last`. False if there are none. */
bool bora_assembly_missing(const struct bora_assembly *assembly, uint32_t from, uint32_t last,
                           struct bora_number_set *missing);
