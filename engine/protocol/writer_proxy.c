#include "engine/protocol/writer_proxy.h"

#include "engine/protocol/acknack_send.h"
#include "engine/protocol/assembly.h"

#define MEMORY_RETRY_DELAY BORA_MILLISECOND
#define FIRST_RETRY_DELAY (10 * BORA_MILLISECOND)
#define LAST_RETRY_DELAY BORA_SECOND
#define OVERDUE_MARGIN (200 * BORA_MICROSECOND) /* for scheduling, on top of a period's slack */

/* A best-effort writer never fills in a sample, so only reordering justifies several at once. */
#define BEST_EFFORT_ASSEMBLIES 4

static bool stalled(const struct bora_writer_proxy *proxy)
{
    return bora_linked(&proxy->stall.link);
}

static void give_up_before(struct bora_writer_proxy *proxy, uint64_t sequence,
                           struct bora_context *context)
{
    uint64_t first_loss = bora_max(proxy->next, proxy->live_from);
    if (sequence > first_loss)
        proxy->skipped_at = context->now;
    if (sequence > first_loss && !proxy->reader->builtin)
        bora_stream_note_lost(&proxy->stream, proxy->reader, sequence - first_loss, context);
    proxy->next = sequence;
}

BORA_NOINLINE static void arm_overdue_timer(struct bora_writer_proxy *proxy,
                                            struct bora_context *context)
{
    const struct bora_periodicity *periodicity = &proxy->periodicity;
    bora_time overdue = bora_after(
        context->now, periodicity->period + bora_periodicity_slack(periodicity) + OVERDUE_MARGIN);
    bora_timer_set(&context->timers, &proxy->overdue, periodicity->steady ? overdue : BORA_NEVER);
}

/* Moves on from a sample that has been delivered or rejected. */
static void await_next(struct bora_writer_proxy *proxy, bora_wall_time source_time,
                       struct bora_context *context)
{
    proxy->next++;
    if (proxy->detects_late_samples && (bora_periodicity_note(&proxy->periodicity, source_time) ||
                                        bora_timer_armed(&proxy->overdue)))
        arm_overdue_timer(proxy, context);
}

/* Offers the first held sample, which is whole and next in order. False if it has to stay. */
static bool deliver_held(struct bora_writer_proxy *proxy, struct bora_context *context)
{
    struct bora_stateful_reader *reader = proxy->reader;
    if (reader->calls_user && !context->may_call) {
        bora_timer_reduce(&context->timers, &proxy->retry, context->now);
        return false;
    }
    struct bora_sample *sample = bora_reorder_remove(&proxy->held);
    bora_wall_time source_time = sample->source_time;
    enum bora_delivery delivery =
        bora_stateful_reader_offer(reader, &proxy->stream, sample, context);
    if (delivery >= BORA_FULL) {
        bora_reorder_insert(&proxy->held, sample);
        if (delivery == BORA_FULL)
            bora_stateful_reader_stall(reader, &proxy->stall);
        else
            bora_timer_reduce(&context->timers, &proxy->retry,
                              bora_after(context->now, MEMORY_RETRY_DELAY));
        return false;
    }
    if (delivery != BORA_KEPT)
        bora_sample_free(reader->heap, sample);
    await_next(proxy, source_time, context);
    return true;
}

/* Delivers all that is now in order. A sample that arrived is delivered even if a GAP or HEARTBEAT
 * has since said that the writer no longer has it. */
