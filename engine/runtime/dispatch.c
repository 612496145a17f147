#include "engine/runtime/dispatch.h"

#include "engine/discovery/discovery.h"
#include "engine/history/admission.h"
#include "engine/match/arrival.h"
#include "engine/match/match.h"
#include "engine/protocol/by_reference.h"

#define BACKLOG_PER_STEP 512
#define PARKING_LIMIT BORA_SECOND
#define RENEWAL_INTERVAL BORA_MILLISECOND

/* A `parked_until` that is yet to be filled in. */
#define ABOUT_TO_PARK UINT64_MAX

/* The last lookup, since a burst mostly comes from one endpoint. Good for one read section. */
struct lookup {
    struct bora_key key;
    const struct bora_route *route;
};

/* Going online takes a fence, which a step of nothing but receive flows is spared. */
static const struct bora_match_table *read_table(struct bora_worker *worker)
{
    if (!worker->online)
        bora_rcu_enter(&worker->table->rcu, worker->index);
    worker->online = true;
    return worker->table;
}

static const struct bora_route *find_route(struct bora_worker *worker, struct lookup *last,
                                           const struct bora_arrival *arrival,
                                           const struct bora_submessage *submessage)
{
    uint32_t sender = bora_sent_by_reader(submessage) ? submessage->reader : submessage->writer;
    struct bora_key key = bora_guid_key(&arrival->envelope.source, sender);
    if (bora_likely(last->route && bora_key_equal(key, last->key)))
        return last->route;
    /* This also keeps out participants, whose routes hold leases and not matches. */
    if (bora_entity_is_builtin(sender) ||
        !(bora_sent_by_reader(submessage) ? bora_entity_is_reader(sender)
                                          : bora_entity_is_writer(sender)))
        return NULL;
    *last = (struct lookup){key, bora_match_table_find(read_table(worker), key)};
    return last->route;
}

/* Keeps the submessage by reference. False if the ring is full, or the port needs the buffer. */
static bool enqueue(struct bora_record_ring *ring, const struct bora_arrival *arrival)
{
    struct bora_arrival *kept =
        arrival->supply == BORA_SUPPLY_RESERVE ? NULL : bora_record_ring_add(ring, sizeof *kept);
    if (!kept)
        return false;
    *kept = *arrival;
    bora_buffer_retain(arrival->buffer);
    return true;
}

static void hand_over(struct bora_worker *worker, unsigned home, const struct bora_arrival *arrival)
{
    bool handed = enqueue(worker->workers[home]->handed_over[worker->index], arrival);
    worker->handed_to |= (uint32_t)handed << home;
    bora_count(&worker->context, handed ? BORA_COUNT_HANDED_OVER : BORA_COUNT_HANDOVER_FULL);
}

/* By copy, so that a slow control holds none of the port's buffers. */
static void pass_to_control(struct bora_worker *worker, const struct bora_arrival *arrival)
{
    struct bora_arrival *copy =
        bora_record_ring_add(worker->to_control, sizeof *copy + arrival->size);
    if (!copy) {
        bora_count(&worker->context, BORA_COUNT_CONTROL_FULL);
        return;
    }
    *copy = *arrival;
    copy->buffer = NULL;
    copy->bytes = memcpy(copy + 1, arrival->bytes, arrival->size);
    if (!worker->control_waiting_since)
        worker->control_waiting_since = worker->context.now;
}

/* The match's proxy, if the submessage is meant for its reader. */
static struct bora_writer_proxy *addressed_proxy(const struct bora_route *route, unsigned index,
                                                 const struct bora_arrival *arrival,
                                                 const struct bora_submessage *submessage)
{
    struct bora_match *match = bora_route_item(route, index);
    if (bora_unlikely(!match || match->writer))
        return NULL;
    const struct bora_stateful_reader *reader = match->writer_proxy.reader;
    if (submessage->reader != BORA_ENTITY_UNKNOWN && submessage->reader != reader->entity)
        return NULL;
    return bora_arrival_is_for(arrival, &reader->origin->prefix) ? &match->writer_proxy : NULL;
}

static bool has_parked(struct bora_worker *worker, const struct bora_writer_proxy *proxy)
{
    return proxy->parked_until &&
           proxy->parked_until >
               atomic_load_explicit(&worker->parked->consumed, memory_order_relaxed);
}

