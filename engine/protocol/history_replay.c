#include "engine/protocol/stateful_writer.h"

#define LOCAL_SAMPLES_PER_TURN 256
#define MEMORY_RETRY_DELAY (200 * BORA_MICROSECOND)

static struct bora_change *next_change(struct bora_reader_proxy *proxy)
{
    return bora_writer_history_seek(&proxy->writer->history, &proxy->cursor, proxy->replay.next);
}

static bool was_sent(const struct bora_reader_proxy *proxy, const struct bora_change *change)
{
    return change && change->sequence <= proxy->writer->sent;
}

static void pass_over_to(struct bora_reader_proxy *proxy, uint64_t sequence,
                         struct bora_context *context)
{
    uint64_t first_loss = bora_max(proxy->replay.next, proxy->live_from);
    if (sequence > first_loss)
        bora_stream_note_lost(&proxy->stream, proxy->local, sequence - first_loss, context);
    proxy->replay.next = sequence;
}

static void retry_soon(struct bora_stateful_writer *writer, struct bora_context *context)
{
    bora_timer_reduce(&context->timers, &writer->resume,
                      bora_after(context->now, MEMORY_RETRY_DELAY));
}

/* False if the reader cannot have it now; something will then schedule the writer again. */
static bool offer(struct bora_reader_proxy *proxy, const struct bora_change *change,
                  struct bora_context *context)
{
    struct bora_stateful_writer *writer = proxy->writer;
    if (!(change = bora_change_for(proxy, change))) {
        retry_soon(writer, context);
        return false;
    }
    struct bora_data data = bora_change_data(change);
    struct bora_sample sample;
    data.traits &= ~(uint32_t)BORA_LOANED;
    bora_sample_describe(&sample, &data,
                         bora_unlikely(change->counted) ? bora_change_lend(change) : NULL);
    sample.source_time = change->timestamp;
    sample.receive_time = context->now;
    sample.writer = (struct bora_rtps_guid){writer->origin->prefix, writer->entity};
    switch (bora_stateful_reader_offer(proxy->local, &proxy->stream, &sample, context)) {
    case BORA_FULL:
        bora_stateful_reader_stall(proxy->local, &proxy->stall);
        return false;
    case BORA_SHORT:
        retry_soon(writer, context);
        return false;
    default:
        return true;
    }
}

static bool feed_local(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    if (bora_linked(&proxy->stall.link))
        return true;
    struct bora_change *change = next_change(proxy);
    unsigned count = 0;
    for (; was_sent(proxy, change) && count < LOCAL_SAMPLES_PER_TURN; change = change->next) {
        pass_over_to(proxy, change->sequence, context);
        if (!offer(proxy, change, context))
            break;
        proxy->replay.next++;
        count++;
    }
    if (!was_sent(proxy, change) && proxy->replay.next <= proxy->writer->sent)
        pass_over_to(proxy, proxy->writer->sent + 1, context);
    if (!change)
        bora_history_cursor_clear(&proxy->cursor);
    if (proxy->replay.next >= proxy->live_from)
        bora_stream_caught_up(&proxy->stream, proxy->local);
    proxy->acknowledged = proxy->replay.next - 1;
    if (proxy == proxy->writer->slowest_reader &&
        proxy->acknowledged != proxy->writer->acknowledged)
        bora_stateful_writer_update_acknowledged(proxy->writer, context);
    return count < LOCAL_SAMPLES_PER_TURN;
}

static bool replay(struct bora_turn *turn, struct bora_reader_proxy *proxy)
{
    if (!proxy->confirmed) /* until then it would drop what it was sent */
        return true;
    struct bora_target target = bora_reader_target(proxy);
    for (struct bora_change *change = next_change(proxy);
         was_sent(proxy, change = bora_first_for_reader(proxy, change)); change = change->next) {
        const struct bora_change *suited = bora_change_for(proxy, change);
        if (!suited ||
            !bora_transmit_change(turn, &target, suited, bora_reader_fragments_sent(proxy, change)))
            return false;
        proxy->replay.next = change->sequence + 1;
    }
    if (proxy->writer->batch_started) /* whose targets were chosen without this reader */
        return true;
    bora_unlink(&proxy->replay.link);
    bora_history_cursor_clear(&proxy->cursor);
    proxy->writer->fan_out.stale = true;
    return true;
}

BORA_NOINLINE bool bora_replay_history(struct bora_turn *turn)
{
    bool done = true;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &turn->writer->replays, replay.link) {
        done &= proxy->local ? feed_local(proxy, turn->context) : replay(turn, proxy);
    }
    return done;
}