BORA_NOINLINE static void advance(struct bora_writer_proxy *proxy, struct bora_context *context)
{
    bora_reorder_rewind(&proxy->held);
    while (!stalled(proxy)) {
        struct bora_sample *first = proxy->held.first;
        if (!first || first->sequence > proxy->next) {
            if (proxy->skip_to <= proxy->next)
                break;
            give_up_before(
                proxy, first ? bora_min(first->sequence, proxy->skip_to) : proxy->skip_to, context);
        } else if (first->gap_end || (first->assembly && first->sequence < proxy->skip_to)) {
            proxy->skip_to = bora_max(proxy->skip_to, first->gap_end);
            bora_sample_free(proxy->reader->heap, bora_reorder_remove(&proxy->held));
        } else if (first->assembly || !deliver_held(proxy, context)) {
            break;
        }
    }
    if (proxy->heard_heartbeat && proxy->next > proxy->history_end)
        bora_stream_caught_up(&proxy->stream, proxy->reader);
    /* One ACKNACK reaches only so far: ask for the rest as soon as its window is done. */
    if (proxy->asked_until && proxy->next >= proxy->asked_until && proxy->next <= proxy->last)
        bora_schedule(context, &proxy->reply);
}

/* Learns that everything up to `sequence` was sent. If that shows a hole, asks at once. */
BORA_NOINLINE static void note_sent(struct bora_writer_proxy *proxy, uint64_t sequence, bool hole,
                                    struct bora_context *context)
{
    if (sequence <= proxy->last)
        return;
    if (hole && proxy->reader->reliable && proxy->heard_heartbeat && !stalled(proxy) &&
        proxy->last + 1 < proxy->next + BORA_SET_SPAN)
        bora_schedule(context, &proxy->reply);
    proxy->last = sequence;
}

/* Best effort waits for nothing that is older than a whole sample. */
static void note_whole(struct bora_writer_proxy *proxy, uint64_t sequence)
{
    if (proxy->reader->reliable)
        return;
    proxy->skip_to = bora_max(proxy->skip_to, sequence);
    proxy->live_from = bora_min(proxy->live_from, sequence);
}

/* Samples that are out of order get only half of the reader's budget, however many writers it has,
 * so that the next sample in order always fits. */
static bool has_room(struct bora_writer_proxy *proxy, uint64_t sequence, size_t size,
                     struct bora_context *context)
{
    const struct bora_stateful_reader *reader = proxy->reader;
    uint64_t half = bora_max(reader->max_sample_size, BORA_REORDER_BYTES);
    bool awaited = sequence == proxy->next || (!reader->reliable && !proxy->held.count);
    if (awaited ? reader->held_bytes + size <= 2 * half
                : reader->held_bytes + size <= half && bora_reorder_has_room(&proxy->held, size))
        return true;
    bora_reader_count(proxy->reader, context, BORA_COUNT_REORDER_FULL, 1);
    return false;
}

static bool hold(struct bora_writer_proxy *proxy, struct bora_sample *sample,
                 struct bora_context *context)
{
    struct bora_heap *heap = proxy->reader->heap;
    struct bora_sample *same = bora_reorder_seek(&proxy->held, sample->sequence);
    if (same && !same->assembly) {
        bora_reader_count(proxy->reader, context, BORA_COUNT_DUPLICATE, 1);
        return true;
    }
    if (!has_room(proxy, sample->sequence, sample->size, context))
        return true;
    struct bora_sample *kept = bora_sample_keep(heap, sample, context);
    if (!kept)
        return false;
    if (same)
        bora_sample_free(heap, bora_reorder_remove(&proxy->held));
    bora_reorder_insert(&proxy->held, kept);
    return true;
}

/* For a sample that cannot be delivered yet. */
BORA_NOINLINE static bool set_aside(struct bora_writer_proxy *proxy, struct bora_sample *sample,
                                    struct bora_context *context)
{
    if (sample->sequence < proxy->next) /* it was held, and has just gone */
        return true;
    if (!hold(proxy, sample, context))
        return false;
    advance(proxy, context);
    return true;
}

void bora_writer_proxy_note_delivered(struct bora_writer_proxy *proxy, bora_wall_time source_time,
                                      struct bora_context *context)
{
    proxy->last = bora_max(proxy->last, proxy->next);
    await_next(proxy, source_time, context);
    if (!proxy->heard_heartbeat) /* from the first delivery on, a hole is a loss */
        proxy->live_from = proxy->next;
}

