/* Copies of a writer's changes in the encodings of readers that cannot take them as they are. A
 * copy is made when it is to be sent, so late joiners and repairs need nothing from the writing
 * thread. The last few are kept, so that a large one is not made again for each fragment. All of it
 * belongs to the writer's agent. */
#pragma once

#include "engine/base/heap.h"
#include "engine/protocol/change.h"
#include "engine/wire/encoding.h"

#define BORA_KEPT_COPIES 8

struct bora_copy {
    struct bora_change *change;
    uint32_t block_size;
    uint32_t encoding;
};

struct bora_conversions {
    unsigned count;
    /* Set by the owner, if any reader is to have an encoding. */
    const struct bora_converter *converter;
    struct bora_heap *heap;
    struct bora_copy copies[BORA_KEPT_COPIES]; /* the most recently used first */
};

/* Encoding 0 takes anything that the writer writes. */
static inline bool bora_change_suits(const struct bora_change *change, unsigned encoding)
{
    return bora_likely(!encoding) || !change->size || bora_version_of(change->payload) == encoding;
}

/* For a change that does not suit. The copy lasts until the next call, and is in no list. If the
 * value has no such form, it is empty and BORA_NOT_UNDERSTOOD. NULL if the heap is short. */
const struct bora_change *bora_convert_change(struct bora_conversions *conversions,
                                              const struct bora_change *change, unsigned encoding);

void bora_conversions_clear(struct bora_conversions *conversions);
