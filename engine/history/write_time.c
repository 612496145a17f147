#include "engine/history/write_time.h"

/* So many samples must show one offset before it is believed. */
#define AGREEING_SAMPLES 3

/* Each observation reads the clock. */
#define OBSERVATION_INTERVAL BORA_MILLISECOND

/* What arrives this soon after the worker was held up may have waited for it. */
#define AFTER_STALL (10 * BORA_MILLISECOND)

static bool is_on_this_host(const struct bora_writer_clock *clock)
{
    return atomic_load_explicit(&clock->peer->on_this_host, memory_order_relaxed);
}

/* The least delayed sample took no longer than the round trip. */
static void learn(struct bora_writer_clock *clock, bora_duration round_trip)
{
    bora_duration greatest = clock->highest + round_trip;
    if (!is_on_this_host(clock) || clock->wall_offset > greatest + BORA_CLOCK_JITTER)
        clock->wall_offset = BORA_UNKNOWN_OFFSET;
    greatest -= bora_drift(clock->highest_at.ns);
    if (greatest < clock->greatest_offset)
        clock->greatest_offset = greatest;
}

/* A clock that has stepped back and a queue that has filled look alike. So an offset is believed
 * only if a round trip, which shows the queue, was measured while its samples were arriving. */
static void observe(struct bora_writer_clock *clock, bora_wall_time time, bora_time now)
{
    bora_duration offset = time.ns - (int64_t)now.ns,
                  margin = BORA_CLOCK_JITTER + bora_drift(bora_elapsed(clock->since, now));
    if (!clock->observed || offset > clock->highest + margin) {
        clock->since = now;
        clock->observed = clock->agreeing = 0;
    }
    if (!clock->observed++ || offset >= clock->highest) {
        clock->highest = offset;
        clock->highest_at = now;
    }
    clock->agreeing += offset >= clock->highest - margin;
    clock->observed_at = now;

    const struct bora_peer_clock *peer = clock->peer;
    /* Pairs with the release in note_round_trip(). */
    bora_time began = atomic_load_explicit(&peer->round_trip_began, memory_order_acquire);
    if (clock->observed < AGREEING_SAMPLES || bora_before(began, clock->since))
        return;
    if (clock->agreeing >= AGREEING_SAMPLES)
        learn(clock, atomic_load_explicit(&peer->round_trip, memory_order_relaxed));
    clock->observed = 0;
}

static bool came_promptly(const struct bora_sample *sample, const struct bora_context *context)
{
    return !(sample->traits & BORA_RESENT) && bora_same(sample->receive_time, context->now) &&
           bora_reached(context->now, bora_after(context->resumed_at, AFTER_STALL));
}

BORA_NOINLINE bora_past_time bora_estimate_write_time(struct bora_writer_clock *clock,
                                                      const struct bora_sample *sample, bool behind,
                                                      struct bora_context *context)
{
    bora_wall_time time = sample->source_time;
    if (bora_same(time, BORA_NO_TIMESTAMP))
        return BORA_UNDATED;
    bool by_wall = clock->wall_offset != BORA_UNKNOWN_OFFSET;
    bora_duration offset =
        by_wall ? clock->wall_offset : bora_with_drift(clock->greatest_offset, context->now);
    if (offset != BORA_UNKNOWN_OFFSET &&
        bora_is_in_future((bora_past_time){time.ns - offset}, context)) {
        offset = clock->wall_offset = clock->greatest_offset = BORA_UNKNOWN_OFFSET;
        clock->observed = 0;
    }
    /* A live sample that fits our wall clock confirms that offset. An old one could by chance. */
    if (by_wall && (behind || clock->hides_history) && !is_on_this_host(clock))
        offset = BORA_UNKNOWN_OFFSET;
    if (came_promptly(sample, context) &&
        bora_reached(context->now, bora_after(clock->observed_at, OBSERVATION_INTERVAL)))
        observe(clock, time, context->read_clock(context));
    return offset == BORA_UNKNOWN_OFFSET
               ? BORA_UNDATED
               : bora_written_by_arrival(sample, (bora_past_time){time.ns - offset});
}