static inline bool on_data(struct bora_writer_proxy *proxy, struct bora_sample *sample,
                           struct bora_context *context)
{
    uint64_t sequence = sample->sequence;
    if (bora_unlikely(sequence != proxy->next)) {
        if (sequence < proxy->next) {
            bora_reader_count(proxy->reader, context, BORA_COUNT_DUPLICATE, 1);
            return true;
        }
        note_sent(proxy, sequence, sequence > proxy->last + 1, context);
        note_whole(proxy, sequence);
        advance(proxy, context);
    }
    proxy->last = bora_max(proxy->last, sequence);

    const struct bora_sample *first = proxy->held.first;
    if (bora_likely(sequence == proxy->next && !(first && first->sequence == sequence))) {
        enum bora_delivery delivery =
            bora_stateful_reader_offer(proxy->reader, &proxy->stream, sample, context);
        if (bora_likely(delivery < BORA_FULL)) {
            bora_writer_proxy_note_delivered(proxy, sample->source_time, context);
            if (bora_unlikely(first || proxy->next <= proxy->last || proxy->next < proxy->skip_to ||
                              proxy->stream.behind))
                advance(proxy, context);
            return true;
        }
        if (delivery == BORA_SHORT)
            return false;
        bora_stateful_reader_stall(proxy->reader, &proxy->stall);
    }
    return set_aside(proxy, sample, context);
}

/* Sequences from `first` to just below `end` will never come. A gap that cannot be held is simply
 * learnt again later. */
static void add_gap(struct bora_writer_proxy *proxy, uint64_t first, uint64_t end,
                    struct bora_context *context)
{
    if (first <= bora_max(proxy->next, proxy->skip_to)) {
        proxy->skip_to = bora_max(proxy->skip_to, end);
        return;
    }
    struct bora_sample *same = NULL;
    for (; first < end && (same = bora_reorder_seek(&proxy->held, first)); first++) {
        if (same->gap_end) {
            same->gap_end = bora_max(same->gap_end, end);
            return;
        }
        if (same->assembly) {
            bora_sample_free(proxy->reader->heap, bora_reorder_remove(&proxy->held));
            break;
        }
    }
    if (first >= end || !has_room(proxy, first, 0, context))
        return;
    struct bora_sample *gap = bora_sample_allocate(
        proxy->reader->heap, &(struct bora_sample){.sequence = first, .gap_end = end}, 0);
    if (gap)
        bora_reorder_insert(&proxy->held, gap);
}

static void on_gap(struct bora_writer_proxy *proxy, const struct bora_gap *gap,
                   struct bora_context *context)
{
    proxy->gap_since_heartbeat = true;
    add_gap(proxy, gap->first, gap->set.base, context);
    for (uint64_t first = bora_set_next(&gap->set, 0); first;) {
        uint64_t end = first + 1;
        while (bora_set_has(&gap->set, end))
            end++;
        add_gap(proxy, first, end, context);
        first = bora_set_next(&gap->set, end);
    }
    advance(proxy, context);
}

static void skip_too_large(struct bora_writer_proxy *proxy, uint64_t sequence,
                           struct bora_context *context)
{
    bora_reader_note_too_large(proxy->reader, &proxy->guid, context);
    proxy->live_from = bora_min(proxy->live_from, sequence);
    note_whole(proxy, sequence);
    add_gap(proxy, sequence, sequence + 1, context);
    advance(proxy, context);
}

static void make_room_to_assemble(struct bora_writer_proxy *proxy, const struct bora_data *fragment)
{
    struct bora_reorder *held = &proxy->held;
    while (held->first && held->first->sequence < fragment->sequence &&
           (held->count >= BEST_EFFORT_ASSEMBLIES ||
            !bora_reorder_has_room(held, fragment->sample_size))) {
        proxy->skip_to = bora_max(proxy->skip_to, held->first->sequence + 1);
        bora_reorder_drop_below(held, proxy->reader->heap, proxy->skip_to);
    }
}

