#include "engine/protocol/stateful_writer.h"

/* A heartbeat rides with data this often: with every lone sample, so that its loss is soon noticed,
 * but with few of a stream. While readers detect late samples, or nothing is lost, it only serves
 * to free the history. */
#define HEARTBEAT_INTERVAL (250 * BORA_MICROSECOND)
#define PERIODIC_HEARTBEAT_INTERVAL (50 * BORA_MILLISECOND)

/* A reader that never answers must not stop the others' round trips from being measured. */
#define ROUND_TRIP_TIMEOUT (100 * BORA_MILLISECOND)

#define LONGEST_PROBE_DELAY (250 * BORA_MILLISECOND)

static bool is_remote_reliable(const struct bora_reader_proxy *proxy)
{
    return proxy->reliable && !proxy->local;
}

static bora_duration probe_delay(const struct bora_reader_proxy *proxy, unsigned probes)
{
    /* Doubling only every second time keeps recovery quick on a lossy link. A user's reader that
     * has never answered more likely has yet to discover the writer, and will then send an ACKNACK
     * unasked. Probes to thousands of those must not crowd out the discovery that they wait for. */
    bool silent =
        proxy->writer->times_out_readers && !proxy->confirmed && !bora_is_set(proxy->restarted_at);
    unsigned doublings = silent ? 2 * bora_min(probes, 8) : bora_min(probes / 2, 16);
    bora_duration delay = (2 * proxy->round_trip + BORA_ROUND_TRIP_MARGIN) << doublings;
    return bora_shorter(delay, LONGEST_PROBE_DELAY);
}

static struct bora_submessage make_heartbeat(struct bora_stateful_writer *writer,
                                             uint64_t first_relevant, uint64_t last)
{
    uint64_t oldest = writer->history.oldest ? writer->history.oldest->sequence : writer->last + 1;
    uint64_t first = bora_max(bora_min(oldest, last + 1), first_relevant);
    struct bora_submessage message = {.kind = BORA_HEARTBEAT,
                                      .heartbeat = {.first = first,
                                                    .last = bora_max(last, first - 1),
                                                    .count = ++writer->heartbeats.count}};
    if (bora_unlikely(writer->group.shared))
        bora_group_describe_heartbeat(writer, &message.heartbeat);
    return message;
}

/* Timestamps may be the application's, so the time of sending must fit as well. */
static bool is_periodic(struct bora_stateful_writer *writer, bora_time now)
{
    struct bora_periodicity *periodicity = &writer->heartbeats.periodicity;
    bool awaited =
        periodicity->steady &&
        bora_periodicity_allows(periodicity, bora_elapsed(writer->heartbeats.batch_at, now));
    writer->heartbeats.batch_at = now;
    if (!writer->batch->next)
        return bora_periodicity_note(periodicity, writer->batch->timestamp) && awaited;
    *periodicity = (struct bora_periodicity){.timestamp = writer->history.newest->timestamp};
    return false;
}

/* Whether the writer needs an acknowledgement at once, to free its history. Many bytes also call
 * for one to repair their losses, unless none can be lost and a depth of 1 frees them anyway. */
static bool needs_room(const struct bora_stateful_writer *writer)
{
    return writer->last - writer->heartbeats.sequence >= writer->heartbeat_samples ||
           (writer->weight - writer->heartbeats.weight >= writer->heartbeat_weight &&
            !(writer->fan_out.lossless && writer->history.depth == 1));
}

/* Whether a loss of this batch would be noticed without a heartbeat, or is too rare to look for.
 * Shared memory drops only what a burst or a stopped reader leaves no room for. */
static bool can_go_unacknowledged(struct bora_stateful_writer *writer, bora_time now)
{
    return writer->fan_out.lossless ? !writer->batch->next && !writer->heartbeats.acks_requested
                                    : is_periodic(writer, now) && !writer->need_heartbeats;
}

bool bora_heartbeat_is_due(struct bora_stateful_writer *writer, const struct bora_context *context)
{
    bora_time now = context->now;
    bool urgent = needs_room(writer);
    writer->heartbeats.ack_can_wait =
        can_go_unacknowledged(writer, now) && !writer->unanswered && !urgent;
    bora_duration interval =
        writer->heartbeats.ack_can_wait ? PERIODIC_HEARTBEAT_INTERVAL : HEARTBEAT_INTERVAL;
    return writer->remote_reliable &&
           (urgent || bora_elapsed(writer->heartbeat_at, now) >= interval);
}

void bora_heartbeat_note_batch(struct bora_stateful_writer *writer, struct bora_context *context)
{
    if (writer->batch_has_heartbeat) {
        writer->heartbeat_at = context->now;
        writer->heartbeats.sequence = writer->last;
        writer->heartbeats.weight = writer->weight;
        if (writer->acknowledged >= writer->heartbeats.timed_sequence ||
            bora_elapsed(writer->heartbeats.timed_at, context->now) > ROUND_TRIP_TIMEOUT) {
            writer->heartbeats.timed_sequence = writer->last;
            writer->heartbeats.timed_at = context->now;
        }
    }
    bora_duration delay = writer->heartbeats.ack_can_wait ? 2 * PERIODIC_HEARTBEAT_INTERVAL
                                                          : writer->heartbeats.probe_delay;
    if (writer->remote_reliable)
        bora_timer_reduce(&context->timers, &writer->heartbeats.probe,
                          bora_after(context->now, delay));
}

