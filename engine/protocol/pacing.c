#include "engine/protocol/stateful_writer.h"

/* Short enough that writers interleave finely. */
#define BYTES_PER_TURN (16 * 1024)

/* A writer that had nothing waiting may send this much, which covers a robot's state, ahead of bulk
 * data. That stops once the link is so far behind that small samples must be flooding it. */
#define SMALL_BYTES 4096
#define SMALL_QUEUE_TIME BORA_MILLISECOND

/* What a rate limit lets through at once. It is long enough to cover a late wake-up. */
#define RATE_BURST BORA_MILLISECOND

static int64_t rate_allowance(struct bora_stateful_writer *writer, bora_time now)
{
    writer->pacing.paid_until = bora_later(writer->pacing.paid_until, bora_ago(now, RATE_BURST));
    if (bora_reached(writer->pacing.paid_until, now))
        return 0;
    return (int64_t)(bora_elapsed(writer->pacing.paid_until, now) * writer->bytes_per_second /
                     BORA_SECOND) +
           1;
}

static bool has_small_data(const struct bora_stateful_writer *writer)
{
    const struct bora_change *next = writer->batch ? writer->batch : writer->history.newest;
    return !writer->pacing.backlogged && next && next->size <= SMALL_BYTES;
}

static int64_t link_allowance(const struct bora_stateful_writer *writer,
                              const struct bora_context *context, uint64_t rate)
{
    bora_duration backlog = bora_tx_burst_backlog(&context->tx, context->now);
    uint64_t bytes =
        backlog < BORA_BULK_QUEUE_TIME ? (BORA_BULK_QUEUE_TIME - backlog) * 1000 / rate : 0;
    return (int64_t)(has_small_data(writer) && backlog < SMALL_QUEUE_TIME
                         ? bora_max(bytes, SMALL_BYTES)
                         : bytes);
}

bool bora_take_turn(struct bora_stateful_writer *writer, bool (*send)(struct bora_turn *turn),
                    struct bora_context *context)
{
    int64_t bytes = BYTES_PER_TURN;
    uint64_t rate = bora_link_clock_rate(context->tx.link);
    if (rate)
        bytes = (int64_t)bora_min(bytes, link_allowance(writer, context, rate));
    if (bora_unlikely(writer->bytes_per_second))
        bytes = (int64_t)bora_min(bytes, rate_allowance(writer, context->now));
    struct bora_turn turn = {context, writer, writer->entity, bytes};
    bool done = send(&turn);
    if (bora_unlikely(writer->bytes_per_second))
        writer->pacing.paid_until =
            bora_after(writer->pacing.paid_until, (uint64_t)(bytes - turn.bytes_left) *
                                                      BORA_SECOND / writer->bytes_per_second);
    return done;
}

BORA_NOINLINE void bora_take_next_turn(struct bora_stateful_writer *writer,
                                       struct bora_context *context)
{
    writer->pacing.backlogged = true;
    if (bora_reached(writer->pacing.paid_until, context->now))
        bora_timer_reduce(&context->timers, &writer->resume,
                          bora_after(writer->pacing.paid_until, RATE_BURST / 4));
    else if (!writer->remote_readers) /* so it needs no link */
        bora_schedule(context, &writer->job);
    else
        bora_schedule_bulk(context, &writer->job);
}
