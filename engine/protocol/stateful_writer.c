#include "engine/protocol/writer_parts.h"

/* A heartbeat rides with data this often: with every lone sample, so that its loss is soon noticed,
 * but with few of a stream. While readers detect late samples, or nothing is lost, it only serves
 * to free the history. */
#define HEARTBEAT_INTERVAL (250 * BORA_MICROSECOND)
#define PERIODIC_HEARTBEAT_INTERVAL (50 * BORA_MILLISECOND)

/* A reader that never answers must not stop the others' round trips from being measured. */
#define ROUND_TRIP_TIMEOUT (100 * BORA_MILLISECOND)

#define CONFIRMATION_TIMEOUT BORA_SECOND

static void on_resume(struct bora_timer *timer, struct bora_context *context)
{
    bora_schedule(context, &BORA_CONTAINER(timer, struct bora_stateful_writer, resume)->job);
}

void bora_stateful_writer_init(struct bora_stateful_writer *writer, uint32_t depth, bool durable,
                               uint64_t seed)
{
    *writer = (struct bora_stateful_writer){
        .acknowledged = UINT64_MAX, .probe.fire = bora_heartbeat_probe, .resume.fire = on_resume};
    bora_writer_history_init(&writer->history, depth, durable, seed);
    bora_list_init(&writer->proxies);
    bora_list_init(&writer->replays);
    bora_list_init(&writer->repairs);
}

void bora_stateful_writer_close(struct bora_stateful_writer *writer, struct bora_context *context)
{
    bora_timer_cancel(&context->timers, &writer->probe);
    bora_timer_cancel(&context->timers, &writer->resume);
    bora_unlink(&writer->job.link);
    bora_conversions_clear(&writer->conversions);
}

/* Timestamps may be the application's, so the time of sending must fit as well. */
static bool is_periodic(struct bora_stateful_writer *writer, bora_time now)
{
    struct bora_periodicity *periodicity = &writer->periodicity;
    bool awaited = periodicity->steady &&
                   bora_periodicity_allows(periodicity, bora_elapsed(writer->batch_at, now));
    writer->batch_at = now;
    if (!writer->batch->next)
        return bora_periodicity_note(periodicity, writer->batch->timestamp) && awaited;
    *periodicity = (struct bora_periodicity){.timestamp = writer->history.newest->timestamp};
    return false;
}

BORA_NOINLINE static void plan_targets(struct bora_stateful_writer *writer,
                                       const struct bora_context *context)
{
    bora_fan_out_plan(writer);
    writer->lossless = true;
    for (const struct bora_reader_proxy *proxy = writer->targets; proxy; proxy = proxy->next_target)
        writer->lossless &= bora_tx_is_lossless(&context->tx, proxy->plan.target.address);
}

/* Whether it should ask for an acknowledgement at once, to free its history. Many bytes also call
 * for that to repair their losses, unless there are none and a depth of 1 frees them anyway. */
static bool needs_room(const struct bora_stateful_writer *writer)
{
    return writer->last - writer->heartbeat_sequence >= writer->heartbeat_samples ||
           (writer->weight - writer->weight_at_heartbeat >= writer->heartbeat_weight &&
            !(writer->lossless && writer->history.depth == 1));
}

/* Whether a loss of this batch would be noticed without a heartbeat, or is too rare to look for.
 * Shared memory drops only what a burst or a stopped reader leaves no room for. */
static bool can_go_unacknowledged(struct bora_stateful_writer *writer, bora_time now)
{
    return writer->lossless ? !writer->batch->next && !writer->acks_requested
                            : is_periodic(writer, now) && !writer->need_heartbeats;
}

static void start_batch(struct bora_stateful_writer *writer, const struct bora_context *context)
{
    bora_time now = context->now;
    if (bora_unlikely(writer->targets_stale))
        plan_targets(writer, context);
    writer->batch_started = true;
    writer->batch_target = writer->targets;
    writer->batch_change = writer->batch;
    writer->batch_fragments_sent = 0;
    bool urgent = needs_room(writer);
    writer->batch_ack_can_wait =
        can_go_unacknowledged(writer, now) && !writer->unanswered && !urgent;
    bora_duration interval =
        writer->batch_ack_can_wait ? PERIODIC_HEARTBEAT_INTERVAL : HEARTBEAT_INTERVAL;
    writer->batch_has_heartbeat =
        writer->remote_reliable && (urgent || bora_elapsed(writer->heartbeat_at, now) >= interval);
}

static bool all_suit(const struct bora_change *change, unsigned encoding)
{
    while (change && bora_change_suits(change, encoding))
        change = change->next;
    return !change;
}

