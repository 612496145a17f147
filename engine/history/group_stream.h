/* One matched writer's samples on their way into a reader with GROUP presentation (RTPS 2.5, 8.7.5
 * and 8.7.6). They are admitted as usual, but then staged until group_commit.h decides on them. All
 * numbers are group sequence numbers unless marked. It belongs to the reader's worker. */
#pragma once

#include "engine/protocol/stateful_reader.h"

/* One change that is in no set, or this writer's part of a set. It may have no entries. */
struct bora_staged {
    struct bora_staged *next;
    uint64_t first;      /* the change, or the whole set's first */
    uint64_t end;        /* the set ends no later than this; 0 while the part is still open */
    uint64_t lost_until; /* members of sets were lost after it, up to here; or 0 */
    bora_time staged_at; /* for a part, when it was closed */
    uint32_t writer_set;
    uint32_t count;
    uint32_t counted; /* against the resource limits */
    bool is_part;
    bool has_marker; /* the end-of-set marker came, so `end` is exact */
    bool broken;
    struct bora_sample *oldest;
    struct bora_sample *newest;
};

/* How long the other streams of its publisher wait for a stream. */
enum bora_group_wait {
    BORA_WAIT_BRIEFLY, /* what it lacks will not be repaired */
    BORA_WAIT_LONG,    /* it is reliable, but does not say how far it has got */
    BORA_WAIT_FOR_EVER,
    BORA_GROUP_WAITS,
};

struct bora_group_stream {
    /* Constant. */
    struct bora_publisher_proxy *publisher;
    struct bora_matched_writer *writer;
    struct bora_stream *stream;
    unsigned home;
    bool local;
    bool is_bora; /* its writer is, like any local one */
    /* Has the writer say how far it has got, by bora_group_stream_hear(). */
    void (*ask)(struct bora_group_stream *stream, struct bora_context *context);

    /* If the writer was deleted, the first version of the writer set without it. Control sets this
     * before it orders the closing. */
    uint32_t left_in;

    struct bora_link link; /* among its publisher's streams on this worker */
    struct bora_staged *oldest;
    struct bora_staged *newest;
    struct bora_staged *spare;
    size_t size;            /* of all that is staged: items and entries */
    uint64_t progress;      /* nothing more will come up to here */
    uint64_t last_change;   /* 0 until the writer has sent a group sequence number */
    uint64_t last_member;   /* that it has had, or knows that it lost */
    uint64_t next_sequence; /* the writer's own sequence number */
    uint64_t spoiled_until; /* sets that start no later than this cannot be whole, */
    uint64_t refused_until; /* and these take no more members */
    uint64_t surveyed_in;   /* the round that last looked at it */
    bool closed_by_then;    /* as that round found it */
    bool answers;           /* its heartbeats have group information */
    bool blocked;           /* its reader is full of nothing but what is staged */
    bool ended;
    unsigned retries;
    bora_time asked_at; /* first, since it was last heard; or 0 */
    struct bora_timer retry;
};

/* Any thread, once the constant fields of a zeroed stream are set. It accepts data at once. */
void bora_group_stream_init(struct bora_group_stream *stream);
void bora_group_stream_open(struct bora_group_stream *stream);

/* Whether a sample goes through the stream. A stack may announce GROUP and number nothing. */
static inline bool bora_group_stream_takes(const struct bora_group_stream *stream,
                                           const struct bora_sample *sample)
{
    return stream && (stream->last_change || (sample->traits & BORA_IN_GROUP));
}

/* Has `admit` admit the sample, and stages the entries that it adds to the writer's `set`. */
enum bora_delivery bora_group_stream_admit(
    struct bora_group_stream *stream, struct bora_sample *sample,
    enum bora_delivery (*admit)(struct bora_matched_writer *writer, struct bora_sample *sample,
                                struct bora_context *context),
    struct bora_context *context);

/* A stateful reader's `on_group_heartbeat`. */
void bora_group_stream_hear(struct bora_stream *from, const struct bora_heartbeat *heartbeat,
                            bool caught_up, struct bora_context *context);

enum bora_group_wait bora_group_stream_wait(const struct bora_group_stream *stream);

/* For a round that could decide nothing: has another one follow, and may ask the writer. */
void bora_group_stream_retry(struct bora_group_stream *stream, bool ask,
                             struct bora_context *context);

/* Each removes the oldest staged item. The first adds its entries to the list that ends at `end`,
 * and returns the new end. The second drops them, and counts them as lost. */
struct bora_sample **bora_group_stream_take(struct bora_group_stream *stream,
                                            struct bora_sample **end);
void bora_group_stream_drop(struct bora_group_stream *stream, struct bora_context *context);

/* The writer has gone, or is not alive. True if it must keep its registrations for now, for what is
 * staged: bora_matched_writer_unregister_all() is then called again later. */
bool bora_group_stream_interrupt(struct bora_group_stream *stream);

/* Once its writer is closed. Drops what is staged, and leaves the publisher. */
void bora_group_stream_end(struct bora_group_stream *stream, struct bora_context *context);