static struct bora_carrier carrier_of(const struct bora_arrival *arrival)
{
    return (struct bora_carrier){arrival->supply == BORA_SUPPLY_PLENTY ? arrival->buffer : NULL,
                                 arrival->envelope.timestamp, arrival->time};
}

static void park(struct bora_worker *worker, const struct bora_route *route,
                 const struct bora_arrival *arrival, const struct bora_submessage *submessage)
{
    bool parked = enqueue(worker->parked, arrival);
    bora_record_ring_publish(worker->parked);
    worker->has_backlog = true;
    bora_count(&worker->context, parked ? BORA_COUNT_PARKED : BORA_COUNT_NO_MEMORY);
    for (unsigned i = 0; i < route->count; i++) {
        struct bora_writer_proxy *proxy = addressed_proxy(route, i, arrival, submessage);
        if (proxy && proxy->parked_until == ABOUT_TO_PARK)
            proxy->parked_until = worker->parked->written;
    }
}

/* `way` is the route or the flow that led to the proxy. */
BORA_ASIDE static void keep_warm(struct bora_warmth *warmth, const void *way,
                                 const struct bora_writer_proxy *proxy)
{
    const struct bora_source *source = proxy->stream.source;
    bora_keep_warm(warmth, way, BORA_CACHE_LINE);
    bora_keep_warm(warmth, source->clock.peer, sizeof *source->clock.peer);
    bora_keep_warm(warmth, proxy, sizeof *proxy);
    bora_keep_warm(warmth, source, sizeof *source);
    bora_keep_warm(warmth, proxy->reader, sizeof *proxy->reader);
    bora_keep_warm_until(warmth, source->admission, &source->admission->history);
    if (source->recent) {
        bora_keep_warm(warmth, source->recent, sizeof *source->recent);
        bora_keep_warm_until(warmth, source->recent->instance, &source->recent->instance->stashed);
    }
}

static bool needs_warming(struct bora_worker *worker, struct bora_writer_proxy *proxy)
{
    return worker->rested && bora_warmth_is_due(&proxy->warmed_at, worker->context.now);
}

/* What a reader has no memory for is parked, and so is all that follows it from the same writer. */
static inline bool deliver_to_readers(struct bora_worker *worker, const struct bora_route *route,
                                      const struct bora_arrival *arrival,
                                      const struct bora_submessage *submessage)
{
    struct bora_carrier carrier = carrier_of(arrival);
    bool matched = false, must_park = false;
    for (unsigned i = 0; i < route->count; i++) {
        struct bora_writer_proxy *proxy = addressed_proxy(route, i, arrival, submessage);
        if (!proxy)
            continue;
        matched = true;
        if (bora_unlikely(has_parked(worker, proxy) ||
                          !bora_writer_proxy_receive_any(proxy, submessage, &carrier,
                                                         arrival->buffer, &worker->context))) {
            proxy->parked_until = ABOUT_TO_PARK;
            must_park = true;
        }
        if (needs_warming(worker, proxy))
            keep_warm(&worker->warmth, route, proxy);
    }
    if (bora_unlikely(must_park))
        park(worker, route, arrival, submessage);
    return matched;
}

static bool deliver_to_writer(struct bora_worker *worker, const struct bora_route *route,
                              const struct bora_arrival *arrival,
                              const struct bora_submessage *submessage)
{
    for (unsigned i = 0; i < route->count; i++) {
        struct bora_match *match = bora_route_item(route, i);
        if (match && match->writer && match->writer->entity == submessage->writer &&
            bora_arrival_is_for(arrival, &match->writer->origin->prefix)) {
            bora_reader_proxy_receive(&match->reader_proxy, submessage, &worker->context);
            return true;
        }
    }
    return false;
}

static inline void route_submessage(struct bora_worker *worker, struct lookup *last,
                                    const struct bora_arrival *arrival,
                                    const struct bora_submessage *submessage)
{
    if (bora_unlikely(bora_is_discovery_writer(submessage->writer))) {
        pass_to_control(worker, arrival);
        return;
    }
    const struct bora_route *route = find_route(worker, last, arrival, submessage);
    if (bora_unlikely(route && route->home != worker->index)) {
        hand_over(worker, route->home, arrival);
        return;
    }
    bool matched = route && (bora_sent_by_reader(submessage)
                                 ? deliver_to_writer(worker, route, arrival, submessage)
                                 : deliver_to_readers(worker, route, arrival, submessage));
    if (bora_unlikely(!matched))
        bora_count(&worker->context, BORA_COUNT_UNMATCHED);
}

