/* The RTPS stateful writer (RTPS 2.5, 8.4.9): sends changes to matched readers, and repairs their
 * losses. Everything here belongs to one agent.
 *
 * The owner supplies `job`, which adds a batch of changes when the last has gone, calls
 * bora_stateful_writer_run(), and collects what the history released. */
#pragma once

#include "engine/protocol/conversion.h"
#include "engine/protocol/fragment_size.h"
#include "engine/protocol/periodicity.h"
#include "engine/protocol/stateful_reader.h"
#include "engine/protocol/transmit.h"
#include "engine/protocol/writer_history.h"

#define BORA_FRAGMENT_REQUESTS 24 /* as many as a Bora reader makes at once */
#define BORA_RECENT_REPAIRS 64

/* The first guess at a round trip, and what is allowed for scheduling on top of any. */
#define BORA_ROUND_TRIP_MARGIN (300 * BORA_MICROSECOND)

enum bora_multicast_use {
    BORA_MULTICAST_IF_SHARED, /* when a group stands for two addresses or more */
    BORA_MULTICAST_ALWAYS,
};

struct bora_recent_repair {
    uint64_t hash;       /* a hash of its group, sequence and fragment numbers */
    uint64_t at_ns : 63; /* of a bora_time */
    uint64_t shared : 1;
};

struct bora_fragment_request {
    uint64_t sequence;
    struct bora_number_set missing; /* emptied as it is served */
    bora_time served_at;
};

struct bora_fragment_requests {
    struct bora_fragment_request slots[BORA_FRAGMENT_REQUESTS];
};

/* One writer's knowledge of one matched reader. */
struct bora_reader_proxy {
    /* Set before attaching; the rest is zero. */
    struct bora_rtps_guid guid;
    bool reliable;
    bool wants_history;
    bool wants_flat_keys;
    bool detects_late_samples;
    bool shares_stream; /* what it is told of the history, its process's other readers believe */
    uint16_t variants;  /* see bora_target */
    uint16_t encoding;  /* see bora_change_suits() */
    bool hears_a_group; /* perhaps, whether or not it is sent to there */
    struct bora_stateful_reader *local; /* a reader of the same agent, which no port lies before */
    int64_t *credit;                    /* see bora_target */

    struct bora_stateful_writer *writer;
    struct bora_link link;
    struct bora_address unicast;
    struct bora_address multicast; /* zero if it has none that works */
    uint16_t unicast_size;         /* the largest datagram for each of the two */
    uint16_t multicast_size;
    bool confirmed;        /* it is known to know this writer */
    uint64_t acknowledged; /* it needs nothing up to here */
    bool timed_out;        /* it took too long to confirm, and nothing waits for it until it does */
    bora_time attached_at;
    uint64_t attached_weight;
    struct bora_history_cursor cursor;

    /* As a destination of first transmissions, for all readers at its address. */
    struct bora_reader_proxy *next_target;
    struct bora_send_plan plan;
    uint16_t target_size; /* the largest datagram that they all take; also set if `in_group` */
    bool in_group;        /* it is reached by multicast */

    /* As a follower, which is walked through the history at its own pace. */
    struct bora_link replay_link;
    uint64_t replay_from;
    uint64_t live_from;
    struct bora_stream stream; /* its source is set before attaching */
    struct bora_stall stall;

    /* Repair. */
    struct bora_link repair_link;
    bool wants_heartbeat;
    unsigned probes;        /* heartbeats since it last made progress */
    bora_time heartbeat_at; /* it was last sent one of its own */
    bora_time answered_at;
    bora_time restarted_at; /* it last showed that it had lost its state, or had none yet */
    bora_duration round_trip;
    bora_time asked_at; /* it last asked for a repair */
    struct bora_last_count acknack;
    struct bora_last_count nack_frag;
    struct bora_number_set requested;
    struct bora_number_set repaired; /* lately, and so perhaps still on its way */
    bora_time repaired_at;
    uint64_t partly_sent; /* a fragmented change, and how far it has got */
    uint32_t fragments_sent;
    uint32_t largest_asked; /* this and the debt are in bytes, since it last made progress */
    uint64_t repaired_bytes;
    bora_time credited_at;
    struct bora_fragment_requests *fragment_requests; /* NULL until it first makes one */
};

struct bora_stateful_writer {
    /* Set by the owner, after bora_stateful_writer_init(). */
    struct bora_job job;
    const struct bora_origin *origin;
    uint32_t entity;
    uint64_t heartbeat_weight;  /* ask for acknowledgements after sending this much */
    uint64_t heartbeat_samples; /* or this many */
    uint64_t bytes_per_second;  /* 0: as fast as the link */
    bool times_out_readers;     /* readers that are slow to confirm */
    bool unpacked;              /* each first transmission starts a datagram */
    enum bora_multicast_use multicast_use;
    void (*on_matched)(struct bora_reader_proxy *proxy, int change); /* may be NULL */

    struct bora_writer_history history;
    uint64_t last;         /* the newest change */
    uint64_t sent;         /* all up to here have had their first transmission; a gauge */
    uint64_t acknowledged; /* the least of any reader; UINT64_MAX if none must */
    bora_time asserted_at; /* it last wrote, or asserted its liveliness */

