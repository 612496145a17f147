/* What a reader does with each sample that its writers deliver: checks and filters it, finds its
 * instance, applies the QoS policies, and passes it to the history or to an inline callback.
 * Everything here belongs to the topic's home worker. */
#pragma once

#include "engine/history/durable_order.h"
#include "engine/history/matched_writer.h"
#include "engine/history/payload.h"
#include "engine/history/reader_history.h"
#include "engine/history/reader_timers.h"

struct bora_admission {
    /* Set by the owner. */
    struct bora_payload_functions type;
    /* These may be NULL. An entry that is consumed does not go through the history. */
    bool (*filter)(struct bora_admission *admission, const struct bora_sample *sample);
    void (*consume)(struct bora_admission *admission, const struct bora_sample *entry,
                    uint32_t states);
    struct bora_stateful_reader *reader;
    struct bora_statuses *statuses;
    bool keyed;
    bool instance_events; /* the application is shown state changes */
    bool reliable;
    bool exclusive;
    bool by_source_time;
    bool coherent;
    bool stages;     /* it is coherent, or its writers have group streams */
    bool of_service; /* each value must go by the reader's `deliver`, and never by a receive flow */
    bora_wall_time (*wall_time)(struct bora_admission *admission);
    void (*on_overdue)(struct bora_admission *admission, enum bora_event event);

    bool opaque; /* keyed but untyped: all is one instance, and state changes pass as values */
    bool checks_each_value; /* some policy must see every value */
    bool closed;            /* there is no consumer any more, so instances need no final entry */
    struct bora_reader_timers timers;
    uint64_t staged;                /* counted entries in unfinished coherent sets */
    struct bora_link unregistering; /* matched writers whose registrations are being ended */
    struct bora_link draining;      /* those that first wait for a decision on what they staged */
    uint64_t undecided; /* counted entries that are staged, and not of unfinished sets */
    struct bora_timer sweep;
    const struct bora_converter *converter; /* the owner's, for streams that have an encoding */

    struct bora_reader_history history;
    struct bora_durable_order durable; /* set up by the owner */
};

/* Any thread, once the owner's fields and the history are set up. `watchdog` 0 is none. */
void bora_admission_init(struct bora_admission *admission, const struct bora_reader_timing *timing,
                         bora_duration watchdog);

/* Arms the watchdog. */
void bora_admission_start(struct bora_admission *admission, struct bora_context *context);

void bora_admission_set_timing(struct bora_admission *admission,
                               const struct bora_reader_timing *timing,
                               struct bora_context *context);

/* Once every matched writer is closed and there is no consumer. Does a bounded amount of work; true
 * once nothing is left. */
bool bora_admission_close(struct bora_admission *admission, struct bora_context *context);

/* A stateful reader's `deliver`. */
enum bora_delivery bora_admit(struct bora_stateful_reader *reader, struct bora_stream *stream,
                              struct bora_sample *sample, struct bora_context *context);

/* The rest of bora_admit(), for a sample that has its write time and is in the local encoding. */
enum bora_delivery bora_admit_dated(struct bora_stream *stream, struct bora_sample *sample,
                                    struct bora_context *context);

/* Passes on an entry that was held back, as a member of a set or only for its turn. */
void bora_admit_staged(struct bora_matched_writer *writer, struct bora_sample *entry, bool in_set,
                       struct bora_context *context);

/* Whether no policy applies to the writer's values. The answer holds for as long as the worker does
 * nothing but admit them. */
static inline bool bora_matched_writer_is_plain(const struct bora_matched_writer *writer)
{
    const struct bora_admission *admission = writer->admission;
    return !(admission->checks_each_value | admission->stages | admission->opaque |
             writer->liveliness.lapsed | writer->durable) &&
           !admission->filter && !atomic_load_explicit(&writer->lifespan, memory_order_relaxed);
}

/* A shorter bora_admit() for such a writer's value that is valid, is of a registered instance and
 * has room. False for any other, which must then go to bora_admit(). */
bool bora_admit_plain(struct bora_matched_writer *writer, struct bora_sample *value,
                      struct bora_context *context);