/* What callbacks wrote in answer to a burst need not wait for the heartbeat that ends it. The
 * acknowledgement then takes a frame of its own, which would wake a sleeping peer twice. */
BORA_ASIDE static void answer_early(struct bora_worker *worker)
{
    if (worker->mode != BORA_RUN_SLEEPING && !bora_list_empty(&worker->context.jobs))
        bora_context_run_jobs(&worker->context);
}

BORA_ASIDE static void compile_flow(struct bora_worker *worker, struct bora_receive_flow *flow,
                                    const struct bora_prefix *source, uint32_t writer)
{
    bora_receive_flow_compile(flow, read_table(worker), worker->index, source, writer);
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
    return addressed && !has_parked(worker, flow->proxy) ? flow : NULL;
}

/* Parses it again, so that the caller's copy can stay in registers. False if memory is short. */
BORA_ASIDE static bool receive_data(struct bora_worker *worker, struct bora_writer_proxy *proxy,
                                    const uint8_t *submessage, size_t size,
                                    struct bora_carrier carrier)
{
    struct bora_submessage sample;
    bora_parse_again(submessage, size, &sample);
    return bora_writer_proxy_receive_data(proxy, &sample.data, &carrier, &worker->context);
}

/* Delivers the values without inline QoS that a datagram goes on with, for as long as each has a
 * flow, and leaves the parser before the first that has none. Returns the last flow, or NULL. */