/* Sends the rest of the batch one change at a time, unless none of it needs converting. */
BORA_NOINLINE static bool send_converted(struct bora_turn *turn, const struct bora_target *target)
{
    struct bora_stateful_writer *writer = turn->writer;
    if (all_suit(writer->batch_change, writer->batch_target->encoding))
        return true;
    for (struct bora_change *change; (change = writer->batch_change);) {
        const struct bora_change *suited =
            turn->bytes_left > 0 ? bora_change_for(writer->batch_target, change) : NULL;
        if (!suited || !bora_transmit_change(turn, target, suited, &writer->batch_fragments_sent))
            return false;
        writer->batch_change = change->next;
    }
    return true;
}

BORA_NOINLINE static bool end_with_heartbeat(struct bora_turn *turn, struct bora_target target)
{
    target.new_frame = false;
    return bora_heartbeat_send(turn, &target, 1, turn->writer->last);
}

BORA_HOT_PATH static bool send_batch(struct bora_turn *turn)
{
    struct bora_stateful_writer *writer = turn->writer;
    for (struct bora_reader_proxy *proxy; (proxy = writer->batch_target);) {
        const struct bora_send_plan *plan = &proxy->plan;
        if ((bora_unlikely(proxy->encoding) && !send_converted(turn, &plan->target)) ||
            !bora_transmit_changes(turn, plan, &writer->batch_change,
                                   &writer->batch_fragments_sent) ||
            (writer->batch_has_heartbeat && !end_with_heartbeat(turn, plan->target)))
            return false;
        writer->batch_target = proxy->next_target;
        writer->batch_change = writer->batch;
    }
    return true;
}

static void finish_batch(struct bora_stateful_writer *writer, struct bora_context *context)
{
    if (writer->batch_has_heartbeat) {
        writer->heartbeat_at = context->now;
        writer->heartbeat_sequence = writer->last;
        writer->weight_at_heartbeat = writer->weight;
        if (writer->acknowledged >= writer->timed_sequence ||
            bora_elapsed(writer->timed_at, context->now) > ROUND_TRIP_TIMEOUT) {
            writer->timed_sequence = writer->last;
            writer->timed_at = context->now;
        }
    }
    bora_counter_add(&context->counters[BORA_COUNT_SENT], writer->last - writer->sent);
    bora_gauge_set(&writer->sent, writer->last);
    writer->batch = NULL;
    writer->batch_started = false;
    bora_duration delay =
        writer->batch_ack_can_wait ? 2 * PERIODIC_HEARTBEAT_INTERVAL : writer->probe_delay;
    if (writer->remote_reliable)
        bora_timer_reduce(&context->timers, &writer->probe, bora_after(context->now, delay));
}

/* A reader that has not confirmed is promised nothing. It is waited for all the same, since it is
 * usually about to, but not so long or for so much that it would hold up readers who have. */
static void time_out_unconfirmed(struct bora_stateful_writer *writer, struct bora_context *context)
{
    unsigned before = writer->awaited;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (proxy->reliable && !proxy->confirmed && !proxy->timed_out &&
            (bora_elapsed(proxy->attached_at, context->now) > CONFIRMATION_TIMEOUT ||
             (writer->weight - proxy->attached_weight) / 2 > writer->heartbeat_weight ||
             (writer->last + 1 - proxy->live_from) / 2 > writer->heartbeat_samples)) {
            proxy->timed_out = true;
            writer->awaited--;
        }
    }
    if (writer->awaited != before)
        bora_stateful_writer_update_acknowledged(writer, context);
}

static bool take_turn(struct bora_stateful_writer *writer, bool (*send)(struct bora_turn *turn),
                      struct bora_context *context)
{
    struct bora_turn turn;
    bora_turn_begin(&turn, writer, context);
    bool done = send(&turn);
    bora_turn_end(&turn);
    return done;
}

void bora_stateful_writer_run(struct bora_stateful_writer *writer, bool more,
                              struct bora_context *context)
{
    bool done = bora_list_empty(&writer->repairs) || take_turn(writer, bora_repair, context);

    struct bora_change *finished = NULL;
    if (writer->batch) {
        if (!writer->batch_started)
            start_batch(writer, context);
        if (take_turn(writer, send_batch, context)) {
            /* With nothing else to pack, the frame need not wait for the bookkeeping. */
            if (!more && bora_context_is_idle(context))
                bora_tx_burst_flush(&context->tx, context->now);
            finished = writer->batch;
            finish_batch(writer, context);
            writer->acks_requested &= more;
        } else {
            done = false;
        }
    }
    if (!bora_list_empty(&writer->replays))
        done &= take_turn(writer, bora_replay_history, context);
    if (bora_unlikely(writer->awaited) && writer->times_out_readers)
        time_out_unconfirmed(writer, context);
    /* Only now, so that depth never limits first transmission. */
    if (finished)
        bora_writer_history_keep_last(&writer->history, finished, writer->acknowledged);
    done &= bora_writer_history_settle(&writer->history, bora_stateful_writer_done(writer));
    if (bora_unlikely(writer->conversions.count) && done && writer->acknowledged >= writer->last)
        bora_conversions_clear(&writer->conversions);
    if (done && !more)
        writer->backlogged = false;
    else
        bora_take_next_turn(writer, context);
}