BORA_NOINLINE bool bora_heartbeat_end_batch(struct bora_turn *turn, struct bora_target target)
{
    struct bora_submessage heartbeat = make_heartbeat(turn->writer, 1, turn->writer->last);
    target.new_frame = false;
    return bora_transmit(turn, &target, &heartbeat);
}

void bora_stateful_writer_assert(struct bora_stateful_writer *writer, struct bora_context *context)
{
    struct bora_turn turn = {.context = context, .writer = writer, .entity = writer->entity};
    writer->asserted_at = context->now;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (proxy->local)
            continue;
        struct bora_target target = bora_reader_target(proxy);
        struct bora_submessage heartbeat = make_heartbeat(
            writer, proxy->reliable ? bora_reader_first_relevant(proxy) : 1, writer->sent);
        heartbeat.heartbeat.final = heartbeat.heartbeat.liveliness = true;
        if (!bora_transmit(&turn, &target, &heartbeat))
            bora_count(context, BORA_COUNT_PORT_BUSY);
    }
}

bool bora_heartbeat_send_to(struct bora_turn *turn, struct bora_reader_proxy *proxy)
{
    struct bora_context *context = turn->context;
    struct bora_target target = bora_reader_target(proxy);
    struct bora_submessage heartbeat =
        make_heartbeat(proxy->writer, bora_reader_first_relevant(proxy), proxy->writer->sent);
    if (!bora_transmit(turn, &target, &heartbeat))
        return false;
    /* A reader that is new, or has missed a sample, needs the next few to learn the period. */
    if (!proxy->confirmed || !proxy->probes)
        proxy->writer->heartbeats.periodicity = (struct bora_periodicity){0};
    proxy->wants_heartbeat = false;
    proxy->heartbeat_at = context->now;
    bora_timer_reduce(&context->timers, &proxy->writer->heartbeats.probe,
                      bora_after(context->now, probe_delay(proxy, proxy->probes)));
    return true;
}

struct bora_submessage bora_stateful_writer_heartbeat(struct bora_stateful_writer *writer)
{
    struct bora_submessage heartbeat = make_heartbeat(writer, 1, writer->sent);
    heartbeat.writer = writer->entity;
    return heartbeat;
}

void bora_heartbeat_request(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    proxy->wants_heartbeat = true;
    bora_repair_schedule(proxy, context);
}

void bora_stateful_writer_request_acks(struct bora_stateful_writer *writer,
                                       struct bora_context *context)
{
    writer->heartbeats.periodicity.steady = false;
    writer->heartbeats.acks_requested = true;
    if (!writer->heartbeats.ack_can_wait)
        return;
    writer->heartbeats.ack_can_wait = false;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (is_remote_reliable(proxy) && proxy->acknowledged < writer->sent)
            bora_heartbeat_request(proxy, context);
    }
}

BORA_NOINLINE void bora_stateful_writer_update_acknowledged(struct bora_stateful_writer *writer,
                                                            struct bora_context *context)
{
    writer->acknowledged = UINT64_MAX;
    writer->slowest_reader = NULL;
    writer->heartbeats.probe_delay = LONGEST_PROBE_DELAY;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        /* Of equally slow readers choose the last, since answers tend to come in this order. */
        if (proxy->acknowledged <= writer->acknowledged && proxy->acknowledged != UINT64_MAX &&
            !proxy->timed_out) {
            writer->acknowledged = proxy->acknowledged;
            writer->slowest_reader = proxy;
        }
        if (is_remote_reliable(proxy))
            writer->heartbeats.probe_delay =
                bora_shorter(writer->heartbeats.probe_delay, probe_delay(proxy, 0));
    }
    if (writer->acknowledged >= writer->sent && !writer->unanswered)
        bora_timer_cancel(&context->timers, &writer->heartbeats.probe);
}

void bora_heartbeat_probe(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_stateful_writer *writer =
        BORA_CONTAINER(timer, struct bora_stateful_writer, heartbeats.probe);
    bora_time next = BORA_NEVER;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (!is_remote_reliable(proxy) || (proxy->confirmed && proxy->acknowledged >= writer->sent))
            continue;
        bora_time due = bora_after(bora_later(proxy->answered_at, proxy->heartbeat_at),
                                   probe_delay(proxy, proxy->probes));
        if (bora_before(context->now, due)) {
            next = bora_earlier(next, due);
        } else {
            proxy->probes++;
            bora_heartbeat_request(proxy, context); /* and sending it arms the timer */
        }
    }
    bora_timer_set(&context->timers, timer, next);
}
