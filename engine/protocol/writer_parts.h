/* How the parts of the stateful writer call each other. */
#pragma once

#include "engine/protocol/stateful_writer.h"
#include "engine/protocol/transmit.h"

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

/* A volatile reader may be sent nothing that it has acknowledged, or that predates it. But a
 * BORA_PEER_SHARES_STREAM would skip that for its other readers too, and asks for none of it. */
static inline uint64_t bora_reader_first_relevant(const struct bora_reader_proxy *proxy)
{
    return proxy->wants_history || proxy->shares_stream ? 1 : proxy->acknowledged + 1;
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

/* pacing.c */
void bora_turn_begin(struct bora_turn *turn, struct bora_stateful_writer *writer,
                     struct bora_context *context);
void bora_turn_end(const struct bora_turn *turn);
void bora_take_next_turn(struct bora_stateful_writer *writer, struct bora_context *context);

/* fan_out.c: chooses the fewest destinations that reach every remote reader. */
void bora_fan_out_plan(struct bora_stateful_writer *writer);
/* After a proxy has left the writer's list. A batch under way goes on. */
void bora_fan_out_remove(struct bora_stateful_writer *writer, struct bora_reader_proxy *proxy);

/* follow.c: feeds local readers, and history to best-effort late joiners. False if more is left. */
bool bora_replay_history(struct bora_turn *turn);

/* repair.c: sends what readers have asked for. False if more is left. */
bool bora_repair(struct bora_turn *turn);

/* heartbeat.c */
bool bora_heartbeat_send(struct bora_turn *turn, const struct bora_target *target,
                         uint64_t first_relevant, uint64_t last);
bool bora_heartbeat_send_to(struct bora_turn *turn, struct bora_reader_proxy *proxy);
void bora_heartbeat_request(struct bora_reader_proxy *proxy, struct bora_context *context);
void bora_heartbeat_probe(struct bora_timer *timer, struct bora_context *context);
/* After a proxy's `acknowledged` has changed, or the set of proxies. */
void bora_stateful_writer_update_acknowledged(struct bora_stateful_writer *writer,
                                              struct bora_context *context);

static inline void bora_repair_schedule(struct bora_reader_proxy *proxy,
                                        struct bora_context *context)
{
    if (!bora_linked(&proxy->repair_link))
        bora_list_append(&proxy->writer->repairs, &proxy->repair_link);
    bora_schedule(context, &proxy->writer->job);
}