static bool on_data_frag(struct bora_writer_proxy *proxy, const struct bora_data *fragment,
                         const struct bora_sample *description, struct bora_context *context)
{
    uint64_t sequence = fragment->sequence;
    struct bora_sample *sample = bora_reorder_seek(&proxy->held, sequence);
    if (sequence < bora_max(proxy->next, proxy->skip_to) || (sample && !sample->assembly)) {
        bora_reader_count(proxy->reader, context, BORA_COUNT_DUPLICATE, 1);
        return true;
    }
    note_sent(proxy, sequence - 1, true, context);
    if (!sample) {
        if (fragment->sample_size > proxy->reader->max_sample_size ||
            bora_fragment_count(fragment->sample_size, fragment->fragment_size) >
                BORA_MAX_FRAGMENTS) {
            skip_too_large(proxy, sequence, context);
            return true;
        }
        if (!proxy->reader->reliable)
            make_room_to_assemble(proxy, fragment);
        if (!has_room(proxy, sequence, fragment->sample_size, context))
            return true;
        if (!(sample = bora_assembly_start(proxy->reader->heap, description, fragment)))
            return false;
        bora_reorder_seek(&proxy->held, sequence);
        bora_reorder_insert(&proxy->held, sample);
    }
    if (!bora_assembly_add(sample, description, fragment)) {
        bora_count(context, BORA_COUNT_BAD_FRAGMENT);
        return true;
    }
    uint64_t end =
        (uint64_t)(fragment->first_fragment - 1) * fragment->fragment_size + fragment->size;
    if (end == fragment->sample_size)
        note_sent(proxy, sequence, sample->assembly != NULL, context);
    if (!sample->assembly) {
        note_whole(proxy, sequence);
        advance(proxy, context);
    }
    return true;
}

/* A writer that comes back may offer again what was delivered before. Bora never reuses a GUID.
 * Other stacks may, after a restart, and only a heartbeat can show that. */
BORA_NOINLINE static void resume_where_it_left(struct bora_writer_proxy *proxy)
{
    struct bora_stateful_reader *reader = proxy->reader;
    uint64_t next = bora_former_writers_take(&reader->former, reader->heap, &proxy->guid);
    if (next && (reader->reliable || proxy->vendor_traits & BORA_PEER_IS_BORA))
        proxy->next = proxy->live_from = next;
    proxy->started = true;
}

static bool is_restarted(const struct bora_writer_proxy *proxy, const struct bora_heartbeat *first)
{
    return !(proxy->vendor_traits & BORA_PEER_IS_BORA) && first->last + 1 < proxy->next &&
           proxy->last < proxy->next - 1;
}

static void on_heartbeat(struct bora_writer_proxy *proxy, const struct bora_heartbeat *heartbeat,
                         struct bora_context *context)
{
    if (!bora_count_is_fresh(context, &proxy->heartbeat, heartbeat->count))
        return;
    bool first_heard = !proxy->heard_heartbeat;
    if (first_heard) {
        proxy->heard_heartbeat = true;
        proxy->history_end = heartbeat->last;
        if (is_restarted(proxy, heartbeat))
            proxy->next = 1;
        proxy->live_from = bora_min(proxy->live_from, heartbeat->last + 1);
        if (proxy->skips_history)
            proxy->skip_to = bora_max(proxy->skip_to, heartbeat->last + 1);
    }
    proxy->last = bora_max(proxy->last, heartbeat->last);
    proxy->skip_to = bora_max(proxy->skip_to, heartbeat->first);
    proxy->retries = 0;
    proxy->gap_since_heartbeat = false;
    advance(proxy, context);
    if (bora_unlikely(heartbeat->group.current) && proxy->reader->on_group_heartbeat)
        proxy->reader->on_group_heartbeat(&proxy->stream, heartbeat, proxy->next > heartbeat->last,
                                          context);
    if (first_heard || !heartbeat->final || (proxy->next <= proxy->last && !stalled(proxy)))
        bora_schedule(context, &proxy->reply);
}

