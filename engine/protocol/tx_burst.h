/* Packs submessages into a queue's frames, one open frame per destination, adding the message
 * header and the INFO submessages that each needs. It belongs to one agent, which flushes it at the
 * end of every step: a frame carries what was already waiting, and never waits to be filled. */
#pragma once

#include "engine/protocol/destination.h"
#include "engine/protocol/link_clock.h"
#include "engine/wire/emit.h"

/* The most that the burst puts before a submessage. */
#define BORA_MESSAGE_OVERHEAD (BORA_HEADER_SIZE + BORA_INFO_DST_SIZE + BORA_INFO_TS_SIZE)

/* For a submessage that has no use for a timestamp. */
#define BORA_ANY_TIMESTAMP ((bora_wall_time){INT64_MAX})

/* A local endpoint, or a participant's built-in ones, as a sender. */
struct bora_origin {
    struct bora_prefix prefix;
    uint16_t port;
    uint8_t dscp;                     /* the sending agent's to change; the rest is constant */
    uint8_t header[BORA_HEADER_SIZE]; /* prebuilt */
};

static inline uint8_t bora_dscp_of(int32_t transport_priority)
{
    return transport_priority < 0 ? 0 : (uint8_t)bora_min((uint64_t)transport_priority, 63);
}

struct bora_target {
    const struct bora_origin *origin;
    struct bora_address address;
    const struct bora_rtps_guid *endpoint; /* NULL: for every matched endpoint there */
    /* For an address that may not be the peer's at all: the bytes that it may still be sent. NULL
     * or INT64_MAX is no limit. */
    int64_t *credit;
    uint32_t variants; /* the traits of the payload variants that it needs */
    bool new_frame;    /* the submessage must start a datagram */
    bool huge_message; /* see bora_frame */
    uint16_t max_datagram;
};

/* A receiver's state (RTPS 2.5, 8.3.4) at the end of a frame, so that no INFO is sent twice. */
struct bora_frame_state {
    uint64_t flow; /* 0 once nothing more may be added */
    bora_wall_time timestamp;
    struct bora_prefix destination;
    uint8_t member; /* the rest of the flow */
};

struct bora_tx_burst {
    struct bora_queue *queue;
    bora_counter *counters;
    struct bora_link_clock *link; /* or NULL */
    uint32_t least_datagram;      /* see bora_least_datagram() */
    unsigned count;
    bool blocked; /* the port is full: send no more until bora_tx_burst_retry() */
    bora_time refused_since;
    uint64_t frames_opened;
    struct bora_frame_state states[BORA_BURST];
    struct bora_frame frames[BORA_BURST];
};

void bora_origin_init(struct bora_origin *origin, const struct bora_prefix *prefix, uint16_t port);

static inline bool bora_address_equal(struct bora_address a, struct bora_address b)
{
    return a.ip == b.ip && a.port == b.port && a.member == b.member;
}

static inline uint32_t bora_target_entity(const struct bora_target *target)
{
    return target->endpoint ? target->endpoint->entity : BORA_ENTITY_UNKNOWN;
}

/* Room for a submessage of `size` bytes, which the caller must fill; NULL if the port is full. */
uint8_t *bora_tx_burst_append(struct bora_tx_burst *tx, const struct bora_target *target,
                              bora_wall_time timestamp, size_t size, bora_time now);

/* The end of a frame, for one target's submessages. Its holder moves `at` along, and closes it
 * before any other call. */
struct bora_frame_tail {
    uint8_t *at; /* NULL if the port is full */
    struct bora_frame *frame;
    struct bora_frame_state *state;
};

/* It has room for an INFO_TS and `size` bytes more. */
struct bora_frame_tail bora_tx_burst_open_tail(struct bora_tx_burst *tx,
                                               const struct bora_target *target, size_t size,
                                               bora_time now);

static inline void bora_frame_tail_stamp(struct bora_frame_tail *tail, bora_wall_time timestamp)
{
    if (!bora_same(timestamp, tail->state->timestamp))
        tail->at = bora_emit_info_ts(tail->at, tail->state->timestamp = timestamp);
}

static inline void bora_frame_tail_close(const struct bora_frame_tail *tail)
{
    tail->frame->size = (uint32_t)(tail->at - tail->frame->data);
}

/* Adds a datagram that was built elsewhere. False if the port is full. */
bool bora_tx_burst_forward(struct bora_tx_burst *tx, const struct bora_frame *frame, bora_time now);

void bora_tx_burst_send(struct bora_tx_burst *tx, bora_time now);

static inline void bora_tx_burst_flush(struct bora_tx_burst *tx, bora_time now)
{
    if (tx->count)
        bora_tx_burst_send(tx, now);
}

/* At the start of a step: offers a full port its frames again. */
static inline void bora_tx_burst_retry(struct bora_tx_burst *tx, bora_time now)
{
    if (bora_unlikely(tx->blocked)) {
        tx->blocked = false;
        bora_tx_burst_flush(tx, now);
    }
}

/* How long the busiest link needs for what it has been given, and for its frames here. 0 if no
 * speed is known. */
bora_duration bora_tx_burst_backlog(const struct bora_tx_burst *tx, bora_time now);

/* Gives unsent frames back to the port. */
void bora_tx_burst_discard(struct bora_tx_burst *tx);

/* Whether the address is reached by shared memory, which loses nothing on the way. */
static inline bool bora_tx_is_lossless(const struct bora_tx_burst *tx, struct bora_address to)
{
    return tx->queue->external_members >> to.member & 1;
}
