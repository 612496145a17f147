/* A reliable writer's half of the conversation: hears acknowledgements, sends again what is asked
 * for, and probes readers that have gone quiet. Its timers follow each reader's round trip. */
#include "engine/protocol/writer_parts.h"

#define FIRST_ROUND_TRIP (300 * BORA_MICROSECOND)
#define PROBE_MARGIN (300 * BORA_MICROSECOND)
#define LONGEST_PROBE_DELAY (250 * BORA_MILLISECOND)

static bool is_remote_reliable(const struct bora_reader_proxy *proxy)
{
    return proxy->reliable && !proxy->local;
}

static uint64_t probe_delay(const struct bora_reader_proxy *proxy, unsigned probes)
{
    /* Doubling only every second time keeps recovery quick on a lossy link. */
    uint64_t delay = (2 * proxy->round_trip + PROBE_MARGIN) << bora_min(probes / 2, 16);
    return bora_min(delay, LONGEST_PROBE_DELAY);
}

static void attend_to(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    if (!bora_linked(&proxy->repair_link))
        bora_list_append(&proxy->writer->repairs, &proxy->repair_link);
    bora_schedule(context, &proxy->writer->job);
}

static void ask_for_heartbeat(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    proxy->wants_heartbeat = true;
    attend_to(proxy, context);
}

void bora_repair_attach(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    proxy->round_trip = FIRST_ROUND_TRIP;
    ask_for_heartbeat(proxy, context);
}

void bora_repair_review(struct bora_stateful_writer *writer, struct bora_context *context)
{
    writer->acknowledged = UINT64_MAX;
    writer->probe_delay = LONGEST_PROBE_DELAY;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        writer->acknowledged = bora_min(writer->acknowledged, proxy->acknowledged);
        if (is_remote_reliable(proxy))
            writer->probe_delay = bora_min(writer->probe_delay, probe_delay(proxy, 0));
    }
    if (writer->acknowledged >= writer->sent && !writer->unanswered)
        bora_timer_cancel(&context->timers, &writer->probe);
}

void bora_repair_probe(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_stateful_writer *writer = BORA_CONTAINER(timer, struct bora_stateful_writer, probe);
    uint64_t next = BORA_NEVER;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (!is_remote_reliable(proxy) || (proxy->confirmed && proxy->acknowledged >= writer->sent))
            continue;
        uint64_t due = proxy->quiet_since + probe_delay(proxy, proxy->probes);
        if (due > context->now) {
            next = bora_min(next, due);
        } else {
            proxy->probes++;
            ask_for_heartbeat(proxy, context); /* and sending it arms the timer */
        }
    }
    bora_timer_set(&context->timers, timer, next);
}

/* An answer that followed a repair says nothing of the path, and one slow answer says little. */
static void measure_round_trip(struct bora_reader_proxy *proxy, uint64_t acknowledged, uint64_t now)
{
    const struct bora_stateful_writer *writer = proxy->writer;
    if (proxy->acknowledged >= writer->timed_sequence || acknowledged < writer->timed_sequence ||
        proxy->asked_at >= writer->timed_at)
        return;
    uint64_t measured = bora_min(now - writer->timed_at, 4 * proxy->round_trip + PROBE_MARGIN);
    proxy->round_trip = bora_min((7 * proxy->round_trip + measured) / 8, LONGEST_PROBE_DELAY);
}

static void note_acknowledged(struct bora_reader_proxy *proxy, uint64_t acknowledged,
                              struct bora_context *context)
{
    struct bora_stateful_writer *writer = proxy->writer;
    if (acknowledged <= proxy->acknowledged)
        return;
    measure_round_trip(proxy, acknowledged, context->now);
    bool was_slowest = proxy->acknowledged == writer->acknowledged;
    proxy->acknowledged = acknowledged;
    proxy->probes = 0;
    if (acknowledged == writer->last)
        bora_bookmark_clear(&proxy->bookmark);
    if (was_slowest) {
        bora_repair_review(writer, context);
        bora_schedule(context, &writer->job);
    }
}

/* The newest request replaces older ones. What was sent within the last round trip is left out,
 * since the reader may have asked before it could arrive. */
static void note_request(struct bora_reader_proxy *proxy, const struct bora_number_set *missing,
                         struct bora_context *context)
{
    proxy->requested = *missing;
    if (bora_set_empty(missing))
        return;
    proxy->asked_at = context->now;
    proxy->probes = 0;
    if (context->now - proxy->repaired_at >= proxy->round_trip)
        proxy->repaired = (struct bora_number_set){0};
    bora_set_rebase(&proxy->repaired, missing->base);
    for (size_t i = 0; i < BORA_LENGTH(missing->words); i++)
        proxy->requested.words[i] &= ~proxy->repaired.words[i];
    attend_to(proxy, context);
}

/* A reader's greeting, sent before it has seen any heartbeat. Stacks mark it in different ways, but
 * none sets the final flag, acknowledges anything or asks for anything. */
static bool is_preemptive(const struct bora_acknack *acknack)
{
    return acknack->missing.base == 0 ||
           (acknack->missing.base == 1 && !acknack->final && bora_set_empty(&acknack->missing));
}

static void on_acknack(struct bora_reader_proxy *proxy, const struct bora_acknack *acknack,
                       struct bora_context *context)
{
    if (is_preemptive(acknack)) {
        proxy->probes = 0;
        proxy->acknack.trusted_until = proxy->nack_frag.trusted_until = 0;
        ask_for_heartbeat(proxy, context);
        return;
    }
    if (acknack->missing.base > proxy->writer->last + 1) {
        bora_count(context, BORA_COUNT_BAD_ACKNACK);
        return;
    }
    if (!bora_count_is_fresh(context, &proxy->acknack, acknack->count))
        return;
    proxy->quiet_since = context->now;
    bora_reader_proxy_confirm(proxy, context);
    note_acknowledged(proxy, acknack->missing.base - 1, context);
    note_request(proxy, &acknack->missing, context);
    if (!acknack->final)
        ask_for_heartbeat(proxy, context);
}

