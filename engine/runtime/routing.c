#include "engine/runtime/routing.h"

#include "engine/discovery/discovery.h"
#include "engine/protocol/acknack_send.h"
#include "engine/protocol/by_reference.h"

#define BACKLOG_PER_STEP 512
#define PARKING_LIMIT BORA_SECOND

/* A `parked_until` that is yet to be filled in. */
#define ABOUT_TO_PARK UINT64_MAX

static const struct bora_route *find_route(struct bora_worker *worker, struct bora_lookup *last,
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
    *last = (struct bora_lookup){key, bora_match_table_find(bora_worker_read_table(worker), key)};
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
    if (!bora_is_set(worker->control_waiting_since))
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

static struct bora_reception carrier_of(const struct bora_arrival *arrival)
{
    return (struct bora_reception){arrival->supply == BORA_SUPPLY_PLENTY ? arrival->buffer : NULL,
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

BORA_NOINLINE void bora_prefetch_add_proxy(struct bora_prefetch_list *prefetch, const void *route,
                                           const struct bora_writer_proxy *proxy)
{
    const struct bora_matched_writer *source = proxy->stream.writer;
    bora_prefetch_add(prefetch, route, BORA_CACHE_LINE);
    bora_prefetch_add(prefetch, source->clock.peer, sizeof *source->clock.peer);
    bora_prefetch_add(prefetch, proxy, sizeof *proxy);
    bora_prefetch_add(prefetch, source, sizeof *source);
    bora_prefetch_add(prefetch, proxy->reader, sizeof *proxy->reader);
    bora_prefetch_add_range(prefetch, source->admission, &source->admission->history);
    if (source->recent) {
        bora_prefetch_add(prefetch, source->recent, sizeof *source->recent);
        bora_prefetch_add_range(prefetch, source->recent->instance,
                                &source->recent->instance->cached);
    }
}

/* What a reader has no memory for is parked, and so is all that follows it from the same writer. */
static inline bool deliver_to_readers(struct bora_worker *worker, const struct bora_route *route,
                                      const struct bora_arrival *arrival,
                                      const struct bora_submessage *submessage)
{
    struct bora_reception carrier = carrier_of(arrival);
    bool matched = false, must_park = false;
    for (unsigned i = 0; i < route->count; i++) {
        struct bora_writer_proxy *proxy = addressed_proxy(route, i, arrival, submessage);
        if (!proxy)
            continue;
        if (bora_unlikely(!proxy->stream.writer)) { /* the writer is ignored */
            if (submessage->kind == BORA_HEARTBEAT)
                bora_acknowledge_unread(proxy, &submessage->heartbeat, &worker->context);
            continue;
        }
        matched = true;
        if (bora_unlikely(bora_has_parked(worker, proxy) ||
                          !bora_writer_proxy_receive_any(proxy, submessage, &carrier,
                                                         arrival->buffer, &worker->context))) {
            proxy->parked_until = ABOUT_TO_PARK;
            must_park = true;
        }
        bora_note_proxy_used(worker, route, proxy);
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

static inline void route_submessage(struct bora_worker *worker, struct bora_lookup *last,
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

enum bora_parse_result bora_route_next(struct bora_worker *worker, struct bora_lookup *last,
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

BORA_NOINLINE void bora_publish_hand_overs(struct bora_worker *worker)
{
    for (; worker->handed_to; worker->handed_to &= worker->handed_to - 1) {
        struct bora_worker *home = worker->workers[__builtin_ctz(worker->handed_to)];
        bora_record_ring_publish(home->handed_over[worker->index]);
        bora_mailbox_flag_rings(&home->home.mailbox);
    }
}

static void dequeue(struct bora_record_ring *ring, const struct bora_arrival *arrival)
{
    bora_buffer_release(arrival->buffer);
    bora_record_ring_drop(ring, arrival);
}

/* False if memory is still short. */
static bool offer_parked(struct bora_worker *worker, struct bora_lookup *last,
                         const struct bora_arrival *arrival)
{
    struct bora_submessage submessage;
    bora_parse_again(arrival->bytes, arrival->size, &submessage);
    const struct bora_route *route = find_route(worker, last, arrival, &submessage);
    struct bora_reception carrier = carrier_of(arrival);
    bool taken = true;
    for (unsigned i = 0; route && route->home == worker->index && i < route->count; i++) {
        struct bora_writer_proxy *proxy = addressed_proxy(route, i, arrival, &submessage);
        if (proxy && bora_has_parked(worker, proxy))
            taken &= bora_writer_proxy_receive_any(proxy, &submessage, &carrier, arrival->buffer,
                                                   &worker->context);
    }
    return taken;
}

static unsigned retry_parked(struct bora_worker *worker, struct bora_lookup *last)
{
    unsigned count = 0;
    for (const struct bora_arrival *arrival;
         count < BACKLOG_PER_STEP && (arrival = bora_record_ring_peek(worker->parked)); count++) {
        if (!offer_parked(worker, last, arrival)) {
            if (bora_before(worker->context.now, bora_after(arrival->time, PARKING_LIMIT)))
                break;
            bora_count(&worker->context, BORA_COUNT_NO_MEMORY);
        }
        dequeue(worker->parked, arrival);
    }
    return count;
}

static unsigned take_over(struct bora_worker *worker, struct bora_lookup *last,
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

bool bora_has_backlog(struct bora_worker *worker)
{
    for (unsigned other = 0; other < worker->worker_count; other++)
        if (other != worker->index && !bora_record_ring_empty(worker->handed_over[other]))
            return true;
    return !bora_record_ring_empty(worker->parked);
}

unsigned bora_route_backlog(struct bora_worker *worker)
{
    struct bora_lookup last = {0};
    unsigned count = retry_parked(worker, &last);
    for (unsigned other = 0; other < worker->worker_count; other++)
        if (other != worker->index)
            count += take_over(worker, &last, worker->handed_over[other]);
    bora_publish_hand_overs(worker);
    return count;
}
