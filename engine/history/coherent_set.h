/* Holds back a coherent set until it is known to be whole (RTPS 2.5, 8.7.5). Its samples name the
 * sequence number of its first, and it ends with the next sample that does not. */
#pragma once

#include "engine/protocol/stateful_reader.h"

#define BORA_MAX_COHERENT_SAMPLES 16384

struct bora_coherent_set {
    uint64_t first; /* the sequence number that names it; 0 outside a set */
    uint64_t next;
    bool broken;
    uint32_t count;
    struct bora_sample *oldest;
    struct bora_sample *newest;
};

/* Call before admitting a sample. Passes on the set that the sample ends, if any. False if the
 * sample is of a set that can no longer be whole. */
bool bora_coherent_set_advance(struct bora_matched_writer *writer, struct bora_stream *stream,
                               struct bora_sample *sample, struct bora_context *context);
void bora_coherent_set_add(struct bora_matched_writer *writer, struct bora_sample *entry);

/* Drops the unfinished set, and returns how many samples it had. */
uint32_t bora_coherent_set_abandon(struct bora_matched_writer *writer,
                                   struct bora_context *context);
