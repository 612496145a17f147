/* A received sample. It starts as a description on the worker's stack, and is given a block of the
 * reader's heap only if something keeps it. */
#pragma once

#include "engine/base/heap.h"
#include "engine/protocol/context.h"

#define BORA_MAX_SAMPLE_SIZE (64u << 20)

struct bora_sample {
    struct bora_sample *next; /* for whichever list holds it */
    const uint8_t *payload;
    uint32_t size;
    uint32_t traits;
    /* The receive buffer that the payload lies in. NULL if it lies in this sample's block or, while
     * the sample has no block, in memory that cannot be kept. */
    struct bora_buffer *buffer;
    uint32_t block_size; /* 0 while on the stack */
    uint32_t lost;
    uint64_t sequence;
    int64_t source_time;
    uint64_t receive_time;
    struct bora_rtps_guid writer;
    struct bora_key key_hash;

    struct bora_instance *instance; /* in a keep-last history */
    struct bora_assembly *assembly; /* while fragments are missing */
    uint64_t gap_end;               /* if not 0, no sample: sequences up to here will never come */
};

/* Copies a description into a block with `extra` bytes after it, and no payload. NULL if the heap
 * is short. */
static inline struct bora_sample *
bora_sample_allocate(struct bora_heap *heap, const struct bora_sample *description, size_t extra)
{
    struct bora_sample *sample = bora_heap_allocate(heap, sizeof *sample + extra);
    if (bora_likely(sample)) {
        *sample = *description;
        sample->block_size = (uint32_t)(sizeof *sample + extra);
    }
    return sample;
}

/* Makes a sample outlive its datagram: by a reference to its buffer, or else by a copy. Returns one
 * that has a block as it is. NULL if the heap is short. */
static inline struct bora_sample *
bora_sample_keep(struct bora_heap *heap, struct bora_sample *sample, struct bora_context *context)
{
    if (sample->block_size)
        return sample;
    struct bora_sample *kept =
        bora_sample_allocate(heap, sample, sample->buffer ? 0 : sample->size);
    if (bora_unlikely(!kept))
        return NULL;
    if (bora_likely(kept->buffer)) {
        bora_buffer_retain(kept->buffer);
    } else {
        kept->payload = memcpy(kept + 1, sample->payload, sample->size);
        bora_count(context, BORA_COUNT_COPIED);
    }
    return kept;
}

/* The heap's owner. */
static inline void bora_sample_free(struct bora_heap *heap, struct bora_sample *sample)
{
    if (sample->buffer)
        bora_buffer_release(sample->buffer);
    bora_heap_free(heap, sample, sample->block_size);
}
