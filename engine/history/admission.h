/* What a reader makes of each sample that its writers deliver: checks and filters it, finds its
 * instance, applies the QoS policies, and sends it on through the history or to an inline callback.
 * Everything here belongs to the topic's home worker. */
#pragma once

#include "engine/history/matched_writer.h"
#include "engine/history/payload.h"
#include "engine/history/reader_history.h"

/* The policies that can change while a reader lives. In nanoseconds; 0 is off. */
struct bora_reader_timing {
    bora_duration deadline;
    bora_duration separation;
    bora_duration purge_disposed;
    bora_duration purge_no_writers;
};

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
    bool instance_events; /* the application is shown notices */
    bool reliable;
    bool exclusive;
    bool by_source_time;
    bool coherent;
    bora_wall_time (*wall_time)(struct bora_admission *admission);
    void (*on_overdue)(struct bora_admission *admission, enum bora_event event);

    bool opaque;            /* keyed but untyped: all is one instance, and notices pass as values */
    bool checks_each_value; /* some policy must see every value */
    bool closed;            /* there is no consumer any more, so instances go without a farewell */
    bora_duration separation; /* the time-based filter's; 0 is off */
    struct bora_aging deadlines;
    struct bora_aging watchdog;
    struct bora_aging time_filter; /* of the values that the time-based filter withholds */
    struct bora_aging disposed_purge;
    struct bora_aging no_writers_purge;
    struct bora_age watchdog_age; /* stands in with the watchdog while no instance is alive */
    uint64_t alive_instances;
    bora_time heard_at;             /* kept only for the watchdog */
    uint64_t staged;                /* counted entries in unfinished coherent sets */
    struct bora_link unregistering; /* sources whose registrations are being ended */
    struct bora_timer sweep;
    const struct bora_converter *converter; /* the owner's, for streams that have an encoding */
    struct bora_timer expiry; /* has the consumer of a full history clear out what has expired */

    struct bora_reader_history history;
};

/* Any thread, once the owner's fields and the history are set up. `watchdog` 0 is none. */
void bora_admission_init(struct bora_admission *admission, const struct bora_reader_timing *timing,
                         bora_duration watchdog);

/* Arms the watchdog. */
void bora_admission_start(struct bora_admission *admission, struct bora_context *context);

void bora_admission_set_timing(struct bora_admission *admission,
                               const struct bora_reader_timing *timing,
                               struct bora_context *context);

/* Once every source is closed and there is no consumer. Does a bounded amount of work; true once
 * nothing is left. */
bool bora_admission_close(struct bora_admission *admission, struct bora_context *context);

/* A stateful reader's `deliver`. */
enum bora_delivery bora_admit(struct bora_stateful_reader *reader, struct bora_stream *stream,
                              struct bora_sample *sample, struct bora_context *context);

/* Whether no policy has anything to say about the source's values, until the worker does something
 * else than admit them. */
static inline bool bora_matched_writer_is_plain(const struct bora_matched_writer *writer)
{
    const struct bora_admission *admission = writer->admission;
    return !(admission->checks_each_value | admission->coherent | admission->opaque |
             writer->liveliness.lapsed) &&
           !admission->filter && !atomic_load_explicit(&writer->lifespan, memory_order_relaxed);
}

/* What bora_admit() does with a value from such a source, if it is sound, its instance is
 * registered and there is room. Otherwise false, and it can be offered to that. */
bool bora_admit_plain(struct bora_matched_writer *writer, struct bora_sample *value,
                      struct bora_context *context);
