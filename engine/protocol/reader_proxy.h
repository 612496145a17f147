/* What a writer knows of one matched reader: the ReaderProxy of RTPS 2.5, 8.4.7.5. Everything here
 * belongs to the writer's agent, and nothing fails. */
#pragma once

#include "engine/protocol/history_replay.h"
#include "engine/protocol/repair.h"
#include "engine/protocol/stateful_reader.h"
#include "engine/protocol/stored_history.h"
#include "engine/protocol/writer_history.h"

struct bora_reader_proxy {
    /* Set before attaching; the rest is zero. */
    struct bora_rtps_guid guid;
    bool reliable;
    bool wants_history;
    bool wants_flat_keys;
    bool detects_late_samples;
    bool shares_stream; /* its process's other readers share what it is told of the history */
    uint16_t variants;  /* see bora_target */
    uint16_t encoding;  /* see bora_change_suits() */
    bool hears_a_group; /* it may receive multicast, even if none is meant for it */
    bool of_service;    /* it is a durability service's */
    bool stored_only;   /* see stored_history.h */
    struct bora_stateful_reader *local; /* a reader of the same agent, or NULL */
    int64_t *credit;                    /* see bora_target */

    struct bora_stateful_writer *writer;
    struct bora_link link;
    struct bora_address unicast;
    struct bora_address multicast; /* zero if it has none that works */
    uint16_t unicast_size;         /* the largest datagram for each of the two */
    uint16_t multicast_size;
    bool confirmed;        /* it is known to know this writer */
    uint64_t acknowledged; /* it needs nothing up to here */
    bool timed_out;        /* it was slow to confirm, so nothing waits for it until it does */
    bora_time attached_at;
    uint64_t attached_weight;
    struct bora_history_cursor cursor;

    /* If it is one of the writer's `fan_out.targets`, for all the readers at its address. */
    struct bora_reader_proxy *next_target;
    struct bora_send_plan plan;
    uint16_t target_size; /* the largest datagram that they all take; also set if `in_group` */
    bool in_group;        /* it is reached by multicast */

    struct bora_replay replay;
    uint64_t live_from; /* the first change written since the match */

    /* For a local reader. */
    struct bora_stream stream; /* its `writer` is set before attaching */
    struct bora_stall stall;

    /* For a remote, reliable reader. */
    bool wants_heartbeat;
    unsigned probes;        /* heartbeats since it last made progress */
    bora_time heartbeat_at; /* it was last sent one of its own */
    bora_time answered_at;
    bora_time restarted_at; /* it last showed that it had lost its state, or had none yet */
    bora_duration round_trip;
    bora_time asked_at; /* it last asked for a repair */
    struct bora_last_count acknack;
    struct bora_last_count nack_frag;
    uint64_t partly_sent; /* a fragmented change, and how far it has got */
    uint32_t fragments_sent;
    struct bora_repair repair;

    struct bora_running_writers *running_writers; /* set before attaching, and freed by the owner */
};

/* A volatile reader may be sent nothing that it has acknowledged, or that predates it. But a
 * BORA_PEER_SHARES_STREAM would skip that for its other readers too, and asks for none of it. */
static inline uint64_t bora_reader_first_relevant(const struct bora_reader_proxy *proxy)
{
    return proxy->wants_history || proxy->shares_stream ? 1 : proxy->acknowledged + 1;
}

/* The first change from `change` on that the reader is to have, or NULL. */
static inline struct bora_change *bora_first_for_reader(const struct bora_reader_proxy *proxy,
                                                        struct bora_change *change)
{
    return bora_unlikely(proxy->stored_only) ? bora_first_stored_change(proxy, change) : change;
}

/* How far a fragmented change has got to this reader alone. */
static inline uint32_t *bora_reader_fragments_sent(struct bora_reader_proxy *proxy,
                                                   const struct bora_change *change)
{
    if (proxy->partly_sent != change->sequence)
        proxy->fragments_sent = 0;
    proxy->partly_sent = change->sequence;
    return &proxy->fragments_sent;
}

void bora_reader_proxy_attach(struct bora_reader_proxy *proxy, struct bora_stateful_writer *writer,
                              struct bora_context *context);

/* Says where a remote reader is, after attaching and whenever that changes. */
void bora_reader_proxy_locate(struct bora_reader_proxy *proxy, struct bora_destination unicast,
                              struct bora_destination multicast, struct bora_context *context);

/* The reader is known to know the writer, so the match can be reported. */
void bora_reader_proxy_confirm(struct bora_reader_proxy *proxy, struct bora_context *context);

/* Ends the match. The proxy's memory may go afterwards. */
void bora_reader_proxy_detach(struct bora_reader_proxy *proxy, struct bora_context *context);

/* Acts on an ACKNACK or a NACK_FRAG from the reader: see acknack_receive.c. */
void bora_reader_proxy_receive(struct bora_reader_proxy *proxy,
                               const struct bora_submessage *submessage,
                               struct bora_context *context);
