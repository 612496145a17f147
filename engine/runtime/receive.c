#include "engine/runtime/receive.h"

#include "engine/runtime/routing.h"

#define RENEWAL_INTERVAL BORA_MILLISECOND

/* What callbacks wrote in answer to a burst need not wait for the heartbeat that ends it. The
 * acknowledgement then takes a frame of its own, which would wake a sleeping peer twice. */
BORA_NOINLINE static void answer_early(struct bora_worker *worker)
{
    if (worker->mode != BORA_RUN_SLEEPING && !bora_list_empty(&worker->context.jobs))
        bora_context_run_jobs(&worker->context);
}

BORA_NOINLINE static void compile_flow(struct bora_worker *worker, struct bora_receive_flow *flow,
                                       const struct bora_prefix *source, uint32_t writer)
{
    bora_receive_flow_compile(flow, bora_worker_read_table(worker), worker->index, source, writer);
}

/* NULL if the sample must be routed. */
static const struct bora_receive_flow *find_flow(struct bora_worker *worker,
                                                 const struct bora_envelope *envelope,
                                                 const struct bora_submessage *sample)
{
    struct bora_key key = bora_guid_key(&envelope->source, sample->writer);
    struct bora_receive_flow *flow = bora_receive_flow_place(&worker->flows, key);
    if (bora_unlikely(!bora_receive_flow_holds(flow, worker->table, key))) {
        if (bora_entity_is_builtin(sample->writer) || !bora_entity_is_writer(sample->writer))
            return NULL;
        compile_flow(worker, flow, &envelope->source, sample->writer);
    }
    bool addressed = flow->proxy &&
                     (sample->reader == BORA_ENTITY_UNKNOWN || sample->reader == flow->reader) &&
                     bora_envelope_is_for(envelope, &flow->proxy->reader->origin->prefix);
    return addressed && !bora_has_parked(worker, flow->proxy) ? flow : NULL;
}

/* Parses it again, so that the caller's copy can stay in registers. False if memory is short. */
BORA_NOINLINE static bool receive_data(struct bora_worker *worker, struct bora_writer_proxy *proxy,
                                       const uint8_t *submessage, size_t size,
                                       struct bora_reception carrier)
{
    struct bora_submessage sample;
    bora_parse_again(submessage, size, &sample);
    return bora_writer_proxy_receive_data(proxy, &sample.data, &carrier, &worker->context);
}

/* Delivers the values without inline QoS that a datagram goes on with, for as long as each has a
 * flow, and leaves the parser before the first that has none. Returns the last flow, or NULL. */
BORA_NOINLINE BORA_HOT_PATH static const struct bora_receive_flow *
follow_flows(struct bora_worker *worker, struct bora_parser *position,
             struct bora_envelope *envelope, const struct bora_datagram *datagram)
{
    const struct bora_receive_flow *flow = NULL;
    uint64_t entities = 0; /* of the flow's samples, as one word */
    bool plain = false;
    struct bora_reception carrier = {datagram->supply == BORA_SUPPLY_PLENTY ? datagram->buffer
                                                                            : NULL,
                                     .time = worker->context.now};
    struct bora_parser parser = *position;
    for (struct bora_submessage sample; bora_parse_plain_sample(&parser, envelope, &sample);
         position->next = parser.next) {
        uint64_t named = bora_load64(parser.current + BORA_DATA_ENTITIES_AT);
        if (!flow || named != entities) {
            const struct bora_receive_flow *found = find_flow(worker, envelope, &sample);
            if (!found)
                break;
            flow = found;
            entities = named;
            plain = bora_receive_flow_is_plain(flow);
            bora_note_proxy_used(worker, flow, flow->proxy);
        }
        carrier.source_time = envelope->timestamp;
        if (bora_likely(plain &&
                        bora_receive_flow_deliver(flow, &sample.data, &carrier, &worker->context)))
            continue;
        if (!receive_data(worker, flow->proxy, parser.current,
                          (size_t)(parser.next - parser.current), carrier))
            break;
        plain = bora_receive_flow_is_plain(flow);
    }
    return flow;
}