void bora_reader_proxy_attach(struct bora_reader_proxy *proxy, struct bora_stateful_writer *writer,
                              struct bora_context *context)
{
    proxy->writer = writer;
    proxy->wants_history &= writer->history.durable;
    proxy->live_from = writer->newest_live_from = writer->last + 1;
    proxy->replay_from = proxy->wants_history ? 1 : proxy->live_from;
    proxy->acknowledged = proxy->reliable || proxy->local ? proxy->replay_from - 1 : UINT64_MAX;
    proxy->stall.job = &writer->job;
    proxy->unicast_size = BORA_BASE_DATAGRAM; /* until it is located */
    bora_list_append(&writer->proxies, &proxy->link);
    writer->remote_readers += !proxy->local;
    writer->flat_key_readers += proxy->wants_flat_keys;
    writer->targets_stale = true;

    if (proxy->local || (proxy->wants_history && !proxy->reliable))
        bora_list_append(&writer->replays, &proxy->replay_link);
    if (proxy->local) {
        writer->local_callers += proxy->local->calls_user;
        bora_reader_proxy_confirm(proxy, context);
    } else if (proxy->reliable) {
        writer->remote_reliable++;
        writer->need_heartbeats += !proxy->detects_late_samples;
        writer->unanswered++;
        writer->awaited++;
        proxy->attached_at = context->now;
        proxy->attached_weight = writer->weight;
        proxy->round_trip = BORA_ROUND_TRIP_MARGIN;
    }
    bora_stateful_writer_update_acknowledged(writer, context);
}

void bora_reader_proxy_locate(struct bora_reader_proxy *proxy, struct bora_destination unicast,
                              struct bora_destination multicast, struct bora_context *context)
{
    struct bora_link *position = &proxy->writer->proxies;
    bora_unlink(&proxy->link);
    BORA_LIST_EACH(struct bora_reader_proxy, other, &proxy->writer->proxies, link) {
        if (bora_address_equal(other->unicast, unicast.address))
            position = other->link.next;
    }
    bora_list_append(position, &proxy->link);
    if (proxy->unicast_size != unicast.max_datagram) /* the change may now go whole */
        proxy->fragments_sent = 0;
    proxy->unicast = unicast.address;
    proxy->unicast_size = unicast.max_datagram;
    proxy->multicast = multicast.address;
    proxy->multicast_size = multicast.max_datagram;
    proxy->in_group = false;
    if (proxy->reliable && !proxy->confirmed) {
        proxy->probes = 0;
        bora_heartbeat_request(proxy, context);
    }
    proxy->writer->targets_stale = true;
}

void bora_reader_proxy_confirm(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    struct bora_stateful_writer *writer = proxy->writer;
    if (proxy->confirmed)
        return;
    proxy->confirmed = true;
    proxy->probes = 0;
    if (proxy->reliable && !proxy->local) {
        writer->unanswered--;
        writer->awaited -= !proxy->timed_out;
        proxy->timed_out = false;
        bora_stateful_writer_update_acknowledged(writer, context);
    }
    if (proxy->wants_history)
        bora_schedule(context, &writer->job);
    if (writer->on_matched)
        writer->on_matched(proxy, 1);
}

void bora_reader_proxy_detach(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    struct bora_stateful_writer *writer = proxy->writer;
    bora_unlink(&proxy->link);
    bora_unlink(&proxy->replay_link);
    bora_unlink(&proxy->repair_link);
    bora_unlink(&proxy->stall.link);
    bora_history_cursor_clear(&proxy->cursor);
    if (proxy->fragment_requests)
        bora_heap_free(writer->heap, proxy->fragment_requests, sizeof *proxy->fragment_requests);
    proxy->fragment_requests = NULL;
    writer->remote_readers -= !proxy->local;
    writer->flat_key_readers -= proxy->wants_flat_keys;
    if (proxy->local) {
        writer->local_callers -= proxy->local->calls_user;
        bora_stream_caught_up(&proxy->stream, proxy->local);
    } else if (proxy->reliable) {
        writer->remote_reliable--;
        writer->need_heartbeats -= !proxy->detects_late_samples;
        writer->unanswered -= !proxy->confirmed;
        writer->awaited -= !proxy->confirmed && !proxy->timed_out;
    }
    bora_fan_out_remove(writer, proxy);
    bora_stateful_writer_update_acknowledged(writer, context);
    bora_schedule(context, &writer->job);
    if (proxy->confirmed && writer->on_matched)
        writer->on_matched(proxy, -1);
}
