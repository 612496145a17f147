/* What a reader's history knows of a matched writer: whether it is alive, the instances that it has
 * registered, and the coherent set that it is sending. It belongs to the reader's worker. */
#pragma once

#include "engine/history/coherent_set.h"
#include "engine/history/instance.h"
#include "engine/history/write_time.h"
#include "engine/protocol/liveliness.h"

struct bora_matched_writer {
    struct bora_admission *admission;
    struct bora_registration *recent;
    /* Control stores these whenever the writer changes them. Relaxed: each stands alone. */
    _Atomic bora_duration lifespan; /* 0: none */
    _Atomic int32_t strength;
    bool closed;
    bool durable;           /* its samples go by durable_order.h; constant, like the next */
    bool of_service;        /* it is a durability service's */
    bool disposes_on_close; /* control sets it before it orders the closing */
    struct bora_liveliness_monitor liveliness; /* its lease and times are set by the owner */
    struct bora_writer_clock clock;

    struct bora_key guid;
    struct bora_link registrations;
    struct bora_link unregistering_link;
    struct bora_coherent_set set;
    struct bora_group_stream *group; /* with GROUP presentation, or else NULL; constant */
    void (*on_end)(struct bora_matched_writer *writer);

    struct bora_stream *stream;    /* constant */
    uint64_t last_behind;          /* a `durable` one's last sample from before the match */
    struct bora_link durable_link; /* among a reader's services, or in a bora_unacknowledged */
    uint64_t delivered_until;      /* these two are for the latter */
    uint64_t checkpoint;
};

/* Any thread, before the worker sees `writer`, which must be zeroed. It accepts data at once. */
void bora_matched_writer_init(struct bora_matched_writer *writer, struct bora_admission *admission,
                              const struct bora_rtps_guid *guid,
                              void (*on_end)(struct bora_matched_writer *));

/* Reports the writer alive, and starts watching it. */
void bora_matched_writer_open(struct bora_matched_writer *writer, struct bora_context *context);

/* The writer has gone. `on_end` runs once it has left all its instances, and may free it. */
void bora_matched_writer_close(struct bora_matched_writer *writer, struct bora_context *context);

static inline bool bora_matched_writer_is_alive(const struct bora_matched_writer *writer)
{
    return !writer->liveliness.lapsed && !writer->closed;
}

/* NULL if the writer has no such registration or, when adding, if the heap is short. */
struct bora_registration *bora_registration_find(const struct bora_matched_writer *writer,
                                                 const struct bora_instance *instance);
struct bora_registration *bora_registration_add(struct bora_matched_writer *writer,
                                                struct bora_instance *instance);
void bora_registration_remove(struct bora_registration *registration);

/* For a writer that is not alive: the coming sweeps unregister it from all its instances. */
void bora_matched_writer_unregister_all(struct bora_matched_writer *writer,
                                        struct bora_context *context);

/* The admission's `sweep`. Ends a bounded number of such writers' registrations. */
void bora_matched_writers_sweep(struct bora_timer *timer, struct bora_context *context);