static void on_heartbeat_frag(struct bora_writer_proxy *proxy,
                              const struct bora_heartbeat_frag *heartbeat,
                              struct bora_context *context)
{
    struct bora_sample *sample = bora_reorder_seek(&proxy->held, heartbeat->sequence);
    if (!sample || !sample->assembly || heartbeat->last_fragment <= sample->assembly->announced)
        return;
    sample->assembly->announced = heartbeat->last_fragment;
    if (proxy->heard_heartbeat && sample->assembly->first_missing <= heartbeat->last_fragment)
        bora_schedule(context, &proxy->reply);
}

void bora_writer_proxy_describe(struct bora_writer_proxy *proxy, const struct bora_data *data,
                                const struct bora_reception *reception, struct bora_sample *sample)
{
    bora_sample_describe(sample, data, reception->buffer);
    sample->source_time = reception->source_time;
    sample->receive_time = proxy->heard_at = reception->time;
    sample->writer = proxy->guid;
    sample->traits |= data->sequence <= proxy->last ? BORA_RESENT : 0;
}

BORA_NOINLINE BORA_HOT_PATH bool
bora_writer_proxy_receive_data(struct bora_writer_proxy *proxy, const struct bora_data *data,
                               const struct bora_reception *reception, struct bora_context *context)
{
    if (bora_unlikely(!proxy->started))
        resume_where_it_left(proxy);
    struct bora_sample sample;
    bora_writer_proxy_describe(proxy, data, reception, &sample);
    return on_data(proxy, &sample, context);
}

bool bora_writer_proxy_receive(struct bora_writer_proxy *proxy,
                               const struct bora_submessage *submessage,
                               const struct bora_reception *reception, struct bora_context *context)
{
    if (submessage->kind == BORA_DATA)
        return bora_writer_proxy_receive_data(proxy, &submessage->data, reception, context);
    if (bora_unlikely(!proxy->started))
        resume_where_it_left(proxy);
    if (submessage->kind == BORA_DATA_FRAG) {
        struct bora_sample description;
        bora_writer_proxy_describe(proxy, &submessage->data, reception, &description);
        return on_data_frag(proxy, &submessage->data, &description, context);
    }
    if (submessage->kind == BORA_HEARTBEAT && submessage->heartbeat.liveliness)
        proxy->heard_at = reception->time;
    if (!proxy->reader->reliable)
        return true;
    if (submessage->kind == BORA_HEARTBEAT)
        on_heartbeat(proxy, &submessage->heartbeat, context);
    else if (submessage->kind == BORA_GAP)
        on_gap(proxy, &submessage->gap, context);
    else if (submessage->kind == BORA_HEARTBEAT_FRAG)
        on_heartbeat_frag(proxy, &submessage->heartbeat_frag, context);
    return true;
}

static void run_reply(struct bora_job *job, struct bora_context *context)
{
    struct bora_writer_proxy *proxy = BORA_CONTAINER(job, struct bora_writer_proxy, reply);
    proxy->asked_until = 0;
    bora_timer_cancel(&context->timers, &proxy->retry);
    advance(proxy, context);
    if (!proxy->reader->reliable)
        return;
    if (!bora_acknack_send(proxy, !stalled(proxy), context)) {
        bora_schedule_bulk(context, job); /* where it waits for the port */
        return;
    }
    proxy->wants_heartbeat = false;
    /* A writer repeats its heartbeat, but not if it believes that this reader is done. */
    if (!proxy->heard_heartbeat || (proxy->next <= proxy->last && !stalled(proxy))) {
        bora_duration delay = FIRST_RETRY_DELAY << bora_min(proxy->retries++, 10);
        bora_timer_reduce(&context->timers, &proxy->retry,
                          bora_after(context->now, bora_shorter(delay, LAST_RETRY_DELAY)));
    }
}