    /* The batch in transmission, and how far it has got. */
    struct bora_change *batch;
    struct bora_reader_proxy *batch_target;
    struct bora_change *batch_change;
    uint32_t batch_fragments_sent;
    bool batch_started;
    bool batch_has_heartbeat;
    bool batch_ack_can_wait; /* it needs no prompt acknowledgement */
    bool lossless;           /* every target is reached by shared memory */
    bool acks_requested;     /* an acknowledgement is wanted for what is still to be sent */
    struct bora_periodicity periodicity;
    bora_time batch_at;

    struct bora_reader_proxy *targets;
    bool targets_stale;
    bool targets_directed;                    /* each names one reader */
    uint64_t newest_live_from;                /* what is older predates some reader */
    struct bora_reader_proxy *slowest_reader; /* one that `acknowledged` is waiting for */

    bool backlogged;      /* it could not send all that it had, and so counts as bulk */
    bora_time paid_until; /* under a rate limit */

    struct bora_link proxies; /* those with one unicast address are neighbours */
    struct bora_link replays;
    struct bora_link repairs;
    unsigned remote_readers;
    unsigned flat_key_readers;
    unsigned remote_reliable;
    unsigned need_heartbeats; /* those of them that do not follow a cadence */
    unsigned unanswered;      /* reliable readers that have yet to answer a heartbeat */
    unsigned awaited;         /* those of them that are not excused */
    unsigned local_callers;   /* local readers with inline callbacks */

    uint32_t heartbeat_count;
    bora_time heartbeat_at;
    uint64_t heartbeat_sequence;
    uint64_t weight; /* of all changes so far; a gauge */
    uint64_t weight_at_heartbeat;
    uint64_t timed_sequence; /* a heartbeat whose answers measure the round trip */
    bora_time timed_at;
    bora_duration probe_delay; /* of the nearest reader */
    struct bora_timer probe;
    struct bora_timer resume;
    struct bora_fragment_sizing fragment_sizing;
    struct bora_heap *heap; /* its agent's; set by the owner */
    struct bora_conversions conversions;
    struct bora_recent_repair recent_repairs[BORA_RECENT_REPAIRS];
    bora_counter counters[BORA_WRITER_COUNTERS]; /* any thread reads */
};

/* Counts for the writer and for its agent. */
static inline void bora_writer_count(struct bora_stateful_writer *writer,
                                     struct bora_context *context, enum bora_counter_id id,
                                     uint64_t amount)
{
    bora_counter_add(&context->counters[id], amount);
    bora_counter_add(&writer->counters[id - BORA_FIRST_WRITER_COUNTER], amount);
}

/* Any thread, before the agent sees the writer. `depth` 0 keeps all. */
void bora_stateful_writer_init(struct bora_stateful_writer *writer, uint32_t depth, bool durable,
                               uint64_t seed);

/* Once every proxy is detached. The changes that it holds are then the owner's again. */
void bora_stateful_writer_close(struct bora_stateful_writer *writer, struct bora_context *context);

/* Gives a change its sequence number and adds it to the next batch. Not while `batch_started`. */
static inline void bora_stateful_writer_add(struct bora_stateful_writer *writer,
                                            struct bora_change *change)
{
    change->sequence = ++writer->last;
    bora_writer_history_append(&writer->history, change);
    bora_gauge_set(&writer->weight, writer->weight + bora_change_weight(change->size));
    if (!writer->batch)
        writer->batch = change;
}

/* Does a bounded amount of repairing and sending, and sees that `job` runs again if more is left,
 * or if the owner has `more` changes. Not while `local_callers` without the context's `may_call`.
 */
void bora_stateful_writer_run(struct bora_stateful_writer *writer, bool more,
                              struct bora_context *context);

/* Whether first transmissions go to this address or group. */
bool bora_stateful_writer_sends_to(const struct bora_stateful_writer *writer, uint32_t ip);

/* A heartbeat that every reader should answer, for the caller to send. */
struct bora_submessage bora_stateful_writer_heartbeat(struct bora_stateful_writer *writer);

/* For one who waits for acknowledgements: has the writer ask for those that it has put off. */
void bora_stateful_writer_request_acks(struct bora_stateful_writer *writer,
                                       struct bora_context *context);

/* Tells every reader that the writer is alive. */
void bora_stateful_writer_assert(struct bora_stateful_writer *writer, struct bora_context *context);

/* Everything up to here has been sent, and acknowledged by all who must. */
static inline uint64_t bora_stateful_writer_done(const struct bora_stateful_writer *writer)
{
    return bora_min(writer->acknowledged, writer->sent);
}

void bora_reader_proxy_attach(struct bora_reader_proxy *proxy, struct bora_stateful_writer *writer,
                              struct bora_context *context);

/* Says where a remote reader is, after attaching and whenever that changes. */
void bora_reader_proxy_locate(struct bora_reader_proxy *proxy, struct bora_destination unicast,
                              struct bora_destination multicast, struct bora_context *context);

/* The reader is known to know the writer, so the match can be reported. */
void bora_reader_proxy_confirm(struct bora_reader_proxy *proxy, struct bora_context *context);

/* Its memory may go afterwards. */
void bora_reader_proxy_detach(struct bora_reader_proxy *proxy, struct bora_context *context);

/* Acts on an ACKNACK or a NACK_FRAG from the reader. */
void bora_reader_proxy_receive(struct bora_reader_proxy *proxy,
                               const struct bora_submessage *submessage,
                               struct bora_context *context);
