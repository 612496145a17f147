/* Receive flows: one worker's cache of the match table's answer for each remote writer, valid until
 * the table changes. A sample that has a flow needs no lookup, and no RCU read section either: a
 * match holds its lease, and is freed only after its home worker has seen the table without it. */
#pragma once

#include "engine/history/admission.h"
#include "engine/match/match.h"
#include "engine/match/table.h"

#define BORA_RECEIVE_FLOW_BITS 8

struct bora_receive_flow {
    alignas(BORA_CACHE_LINE) struct bora_key writer;
    uint64_t generation;
    struct bora_writer_proxy *proxy; /* NULL unless it has exactly one reader, on this worker */
    struct bora_lease *lease;        /* NULL unless its participant has exactly one */
    uint32_t reader;                 /* that reader's entity id */
};

/* A direct-mapped cache. Zeroed is empty. */
struct bora_receive_flows {
    struct bora_receive_flow places[1 << BORA_RECEIVE_FLOW_BITS];
};

static inline struct bora_receive_flow *bora_receive_flow_place(struct bora_receive_flows *flows,
                                                                struct bora_key writer)
{
    uint64_t hash = (writer.half[0] + __builtin_bswap64(writer.half[1])) * 0x9e3779b97f4a7c15;
    return &flows->places[hash >> (64 - BORA_RECEIVE_FLOW_BITS)];
}

static inline bool bora_receive_flow_holds(const struct bora_receive_flow *flow,
                                           const struct bora_match_table *table,
                                           struct bora_key writer)
{
    return bora_key_equal(flow->writer, writer) &&
           flow->generation == bora_match_table_generation(table);
}

static inline void *bora_sole_item(const struct bora_route *route)
{
    return route && route->count == 1 ? bora_route_item(route, 0) : NULL;
}

/* For a user's writer, by worker `home` inside a read section. */
static inline void bora_receive_flow_compile(struct bora_receive_flow *flow,
                                             const struct bora_match_table *table, unsigned home,
                                             const struct bora_prefix *source, uint32_t writer)
{
    *flow = (struct bora_receive_flow){.writer = bora_guid_key(source, writer),
                                       .generation = bora_match_table_generation(table)};
    const struct bora_route *route = bora_match_table_find(table, flow->writer);
    struct bora_match *match = route && route->home == home ? bora_sole_item(route) : NULL;
    if (!match || match->writer || !match->writer_proxy.stream.writer)
        return;
    flow->proxy = &match->writer_proxy;
    flow->reader = flow->proxy->reader->entity;
    struct bora_key participant = bora_guid_key(source, BORA_ENTITY_PARTICIPANT);
    if (bora_sole_item(bora_match_table_find(table, participant)) == match->lease)
        flow->lease = match->lease;
}

/* Whether bora_receive_flow_deliver() may be used, until the worker does anything else with the
 * proxy. */
static inline bool bora_receive_flow_is_plain(const struct bora_receive_flow *flow)
{
    const struct bora_writer_proxy *proxy = flow->proxy;
    return bora_writer_proxy_is_in_step(proxy) && !proxy->stream.encoding &&
           proxy->reader->max_sample_size > UINT16_MAX &&
           bora_matched_writer_is_plain(proxy->stream.writer);
}

/* For a value without inline QoS. False if it must go to the state machines. */
static inline bool bora_receive_flow_deliver(const struct bora_receive_flow *flow,
                                             const struct bora_data *data,
                                             const struct bora_reception *reception,
                                             struct bora_context *context)
{
    struct bora_writer_proxy *proxy = flow->proxy;
    if (bora_unlikely(data->sequence != proxy->next))
        return false;
    bora_assume(data->sequence > proxy->last);
    struct bora_sample value;
    bora_writer_proxy_describe(proxy, data, reception, &value);
    if (bora_unlikely(!bora_admit_plain(proxy->stream.writer, &value, context)))
        return false;
    bora_writer_proxy_note_delivered(proxy, reception->source_time, context);
    return true;
}
