/* When a sample was written, on this host's monotonic clock. The answer errs on the early side, and
 * is BORA_UNDATED when there is no telling, so that an old sample never passes for fresh.
 *
 * A Bora peer dates its samples by a clock that never steps, and control measures how far that is
 * ahead of ours. Any other peer gives only source timestamps, whose offset is learnt for each
 * writer from samples that arrive evenly while a round trip shows no queueing. */
#pragma once

#include "engine/protocol/sample.h"

#define BORA_UNKNOWN_OFFSET INT64_MAX

/* Offsets this close count as the same. */
#define BORA_CLOCK_JITTER BORA_MILLISECOND

/* How far two hosts' clocks may drift apart in `time`: 488 ppm, near NTP's greatest slew. Offsets
 * are stored with the drift so far taken off, so that those of different ages can be compared. */
static inline bora_duration bora_drift(uint64_t time)
{
    return (int64_t)(time / 2048);
}

/* What control knows of a peer's clock. Control stores and workers load; all is relaxed, since each
 * field stands alone, unless marked. */
struct bora_peer_clock {
    bool steady; /* it is a Bora peer's; constant */
    _Atomic bool on_this_host;

    /* How far a steady clock is ahead: exactly, or else at most and less the drift. */
    _Atomic bora_duration offset;
    _Atomic bora_duration greatest_offset;

    /* The last round trip to any other peer. Storing when it began releases how long it took. */
    _Atomic bora_time round_trip_began;
    _Atomic bora_duration round_trip;
};

/* A writer's clock, as one reader knows it. The reader's worker, once control has set it up. */
struct bora_writer_clock {
    const struct bora_peer_clock *peer;

    /* The rest is for a clock that is not steady. */
    bool hides_history;            /* nothing tells what predates the match from what follows it */
    bora_duration wall_offset;     /* that of our own wall clock, until samples speak against it */
    bora_duration greatest_offset; /* as learnt, less the drift */

    /* The offsets that samples have shown since a time. The highest was delayed least. */
    bora_time since;
    bora_time observed_at;
    bora_duration highest;
    bora_time highest_at;
    unsigned observed;
    unsigned agreeing;
};

static inline void bora_peer_clock_init(struct bora_peer_clock *clock, bool steady,
                                        bora_duration offset)
{
    clock->steady = steady;
    atomic_init(&clock->offset, offset);
    atomic_init(&clock->greatest_offset, BORA_UNKNOWN_OFFSET);
}

/* For a clock that is not steady. `behind` says that the stream has yet to deliver what the writer
 * had before the match. */
bora_past_time bora_estimate_write_time(struct bora_writer_clock *clock,
                                        const struct bora_sample *sample, bool behind,
                                        struct bora_context *context);

static inline bora_past_time bora_written_by_arrival(const struct bora_sample *sample,
                                                     bora_past_time time)
{
    bora_past_time arrived = bora_as_past(sample->receive_time);
    return bora_before(time, arrived) ? time : arrived;
}

static inline bora_duration bora_with_drift(bora_duration offset, bora_time now)
{
    return offset == BORA_UNKNOWN_OFFSET ? offset : offset + bora_drift(now.ns);
}

/* `context->now` was read before the port was polled, so only the clock itself can confirm this. */
static inline bool bora_is_in_future(bora_past_time time, struct bora_context *context)
{
    time = bora_after(time, -BORA_CLOCK_JITTER);
    return bora_unlikely(bora_before(bora_as_past(context->now), time)) &&
           bora_before(bora_as_past(context->read_clock(context)), time);
}

static inline bora_past_time bora_write_time(struct bora_writer_clock *clock,
                                             const struct bora_sample *sample, bool behind,
                                             struct bora_context *context)
{
    const struct bora_peer_clock *peer = clock->peer;
    bora_duration offset = atomic_load_explicit(&peer->offset, memory_order_relaxed);
    bora_steady_time written = bora_unlikely(sample->traits & BORA_HAS_WRITE_TIME)
                                   ? sample->steady_time
                                   : (bora_steady_time){sample->source_time.ns};
    if (offset == BORA_UNKNOWN_OFFSET && !peer->steady)
        return bora_estimate_write_time(clock, sample, behind, context);
    if (bora_unlikely(written.ns == BORA_NO_TIMESTAMP.ns))
        return BORA_UNDATED;
    if (offset == BORA_UNKNOWN_OFFSET) {
        offset = bora_with_drift(atomic_load_explicit(&peer->greatest_offset, memory_order_relaxed),
                                 context->now);
        /* Our own clock may have stood still, as it does while the host is suspended. */
        if (offset == BORA_UNKNOWN_OFFSET ||
            bora_is_in_future((bora_past_time){written.ns - offset}, context))
            return BORA_UNDATED;
    }
    return bora_written_by_arrival(sample, (bora_past_time){written.ns - offset});
}

/* Sets the sample's `write_time`, once however often it is offered. */
static inline void bora_date_sample(struct bora_writer_clock *clock, struct bora_sample *sample,
                                    bool behind, struct bora_context *context)
{
    if (bora_unlikely(sample->traits & BORA_DATED))
        return;
    sample->write_time = bora_write_time(clock, sample, behind, context);
    sample->traits |= BORA_DATED;
}