static void on_retry(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_writer_proxy *proxy = BORA_CONTAINER(timer, struct bora_writer_proxy, retry);
    bora_schedule(context, &proxy->reply);
}

void bora_writer_proxy_ask_for_heartbeat(struct bora_writer_proxy *proxy,
                                         struct bora_context *context)
{
    proxy->wants_heartbeat = true;
    bora_schedule(context, &proxy->reply);
}

/* The sample was lost, or is late, or the writer has stopped. Its heartbeat will say which. */
static void on_overdue(struct bora_timer *timer, struct bora_context *context)
{
    bora_writer_proxy_ask_for_heartbeat(BORA_CONTAINER(timer, struct bora_writer_proxy, overdue),
                                        context);
}

static bool could_detect_late_samples(const struct bora_writer_proxy *proxy)
{
    return proxy->vendor_traits & BORA_PEER_DETECTS_LATE_SAMPLES && proxy->reader->reliable &&
           !proxy->reader->builtin;
}

void bora_writer_proxy_init(struct bora_writer_proxy *proxy, struct bora_stateful_reader *reader,
                            const struct bora_rtps_guid *guid, uint32_t vendor_traits)
{
    *proxy = (struct bora_writer_proxy){.reader = reader,
                                        .next = 1,
                                        .held.reader_bytes = &reader->held_bytes,
                                        .live_from = UINT64_MAX,
                                        .vendor_traits = vendor_traits,
                                        .guid = *guid,
                                        .overdue.fire = on_overdue,
                                        .reply.run = run_reply,
                                        .retry.fire = on_retry,
                                        .stall.job = &proxy->reply};
    proxy->detects_late_samples = could_detect_late_samples(proxy);
}

void bora_writer_proxy_locate(struct bora_writer_proxy *proxy, struct bora_destination destination,
                              struct bora_context *context)
{
    proxy->destination = destination;
    /* Watching for a loss takes a timer for each sample. */
    proxy->detects_late_samples =
        could_detect_late_samples(proxy) && !bora_tx_is_lossless(&context->tx, destination.address);
    proxy->retries = 0;
    /* An acknowledgement that nobody asked for could be taken for the answer to a probe. */
    if (proxy->reader->reliable && !bora_writer_proxy_is_caught_up(proxy))
        bora_schedule(context, &proxy->reply);
}

void bora_writer_proxy_detach(struct bora_writer_proxy *proxy, bool may_return,
                              struct bora_context *context)
{
    bora_stream_caught_up(&proxy->stream, proxy->reader);
    if (may_return && proxy->next > 1)
        bora_former_writers_add(&proxy->reader->former, proxy->reader->heap, &proxy->guid,
                                proxy->next);
    bora_reorder_drop_below(&proxy->held, proxy->reader->heap, UINT64_MAX);
    bora_timer_cancel(&context->timers, &proxy->retry);
    bora_timer_cancel(&context->timers, &proxy->overdue);
    bora_unlink(&proxy->reply.link);
    bora_unlink(&proxy->stall.link);
}

void bora_writer_proxy_rewind(struct bora_writer_proxy *proxy, struct bora_context *context)
{
    struct bora_writer_proxy before = *proxy;
    bora_writer_proxy_detach(proxy, false, context);
    bora_writer_proxy_init(proxy, before.reader, &before.guid, before.vendor_traits);
    proxy->stream.writer = before.stream.writer;
    proxy->credit = before.credit;
    proxy->withheld_from = before.withheld_from;
    bora_writer_proxy_locate(proxy, before.destination, context);
}
