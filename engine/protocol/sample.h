/* A received sample. It starts as a description on the worker's stack, and is given a block of the
 * reader's heap only if something keeps it. */
#pragma once

#include "engine/base/heap.h"
#include "engine/protocol/context.h"

/* A block ends with a copy of this inline QoS, if its sample has any of it. */
#define BORA_TRAILER_TRAITS (BORA_IN_GROUP | BORA_HAS_IDENTITIES)
#define BORA_TRAILER_SIZE (sizeof(struct bora_group_info) + BORA_IDENTITIES_SIZE)

#define BORA_MAX_SAMPLE_SIZE (64u << 20)

/* On this host's monotonic clock, but signed: a peer may have written before that clock started. */
typedef struct {
    int64_t ns;
} bora_past_time;

#define BORA_UNDATED ((bora_past_time){INT64_MIN}) /* before any other */

static inline bora_past_time bora_as_past(bora_time time)
{
    return (bora_past_time){(int64_t)time.ns};
}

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
    bora_wall_time source_time;
    bora_time receive_time;
    union {
        bora_steady_time steady_time; /* with BORA_HAS_WRITE_TIME, until BORA_DATED */
        bora_past_time write_time;    /* from then on */
    };
    struct bora_rtps_guid writer;
    struct bora_key key_hash;

    union {
        struct bora_assembly *assembly; /* while fragments are missing */
        uint64_t order; /* as an entry: its place among all its subscriber's, or 0 */
    };
    union {
        uint64_t gap_end;     /* if not 0, no sample: sequences up to here will never come */
        uint64_t accepted_by; /* once it is in a reader's cache: see read_condition.h */
    };
    union {
        uint64_t coherent_set; /* with BORA_IN_SET, until it enters a history */
        uint64_t arrival;      /* from then on: its place among all the reader's entries */
    };

    /* As an entry of a history. */
    struct bora_instance *instance;
    uint64_t life;           /* of the instance, once this had entered */
    bora_time expires_at;    /* 0: never */
    _Atomic uint32_t shares; /* holders beyond the first */
    union {
        struct bora_link cache_link;
        struct bora_identity_bytes identities; /* while on the stack; a block ends with a copy */
    };
    union {
        struct bora_link instance_link;
        const struct bora_group_info *group;   /* while on the stack, likewise */
        struct bora_matched_writer *staged_by; /* while a group stream has it */
    };
};

/* Fills in what a submessage or change says. It is no initialiser, to save zeroing the rest. */
static inline void bora_sample_describe(struct bora_sample *sample, const struct bora_data *data,
                                        struct bora_buffer *buffer)
{
    sample->payload = data->payload;
    sample->size = data->size;
    sample->traits = data->traits;
    sample->buffer = buffer;
    sample->block_size = sample->lost = 0;
    sample->sequence = data->sequence;
    sample->key_hash = data->key_hash;
    sample->assembly = NULL;
    sample->gap_end = 0;
    sample->expires_at = BORA_TIME_ZERO;
    sample->coherent_set = bora_unlikely(data->traits & BORA_IN_SET) ? data->coherent_set : 0;
    sample->steady_time = bora_unlikely(data->traits & BORA_HAS_WRITE_TIME) ? data->write_time
                                                                            : (bora_steady_time){0};
    if (bora_unlikely(data->traits & BORA_TRAILER_TRAITS)) {
        sample->identities = data->identities;
        sample->group = &data->group;
    }
}

static inline struct bora_identity_bytes bora_identities_of(const struct bora_sample *sample)
{
    if (!sample->block_size)
        return sample->identities;
    return bora_identities_at((const uint8_t *)sample + sample->block_size - BORA_IDENTITIES_SIZE);
}

static inline struct bora_group_info bora_group_info_of(const struct bora_sample *sample)
{
    struct bora_group_info info;
    const uint8_t *stored = (const uint8_t *)sample + sample->block_size;
    memcpy(&info, sample->block_size ? stored - BORA_TRAILER_SIZE : (const uint8_t *)sample->group,
           sizeof info);
    return info;
}

/* For a sample whose block ends with room for it. */
static inline void bora_sample_copy_trailer(struct bora_sample *sample,
                                            const struct bora_sample *description)
{
    uint8_t *end = (uint8_t *)sample + sample->block_size;
    if (description->traits & BORA_IN_GROUP) {
        struct bora_group_info info = bora_group_info_of(description);
        memcpy(end - BORA_TRAILER_SIZE, &info, sizeof info);
    }
    if (!(description->traits & BORA_HAS_IDENTITIES))
        return;
    sample->traits = (sample->traits & ~(uint32_t)BORA_IDENTITY_TRAITS) |
                     (description->traits & BORA_IDENTITY_TRAITS);
    bora_identities_store(end - BORA_IDENTITIES_SIZE, bora_identities_of(description),
                          description->traits);
}

/* Any holder, to add another. */
static inline void bora_sample_share(struct bora_sample *sample)
{
    atomic_fetch_add_explicit(&sample->shares, 1, memory_order_relaxed);
}

/* Any holder. True for the last, whose acquire pairs with the others' releases here. */
static inline bool bora_sample_unshare(struct bora_sample *sample)
{
    return bora_likely(!atomic_load_explicit(&sample->shares, memory_order_acquire)) ||
           !atomic_fetch_sub_explicit(&sample->shares, 1, memory_order_acq_rel);
}

static inline struct bora_sample *
bora_sample_copy(struct bora_heap *heap, const struct bora_sample *description, size_t extra)
{
    struct bora_sample *sample = bora_heap_allocate(heap, sizeof *sample + extra);
    if (bora_likely(sample)) {
        memcpy(sample, description, offsetof(struct bora_sample, shares));
        atomic_init(&sample->shares, 0);
        sample->block_size = (uint32_t)(sizeof *sample + extra);
    }
    return sample;
}

/* Copies a description into a block with `extra` bytes after it, and no payload. NULL if the heap
 * is short. */
static inline struct bora_sample *
bora_sample_allocate(struct bora_heap *heap, const struct bora_sample *description, size_t extra)
{
    if (bora_likely(!(description->traits & BORA_TRAILER_TRAITS)))
        return bora_sample_copy(heap, description, extra);
    struct bora_sample *sample = bora_sample_copy(heap, description, extra + BORA_TRAILER_SIZE);
    if (sample)
        bora_sample_copy_trailer(sample, description);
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
    } else if (sample->size) {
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
