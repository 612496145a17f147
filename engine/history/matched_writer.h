/* A matched writer as one reader's history knows it: whether it is alive, the instances that it has
 * registered, and the coherent set that it is sending. It belongs to the reader's worker. */
#pragma once

#include "engine/history/write_time.h"
#include "engine/protocol/liveliness.h"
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

struct bora_matched_writer {
    struct bora_admission *admission;
    struct bora_registration *recent;
    /* Control stores these whenever the writer changes them. Relaxed: each stands alone. */
    _Atomic bora_duration lifespan; /* 0: none */
    _Atomic int32_t strength;
    bool closed;
    bool disposes_on_close;                    /* control sets it before it has the source closed */
    struct bora_liveliness_monitor liveliness; /* its lease and its signs are set by the owner */
    struct bora_writer_clock clock;

    struct bora_key guid;
    struct bora_link registrations;
    struct bora_link unregistering_link;
    struct bora_coherent_set set;
    void (*on_end)(struct bora_matched_writer *writer);
};

/* Any thread, before the worker sees the source, which must be zeroed. It accepts data at once. */
void bora_matched_writer_init(struct bora_matched_writer *writer, struct bora_admission *admission,
                              const struct bora_rtps_guid *guid,
                              void (*on_end)(struct bora_matched_writer *));

/* Reports the writer alive, and starts watching it. */
void bora_matched_writer_open(struct bora_matched_writer *writer, struct bora_context *context);

/* The writer has gone. `on_end` runs once it has left all its instances, and may free the source.
 */
void bora_matched_writer_close(struct bora_matched_writer *writer, struct bora_context *context);

static inline bool bora_matched_writer_is_alive(const struct bora_matched_writer *writer)
{
    return !writer->liveliness.lapsed && !writer->closed;
}
