/* What a reader holds of one writer beyond a missing sample, in sequence order: whole samples,
 * partial ones and gaps. */
#pragma once

#include "engine/protocol/sample.h"

#define BORA_REORDER_SAMPLES 8192
#define BORA_REORDER_BYTES (16u << 20)

struct bora_reorder {
    struct bora_sample *first;
    struct bora_sample *last;
    struct bora_sample *before_place; /* where the last search ended; NULL at the front */
    uint32_t count;
    uint64_t bytes;
    uint64_t *reader_bytes; /* of all the reader's writers */
};

static inline bool bora_reorder_has_room(const struct bora_reorder *reorder, size_t size)
{
    return reorder->count < BORA_REORDER_SAMPLES && reorder->bytes + size <= BORA_REORDER_BYTES;
}

/* Moves to where `sequence` belongs, and returns the entry that has it, if any. */
struct bora_sample *bora_reorder_seek(struct bora_reorder *reorder, uint64_t sequence);

static inline void bora_reorder_rewind(struct bora_reorder *reorder)
{
    reorder->before_place = NULL;
}

/* These act at the place that was last sought. */
void bora_reorder_insert(struct bora_reorder *reorder, struct bora_sample *sample);
struct bora_sample *bora_reorder_remove(struct bora_reorder *reorder);

/* Frees every entry below `sequence`. */
void bora_reorder_drop_below(struct bora_reorder *reorder, struct bora_heap *heap,
                             uint64_t sequence);
