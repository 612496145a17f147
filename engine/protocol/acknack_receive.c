/* What a writer does with a received ACKNACK or NACK_FRAG (RTPS 2.5, 8.4.9.2): notes the reader's
 * progress, measures the round trip, and enters the requests that repair.c serves. */
#include "engine/protocol/stateful_writer.h"

#define LONGEST_ROUND_TRIP (250 * BORA_MILLISECOND)

/* A reader that is catching up asks for all that one ACKNACK can name. Sending and reading that
 * much takes longer than a round trip, and it is seldom all lost, so it gets this much longer. */
#define FULL_SET_TIME (10 * BORA_MILLISECOND)

/* Karn's rule: an answer that followed a repair is not timed. One slow answer counts for little. */
static void measure_round_trip(struct bora_reader_proxy *proxy, uint64_t acknowledged,
                               bora_time now)
{
    const struct bora_stateful_writer *writer = proxy->writer;
    if (proxy->acknowledged >= writer->heartbeats.timed_sequence ||
        acknowledged < writer->heartbeats.timed_sequence ||
        bora_reached(proxy->asked_at, writer->heartbeats.timed_at))
        return;
    bora_duration measured = bora_shorter(bora_elapsed(writer->heartbeats.timed_at, now),
                                          4 * proxy->round_trip + BORA_ROUND_TRIP_MARGIN);
    proxy->round_trip = bora_shorter((7 * proxy->round_trip + measured) / 8, LONGEST_ROUND_TRIP);
}

static void note_acknowledged(struct bora_reader_proxy *proxy, uint64_t acknowledged,
                              struct bora_context *context)
{
    struct bora_stateful_writer *writer = proxy->writer;
    if (acknowledged <= proxy->acknowledged)
        return;
    measure_round_trip(proxy, acknowledged, context->now);
    proxy->acknowledged = acknowledged;
    proxy->repair.bytes = proxy->repair.largest = 0;
    proxy->probes = 0;
    if (acknowledged == writer->last)
        bora_history_cursor_clear(&proxy->cursor);
    if (bora_unlikely(proxy->of_service) && acknowledged > writer->stored) {
        bora_gauge_set(&writer->stored, acknowledged);
        bora_schedule(context, &writer->job);
    }
    if (proxy == writer->slowest_reader) {
        bora_stateful_writer_update_acknowledged(writer, context);
        bora_schedule(context, &writer->job);
    }
}

/* The newest request replaces older ones. What was sent within the last round trip is left out,
 * since the reader may have asked before it could arrive. */
static void note_request(struct bora_reader_proxy *proxy, const struct bora_number_set *missing,
                         struct bora_context *context)
{
    proxy->repair.requested = *missing;
    if (bora_set_empty(missing))
        return;
    proxy->asked_at = context->now;
    proxy->probes = 0;
    bora_duration on_the_way = proxy->round_trip + (bora_set_full(missing) ? FULL_SET_TIME : 0);
    if (bora_elapsed(proxy->repair.sent_at, context->now) >= on_the_way)
        proxy->repair.sent = (struct bora_number_set){0};
    bora_set_rebase(&proxy->repair.sent, missing->base);
    for (size_t i = 0; i < BORA_LENGTH(missing->words); i++)
        proxy->repair.requested.words[i] &= ~proxy->repair.sent.words[i];
    bora_repair_schedule(proxy, context);
}

/* A pre-emptive ACKNACK is sent before the reader has seen any heartbeat. Stacks mark it in
 * different ways, but none sets the final flag, acknowledges anything or asks for anything. */
static bool is_preemptive(const struct bora_acknack *acknack)
{
    return acknack->missing.base == 0 ||
           (acknack->missing.base == 1 && !acknack->final && bora_set_empty(&acknack->missing));
}

static void on_acknack(struct bora_reader_proxy *proxy, const struct bora_acknack *acknack,
                       struct bora_context *context)
{
    if (is_preemptive(acknack)) {
        proxy->restarted_at = context->now;
        proxy->probes = 0;
        proxy->acknack.trusted_until = proxy->nack_frag.trusted_until = BORA_TIME_ZERO;
        bora_heartbeat_request(proxy, context);
        return;
    }
    if (acknack->missing.base > proxy->writer->last + 1) {
        bora_writer_count(proxy->writer, context, BORA_COUNT_BAD_ACKNACK, 1);
        return;
    }
    if (!bora_count_is_fresh(context, &proxy->acknack, acknack->count))
        return;
    if (acknack->missing.base <= proxy->acknowledged)
        proxy->restarted_at = context->now;
    proxy->answered_at = context->now;
    bora_reader_proxy_confirm(proxy, context);
    note_acknowledged(proxy, acknack->missing.base - 1, context);
    note_request(proxy, &acknack->missing, context);
    if (!acknack->final)
        bora_heartbeat_request(proxy, context);
}

static bool overlaps(const struct bora_fragment_request *request, const struct bora_nack_frag *nack)
{
    return request->sequence == nack->sequence &&
           (bora_set_covers(&request->missing, nack->missing.base) ||
            bora_set_covers(&nack->missing, request->missing.base));
}

/* Few readers ever lose a fragment, so only those are given the memory. */
static bool provide_requests(struct bora_reader_proxy *proxy)
{
    size_t size = BORA_FRAGMENT_REQUESTS * sizeof *proxy->repair.fragments;
    if (!proxy->repair.fragments &&
        (proxy->repair.fragments = bora_heap_allocate(proxy->writer->heap, size)))
        memset(proxy->repair.fragments, 0, size);
    return proxy->repair.fragments != NULL;
}

/* A request that finds no free slot is dropped: the reader repeats it after the next heartbeat. */
static void on_nack_frag(struct bora_reader_proxy *proxy, const struct bora_nack_frag *nack,
                         struct bora_context *context)
{
    if (!bora_count_is_fresh(context, &proxy->nack_frag, nack->count) ||
        nack->sequence > proxy->writer->sent)
        return;
    proxy->asked_at = proxy->answered_at = context->now;
    proxy->probes = 0;
    if (!provide_requests(proxy))
        return;
    struct bora_fragment_request *slot = NULL;
    for (size_t i = 0; i < BORA_FRAGMENT_REQUESTS; i++) {
        struct bora_fragment_request *request = &proxy->repair.fragments[i];
        bool busy = !bora_set_empty(&request->missing) ||
                    (request->sequence &&
                     bora_elapsed(request->served_at, context->now) < proxy->round_trip);
        if (busy && overlaps(request, nack))
            return;
        if (!busy && !slot)
            slot = request;
    }
    if (slot) {
        *slot =
            (struct bora_fragment_request){.sequence = nack->sequence, .missing = nack->missing};
        bora_repair_schedule(proxy, context);
    }
}

void bora_reader_proxy_receive(struct bora_reader_proxy *proxy,
                               const struct bora_submessage *submessage,
                               struct bora_context *context)
{
    if (!proxy->writer || !proxy->reliable) /* not attached yet, or with no right to ask */
        bora_count(context, BORA_COUNT_UNMATCHED);
    else if (submessage->kind == BORA_ACKNACK)
        on_acknack(proxy, &submessage->acknack, context);
    else
        on_nack_frag(proxy, &submessage->nack_frag, context);
}
