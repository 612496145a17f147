#include "engine/protocol/stateful_writer.h"

#define CONFIRMATION_TIMEOUT BORA_SECOND

static void on_resume(struct bora_timer *timer, struct bora_context *context)
{
    bora_schedule(context, &BORA_CONTAINER(timer, struct bora_stateful_writer, resume)->job);
}

void bora_stateful_writer_init(struct bora_stateful_writer *writer, uint32_t depth, bool durable,
                               uint64_t seed)
{
    *writer = (struct bora_stateful_writer){.acknowledged = UINT64_MAX,
                                            .heartbeats.probe.fire = bora_heartbeat_probe,
                                            .resume.fire = on_resume,
                                            .fragment_sizing.limit = UINT32_MAX};
    bora_writer_history_init(&writer->history, depth, durable, seed);
    bora_list_init(&writer->proxies);
    bora_list_init(&writer->replays);
    bora_list_init(&writer->repairs);
}

void bora_stateful_writer_close(struct bora_stateful_writer *writer, struct bora_context *context)
{
    bora_timer_cancel(&context->timers, &writer->heartbeats.probe);
    bora_timer_cancel(&context->timers, &writer->resume);
    bora_unlink(&writer->job.link);
    bora_conversions_clear(&writer->conversions);
}

static void start_batch(struct bora_stateful_writer *writer, const struct bora_context *context)
{
    if (bora_unlikely(writer->fan_out.stale))
        bora_fan_out_plan(writer, context);
    writer->batch_started = true;
    writer->batch_target = writer->fan_out.targets;
    writer->batch_change = writer->batch;
    writer->batch_fragments_sent = 0;
    writer->batch_has_heartbeat = bora_heartbeat_is_due(writer, context);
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

BORA_HOT_PATH static bool send_batch(struct bora_turn *turn)
{
    struct bora_stateful_writer *writer = turn->writer;
    for (struct bora_reader_proxy *proxy; (proxy = writer->batch_target);) {
        const struct bora_send_plan *plan = &proxy->plan;
        if ((bora_unlikely(proxy->encoding) && !send_converted(turn, &plan->target)) ||
            !bora_transmit_changes(turn, plan, &writer->batch_change,
                                   &writer->batch_fragments_sent) ||
            (writer->batch_has_heartbeat && !bora_heartbeat_end_batch(turn, plan->target)))
            return false;
        writer->batch_target = proxy->next_target;
        writer->batch_change = writer->batch;
    }
    return true;
}

static void finish_batch(struct bora_stateful_writer *writer, struct bora_context *context)
{
    bora_heartbeat_note_batch(writer, context);
    bora_counter_add(&context->counters[BORA_COUNT_SENT], writer->last - writer->sent);
    bora_gauge_set(&writer->sent, writer->last);
    writer->batch = NULL;
    writer->batch_started = false;
}

/* A reader that has not confirmed the match is promised nothing. Changes are kept for it all the
 * same, since it usually is about to, but not so long or so many that it would hold up the
 * others. */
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

void bora_stateful_writer_run(struct bora_stateful_writer *writer, bool more,
                              struct bora_context *context)
{
    bool done =
        bora_list_empty(&writer->repairs) || bora_take_turn(writer, bora_repair_send, context);

    struct bora_change *finished = NULL;
    if (writer->batch) {
        if (!writer->batch_started)
            start_batch(writer, context);
        if (bora_take_turn(writer, send_batch, context)) {
            /* With nothing else to pack, the frame need not wait for the bookkeeping. */
            if (!more && bora_context_is_idle(context))
                bora_tx_burst_flush(&context->tx, context->now);
            finished = writer->batch;
            finish_batch(writer, context);
            writer->heartbeats.acks_requested &= more;
        } else {
            done = false;
        }
    }
    if (!bora_list_empty(&writer->replays))
        done &= bora_take_turn(writer, bora_replay_history, context);
    if (bora_unlikely(writer->awaited) && writer->times_out_readers)
        time_out_unconfirmed(writer, context);
    /* Only now, so that depth never limits first transmission. */
    if (finished)
        bora_writer_history_keep_last(&writer->history, finished, writer->acknowledged);
    done &= bora_writer_history_settle(&writer->history, bora_stateful_writer_done(writer));
    if (bora_unlikely(writer->conversions.count) && done && writer->acknowledged >= writer->last)
        bora_conversions_clear(&writer->conversions);
    if (done && !more)
        writer->pacing.backlogged = false;
    else
        bora_take_next_turn(writer, context);
}