BORA_ASIDE BORA_HOT_PATH static const struct bora_receive_flow *
follow_flows(struct bora_worker *worker, struct bora_parser *position,
             struct bora_envelope *envelope, const struct bora_datagram *datagram)
{
    const struct bora_receive_flow *flow = NULL;
    uint64_t entities = 0; /* of the flow's samples, as one word */
    bool plain = false;
    struct bora_carrier carrier = {datagram->supply == BORA_SUPPLY_PLENTY ? datagram->buffer : NULL,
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
            if (bora_unlikely(needs_warming(worker, flow->proxy)))
                keep_warm(&worker->warmth, flow, flow->proxy);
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

/* Any one submessage. Sets `has_data` for a user's sample. */
static enum bora_parse_result route_next(struct bora_worker *worker, struct lookup *last,
                                         struct bora_parser *parser, struct bora_arrival *arrival,
                                         bool *has_data)
{
    struct bora_submessage submessage;
    enum bora_parse_result result = bora_parse_next(parser, &arrival->envelope, &submessage);
    if (result != BORA_PARSED)
        return result;
    arrival->bytes = parser->current;
    arrival->size = (uint32_t)(parser->next - parser->current);
    *has_data |= submessage.kind >= BORA_DATA && !bora_entity_is_builtin(submessage.writer);
    route_submessage(worker, last, arrival, &submessage);
    return BORA_PARSED;
}

/* The rest of a datagram, from the first submessage that had no flow. Returns `has_data`. */
BORA_ASIDE BORA_HOT_PATH static bool route_rest(struct bora_worker *worker, struct lookup *last,
                                                struct bora_parser parser,
                                                struct bora_envelope envelope,
                                                const struct bora_datagram *datagram, bool has_data,
                                                bool ends_burst)
{
    struct bora_arrival arrival = {envelope,         datagram->from,
                                   datagram->to,     worker->context.now,
                                   datagram->buffer, .supply = datagram->supply};
    enum bora_parse_result result = BORA_PARSED;
    while (result == BORA_PARSED && parser.next != parser.end) {
        if (ends_burst && has_data && *parser.next == BORA_HEARTBEAT)
            answer_early(worker);
        result = route_next(worker, last, &parser, &arrival, &has_data);
        if (result == BORA_PARSED && parser.next != parser.end)
            has_data |= follow_flows(worker, &parser, &arrival.envelope, datagram) != NULL;
    }
    if (bora_unlikely(result != BORA_PARSED && result != BORA_PARSE_END))
        bora_count(&worker->context, (enum bora_counter_id)result);
    if (bora_unlikely(parser.skipped))
        bora_counter_add(&worker->context.counters[BORA_COUNT_UNKNOWN_SUBMESSAGE], parser.skipped);
    return has_data;
}

BORA_ASIDE static void publish_hand_overs(struct bora_worker *worker)
{
    for (; worker->handed_to; worker->handed_to &= worker->handed_to - 1) {
        struct bora_worker *home = worker->workers[__builtin_ctz(worker->handed_to)];
        bora_record_ring_publish(home->handed_over[worker->index]);
        bora_mailbox_ring(&home->home.mailbox);
    }
}

void bora_dispatch(struct bora_worker *worker, struct bora_burst *burst)
{
    struct lookup last = {0};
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
        publish_hand_overs(worker);
}

static void dequeue(struct bora_record_ring *ring, const struct bora_arrival *arrival)
{
    bora_buffer_release(arrival->buffer);
    bora_record_ring_drop(ring, arrival);
}

/* False if memory is still short. */
static bool offer_parked(struct bora_worker *worker, struct lookup *last,
                         const struct bora_arrival *arrival)
{
    struct bora_submessage submessage;
    bora_parse_again(arrival->bytes, arrival->size, &submessage);
    const struct bora_route *route = find_route(worker, last, arrival, &submessage);
    struct bora_carrier carrier = carrier_of(arrival);
    bool taken = true;
    for (unsigned i = 0; route && route->home == worker->index && i < route->count; i++) {
        struct bora_writer_proxy *proxy = addressed_proxy(route, i, arrival, &submessage);
        if (proxy && has_parked(worker, proxy))
            taken &= bora_writer_proxy_receive_any(proxy, &submessage, &carrier, arrival->buffer,
                                                   &worker->context);
    }
    return taken;
}

static unsigned retry_parked(struct bora_worker *worker, struct lookup *last)
{
    unsigned count = 0;
    for (const struct bora_arrival *arrival;
         count < BACKLOG_PER_STEP && (arrival = bora_record_ring_peek(worker->parked)); count++) {
        if (!offer_parked(worker, last, arrival)) {
            if (worker->context.now < arrival->time + PARKING_LIMIT)
                break;
            bora_count(&worker->context, BORA_COUNT_NO_MEMORY);
        }
        dequeue(worker->parked, arrival);
    }
    return count;
}

static unsigned take_over(struct bora_worker *worker, struct lookup *last,
                          struct bora_record_ring *ring)
{
    unsigned count = 0;
    for (const struct bora_arrival *arrival;
         count < BACKLOG_PER_STEP && (arrival = bora_record_ring_peek(ring)); count++) {
        struct bora_submessage submessage;
        bora_parse_again(arrival->bytes, arrival->size, &submessage);
        route_submessage(worker, last, arrival, &submessage);
        dequeue(ring, arrival);
    }
    return count;
}

bool bora_dispatch_has_backlog(struct bora_worker *worker)
{
    for (unsigned other = 0; other < worker->worker_count; other++)
        if (other != worker->index && !bora_record_ring_empty(worker->handed_over[other]))
            return true;
    return !bora_record_ring_empty(worker->parked);
}

unsigned bora_dispatch_backlog(struct bora_worker *worker)
{
    struct lookup last = {0};
    unsigned count = retry_parked(worker, &last);
    for (unsigned other = 0; other < worker->worker_count; other++)
        if (other != worker->index)
            count += take_over(worker, &last, worker->handed_over[other]);
    publish_hand_overs(worker);
    return count;
}

/* Any traffic at all renews a lease, and any sample asserts its participant's liveliness. */
static void renew(struct bora_worker *worker, struct bora_lease *lease, bool with_data)
{
    /* Published with `listened` at the end of the step. */
    atomic_store_explicit(&lease->heard[worker->index], worker->listened, memory_order_relaxed);
    atomic_store_explicit(&lease->pulse.heard_at, worker->context.now, memory_order_relaxed);
    if (with_data)
        atomic_store_explicit(&lease->pulse.asserted_at, worker->context.now, memory_order_relaxed);
}

BORA_ASIDE static void renew_all(struct bora_worker *worker, const struct bora_prefix *source,
                                 bool with_data)
{
    const struct bora_route *route =
        bora_match_table_find(read_table(worker), bora_guid_key(source, BORA_ENTITY_PARTICIPANT));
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
        (worker->listened - worker->renewed_at < RENEWAL_INTERVAL &&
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

void bora_dispatch_finish(struct bora_worker *worker, const struct bora_burst *burst)
{
    for (unsigned i = 0; i < burst->count; i++)
        note_heard(worker, &burst->datagrams[i], burst->leases[i], burst->with_data >> i & 1);
    bora_datagrams_release(burst->datagrams, burst->count);
    if (worker->online)
        bora_rcu_leave(&worker->table->rcu, worker->index);
    worker->online = false;
}