/* The rest of a datagram, from the first submessage that had no flow. Returns `has_data`. */
BORA_NOINLINE BORA_HOT_PATH static bool
route_rest(struct bora_worker *worker, struct bora_lookup *last, struct bora_parser parser,
           struct bora_envelope envelope, const struct bora_datagram *datagram, bool has_data,
           bool ends_burst)
{
    struct bora_arrival arrival = {envelope,         datagram->from,
                                   datagram->to,     worker->context.now,
                                   datagram->buffer, .supply = datagram->supply};
    enum bora_parse_result result = BORA_PARSED;
    while (result == BORA_PARSED && parser.next != parser.end) {
        if (ends_burst && has_data && *parser.next == BORA_HEARTBEAT)
            answer_early(worker);
        result = bora_route_next(worker, last, &parser, &arrival, &has_data);
        if (result == BORA_PARSED && parser.next != parser.end)
            has_data |= follow_flows(worker, &parser, &arrival.envelope, datagram) != NULL;
    }
    if (bora_unlikely(result != BORA_PARSED && result != BORA_PARSE_END))
        bora_count(&worker->context, (enum bora_counter_id)result);
    if (bora_unlikely(parser.skipped))
        bora_counter_add(&worker->context.counters[BORA_COUNT_UNKNOWN_SUBMESSAGE], parser.skipped);
    return has_data;
}

void bora_receive_burst(struct bora_worker *worker, struct bora_burst *burst)
{
    struct bora_lookup last = {0};
    burst->with_data = 0;
    for (unsigned i = 0; i < burst->count; i++) {
        const struct bora_datagram *datagram = &burst->datagrams[i];
        struct bora_parser parser;
        struct bora_envelope envelope;
        burst->leases[i] = NULL;
        enum bora_parse_result result =
            bora_parse_header(&parser, &envelope, datagram->data, datagram->size);
        if (bora_unlikely(result != BORA_PARSED)) {
            bora_count(&worker->context, (enum bora_counter_id)result);
            continue;
        }
        const struct bora_receive_flow *flow = follow_flows(worker, &parser, &envelope, datagram);
        bool has_data = flow != NULL;
        if (flow)
            burst->leases[i] = flow->lease;
        if (parser.next != parser.end)
            has_data = route_rest(worker, &last, parser, envelope, datagram, has_data,
                                  i + 1 == burst->count);
        burst->with_data |= (uint32_t)has_data << i;
    }
    if (bora_unlikely(worker->handed_to))
        bora_publish_hand_overs(worker);
}

/* Any traffic at all renews a lease, and any sample asserts its participant's liveliness. */
static void renew(struct bora_worker *worker, struct bora_lease *lease, bool with_data)
{
    /* Published with `listened` at the end of the step. */
    atomic_store_explicit(&lease->heard[worker->index], worker->listened, memory_order_relaxed);
    atomic_store_explicit(&lease->liveliness_times.heard_at, worker->context.now,
                          memory_order_relaxed);
    if (with_data)
        atomic_store_explicit(&lease->liveliness_times.asserted_at, worker->context.now,
                              memory_order_relaxed);
}

BORA_NOINLINE static void renew_all(struct bora_worker *worker, const struct bora_prefix *source,
                                    bool with_data)
{
    const struct bora_route *route = bora_match_table_find(
        bora_worker_read_table(worker), bora_guid_key(source, BORA_ENTITY_PARTICIPANT));
    for (unsigned i = 0; route && i < route->count; i++) {
        struct bora_lease *lease = bora_route_item(route, i);
        if (lease)
            renew(worker, lease, with_data);
    }
}

static void note_heard(struct bora_worker *worker, const struct bora_datagram *datagram,
                       struct bora_lease *lease, bool with_data)
{
    const struct bora_prefix *source = bora_message_source(datagram->data, datagram->size);
    if (!source ||
        (bora_elapsed(worker->renewed_at, worker->listened) < RENEWAL_INTERVAL &&
         bora_prefix_equal(source, &worker->renewed) && with_data <= worker->renewed_with_data))
        return;
    worker->renewed = *source;
    worker->renewed_at = worker->listened;
    worker->renewed_with_data = with_data;
    if (lease)
        renew(worker, lease, with_data);
    else
        renew_all(worker, source, with_data);
}

void bora_finish_burst(struct bora_worker *worker, const struct bora_burst *burst)
{
    for (unsigned i = 0; i < burst->count; i++)
        note_heard(worker, &burst->datagrams[i], burst->leases[i], burst->with_data >> i & 1);
    bora_datagrams_release(burst->datagrams, burst->count);
    bora_worker_leave_table(worker);
}
