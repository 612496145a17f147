/* Asks readers what they have, and probes those that go quiet, on timers that follow each reader's
 * round trip. */
#include "engine/protocol/writer_parts.h"

#define LONGEST_PROBE_DELAY (250 * BORA_MILLISECOND)

static bool is_remote_reliable(const struct bora_reader_proxy *proxy)
{
    return proxy->reliable && !proxy->local;
}

static bora_duration probe_delay(const struct bora_reader_proxy *proxy, unsigned probes)
{
    /* Doubling only every second time keeps recovery quick on a lossy link. A user's reader that
     * has never spoken more likely has yet to learn of the writer, and will greet it then:
     * thousands of those must not crowd out the discovery that they wait for. */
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
    return (struct bora_submessage){.kind = BORA_HEARTBEAT,
                                    .heartbeat = {.first = first,
                                                  .last = bora_max(last, first - 1),
                                                  .count = ++writer->heartbeat_count}};
}

BORA_NOINLINE bool bora_heartbeat_send(struct bora_turn *turn, const struct bora_target *target,
                                       uint64_t first_relevant, uint64_t last)
{
    struct bora_submessage heartbeat = make_heartbeat(turn->writer, first_relevant, last);
    return bora_transmit(turn, target, &heartbeat);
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
    if (!bora_heartbeat_send(turn, &target, bora_reader_first_relevant(proxy), proxy->writer->sent))
        return false;
    /* A reader that is new, or has missed a sample, needs the next few to learn the cadence. */
    if (!proxy->confirmed || !proxy->probes)
        proxy->writer->periodicity = (struct bora_periodicity){0};
    proxy->wants_heartbeat = false;
    proxy->heartbeat_at = context->now;
    bora_timer_reduce(&context->timers, &proxy->writer->probe,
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
    writer->periodicity.steady = false;
    writer->acks_requested = true;
    if (!writer->batch_ack_can_wait)
        return;
    writer->batch_ack_can_wait = false;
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
    writer->probe_delay = LONGEST_PROBE_DELAY;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        /* The last of equals, since answers tend to come in this order. */
        if (proxy->acknowledged <= writer->acknowledged && proxy->acknowledged != UINT64_MAX &&
            !proxy->timed_out) {
            writer->acknowledged = proxy->acknowledged;
            writer->slowest_reader = proxy;
        }
        if (is_remote_reliable(proxy))
            writer->probe_delay = bora_shorter(writer->probe_delay, probe_delay(proxy, 0));
    }
    if (writer->acknowledged >= writer->sent && !writer->unanswered)
        bora_timer_cancel(&context->timers, &writer->probe);
}

void bora_heartbeat_probe(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_stateful_writer *writer = BORA_CONTAINER(timer, struct bora_stateful_writer, probe);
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
