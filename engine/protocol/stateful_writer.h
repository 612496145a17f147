/* The RTPS stateful writer (RTPS 2.5, 8.4.9): sends changes to matched readers in batches, and
 * repairs their losses. Everything here belongs to one agent.
 *
 * The owner supplies `job`, which adds a batch of changes when the last has gone, calls
 * bora_stateful_writer_run(), and collects what the history released. */
#pragma once

#include "engine/protocol/conversion.h"
#include "engine/protocol/fan_out.h"
#include "engine/protocol/group_sequence.h"
#include "engine/protocol/heartbeat_send.h"
#include "engine/protocol/pacing.h"

/* The first guess at a round trip, and what is allowed for scheduling on top of any. */
#define BORA_ROUND_TRIP_MARGIN (300 * BORA_MICROSECOND)

enum bora_multicast_use {
    BORA_MULTICAST_IF_SHARED, /* when a group stands for two addresses or more */
    BORA_MULTICAST_ALWAYS,
};

struct bora_stateful_writer {
    /* Set by the owner, after bora_stateful_writer_init(). */
    struct bora_job job;
    const struct bora_origin *origin;
    uint32_t entity;
    uint64_t heartbeat_weight;  /* ask for acknowledgements after sending this much */
    uint64_t heartbeat_samples; /* or this many */
    uint64_t bytes_per_second;  /* 0: as fast as the link */
    bool times_out_readers;     /* stop waiting for readers that are slow to confirm */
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

    struct bora_fan_out_state fan_out;
    struct bora_pacing pacing;
    uint64_t newest_live_from;                /* older changes predate some reader's match */
    struct bora_reader_proxy *slowest_reader; /* one that `acknowledged` is waiting for */

    struct bora_link proxies; /* those with one unicast address are neighbours */
    struct bora_link replays;
    struct bora_link repairs;
    unsigned remote_readers;
    unsigned flat_key_readers;
    unsigned remote_reliable;
    unsigned need_heartbeats; /* those of them that do not detect late samples */
    unsigned unanswered;      /* reliable readers that have yet to answer a heartbeat */
    unsigned awaited;         /* those of them that have not timed out */
    unsigned local_callers;   /* local readers with inline callbacks */

    uint64_t weight;        /* of all changes so far; a gauge */
    bora_time heartbeat_at; /* a batch last ended with a heartbeat */
    struct bora_heartbeats heartbeats;
    struct bora_group_member group; /* its constants are set by the owner */
    struct bora_timer resume;
    struct bora_fragment_sizing fragment_sizing;
    struct bora_heap *heap; /* its agent's; set by the owner */
    struct bora_conversions conversions;
    struct bora_recent_repair recent_repairs[BORA_RECENT_REPAIRS];
    /* Gauges: how many readers of durability services it has ever had, and the most that any of
     * them has acknowledged. */
    uint64_t services_matched;
    uint64_t stored;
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

/* Does a bounded amount of repairing and sending, and reschedules `job` if any is left or the owner
 * has `more` changes. If there are `local_callers`, the context must have `may_call`. */
void bora_stateful_writer_run(struct bora_stateful_writer *writer, bool more,
                              struct bora_context *context);

/* Whether first transmissions go to this address or group. */
bool bora_stateful_writer_sends_to(const struct bora_stateful_writer *writer, uint32_t ip);

/* A heartbeat that every reader should answer, for the caller to send. */
struct bora_submessage bora_stateful_writer_heartbeat(struct bora_stateful_writer *writer);

/* For a thread that waits for acknowledgements: asks for those that the writer has put off. */
void bora_stateful_writer_request_acks(struct bora_stateful_writer *writer,
                                       struct bora_context *context);

/* Tells every reader that the writer is alive. */
void bora_stateful_writer_assert(struct bora_stateful_writer *writer, struct bora_context *context);

/* Everything up to here has been sent, and acknowledged by all who must. */
static inline uint64_t bora_stateful_writer_done(const struct bora_stateful_writer *writer)
{
    return bora_min(writer->acknowledged, writer->sent);
}

/* Whether a change is sent as one DATA. `writer` is NULL for a stateless one. */
static inline bool bora_goes_whole(const struct bora_stateful_writer *writer, uint32_t max_datagram,
                                   const struct bora_change *change)
{
    return bora_fits(max_datagram, change) &&
           (!writer || change->size <= writer->fragment_sizing.limit);
}

/* Addresses a submessage to this reader alone. */
static inline struct bora_target bora_reader_target(const struct bora_reader_proxy *proxy)
{
    return (struct bora_target){proxy->writer->origin, proxy->unicast,
                                &proxy->guid,          proxy->credit,
                                proxy->variants,       .max_datagram = proxy->unicast_size};
}

/* The change, or a copy in the reader's encoding; see bora_convert_change(). */
static inline const struct bora_change *bora_change_for(struct bora_reader_proxy *proxy,
                                                        const struct bora_change *change)
{
    return bora_change_suits(change, proxy->encoding)
               ? change
               : bora_convert_change(&proxy->writer->conversions, change, proxy->encoding);
}