static bool overlaps(const struct bora_fragment_request *request, const struct bora_nack_frag *nack)
{
    return request->sequence == nack->sequence &&
           (bora_set_covers(&request->missing, nack->missing.base) ||
            bora_set_covers(&nack->missing, request->missing.base));
}

/* A request that finds no free slot is dropped: the reader repeats it after the next heartbeat. */
static void on_nack_frag(struct bora_reader_proxy *proxy, const struct bora_nack_frag *nack,
                         struct bora_context *context)
{
    if (!bora_count_is_fresh(context, &proxy->nack_frag, nack->count) ||
        nack->sequence > proxy->writer->sent)
        return;
    proxy->asked_at = proxy->quiet_since = context->now;
    proxy->probes = 0;
    struct bora_fragment_request *slot = NULL;
    for (size_t i = 0; i < BORA_FRAGMENT_REQUESTS; i++) {
        struct bora_fragment_request *request = &proxy->fragment_requests[i];
        bool busy = !bora_set_empty(&request->missing) ||
                    (request->sequence && context->now - request->served_at < proxy->round_trip);
        if (busy && overlaps(request, nack))
            return;
        if (!busy && !slot)
            slot = request;
    }
    if (slot) {
        *slot =
            (struct bora_fragment_request){.sequence = nack->sequence, .missing = nack->missing};
        attend_to(proxy, context);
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

/* The first change at or after `sequence` that the reader may have. */
static struct bora_change *find_relevant(struct bora_reader_proxy *proxy, uint64_t sequence)
{
    return bora_writer_history_seek(&proxy->writer->history, &proxy->bookmark,
                                    bora_max(sequence, bora_reader_first_relevant(proxy)));
}

static bool resend_fragments(struct bora_turn *turn, struct bora_reader_proxy *proxy,
                             struct bora_fragment_request *request)
{
    if (bora_set_empty(&request->missing))
        return true;
    struct bora_target target = bora_reader_target(proxy);
    const struct bora_change *change = find_relevant(proxy, request->sequence);
    bool done = change && change->sequence == request->sequence
                    ? bora_transmit_fragments(turn, &target, change, &request->missing)
                    : bora_transmit_gap(turn, &target, request->sequence, request->sequence + 1);
    if (!done)
        return false;
    request->missing = (struct bora_number_set){.base = request->missing.base};
    request->served_at = turn->context->now;
    proxy->wants_heartbeat = true;
    return true;
}

static void note_repaired(struct bora_reader_proxy *proxy, uint64_t first, uint64_t end,
                          uint64_t now)
{
    if (bora_set_empty(&proxy->repaired))
        proxy->repaired_at = now;
    for (; first < end && bora_set_covers(&proxy->requested, first); first++) {
        bora_set_remove(&proxy->requested, first);
        bora_set_add(&proxy->repaired, first);
    }
    proxy->wants_heartbeat = true;
}

static bool resend_changes(struct bora_turn *turn, struct bora_reader_proxy *proxy)
{
    struct bora_stateful_writer *writer = proxy->writer;
    struct bora_target target = bora_reader_target(proxy);
    uint64_t sequence = bora_set_next(&proxy->requested, 0);
    struct bora_change *change = sequence ? find_relevant(proxy, sequence) : NULL;
    for (; sequence && sequence <= writer->sent;
         sequence = bora_set_next(&proxy->requested, sequence)) {
        while (change && change->sequence < sequence)
            change = change->next;
        uint64_t end = sequence + 1;
        if (change && change->sequence == sequence) {
            if (proxy->partly_sent != sequence)
                proxy->fragments_sent = 0;
            proxy->partly_sent = sequence;
            if (!bora_transmit_change(turn, &target, change, &proxy->fragments_sent))
                return false;
            bora_count(turn->context, BORA_COUNT_REPAIRS);
        } else {
            end = change ? change->sequence : writer->last + 1;
            if (!bora_transmit_gap(turn, &target, sequence, end))
                return false;
        }
        note_repaired(proxy, sequence, end, turn->context->now);
    }
    proxy->requested = (struct bora_number_set){0};
    return true;
}

static bool serve(struct bora_turn *turn, struct bora_reader_proxy *proxy)
{
    struct bora_context *context = turn->context;
    for (size_t i = 0; i < BORA_FRAGMENT_REQUESTS; i++)
        if (!resend_fragments(turn, proxy, &proxy->fragment_requests[i]))
            return false;
    if (!resend_changes(turn, proxy))
        return false;
    if (proxy->wants_heartbeat) {
        struct bora_target target = bora_reader_target(proxy);
        if (turn->bytes_left <= 0 ||
            !bora_transmit_heartbeat(turn, &target, bora_reader_first_relevant(proxy),
                                     proxy->writer->sent))
            return false;
        proxy->wants_heartbeat = false;
        proxy->quiet_since = context->now;
        bora_timer_hasten(&context->timers, &proxy->writer->probe,
                          context->now + probe_delay(proxy, proxy->probes));
    }
    return true;
}

bool bora_repair(struct bora_turn *turn)
{
    struct bora_link *repairs = &turn->writer->repairs;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, repairs, repair_link) {
        bora_unlink(&proxy->repair_link);
        if (!serve(turn, proxy)) {
            bora_list_append(repairs, &proxy->repair_link); /* readers take turns */
            return false;
        }
    }
    return true;
}
