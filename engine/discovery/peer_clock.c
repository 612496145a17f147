#include "engine/discovery/peer_clock.h"

#include "engine/discovery/proxy_participant.h"

/* Timers fall on multiples of their periods, so that one wake-up and one participant message serve
 * many peers. */
#define FIRST_PERIOD (INT64_C(1) << 24)     /* 17 ms */
#define MATCHED_PERIOD (INT64_C(1) << 29)   /* 0.54 s */
#define UNMATCHED_PERIOD (INT64_C(1) << 32) /* 4.3 s, times the number of peers */

/* A payload is the asker's monotonic time, and then the answerer's, or 0 in a question. */
#define PAYLOAD_SIZE (BORA_ENCAPSULATION_SIZE + 16)

static bool has_matched_writer(const struct bora_proxy_participant *peer)
{
    return peer->lease->holders > 1;
}

static bool is_on_this_host(struct bora_proxy_participant *peer)
{
    const struct bora_port *port = bora_path_port(peer, peer->member);
    return bora_stays_on_host(port) || peer->metatraffic.ip == port->ip;
}

/* Only control writes the offsets, and workers use each on its own, so they are relaxed. */
static bool is_exact(const struct bora_peer_clock *clock)
{
    return atomic_load_explicit(&clock->offset, memory_order_relaxed) != BORA_UNKNOWN_OFFSET;
}

static bora_duration greatest_offset(const struct bora_peer_clock *clock)
{
    return atomic_load_explicit(&clock->greatest_offset, memory_order_relaxed);
}

static void send_times(struct bora_proxy_participant *peer, bora_time asked_at,
                       bora_time answered_at)
{
    uint8_t payload[PAYLOAD_SIZE] = {0, 1}; /* CDR_LE */
    bora_store64(bora_store64(payload + BORA_ENCAPSULATION_SIZE, asked_at.ns), answered_at.ns);
    struct bora_submessage data = {
        .kind = BORA_DATA,
        .reader = BORA_ENTITY_CLOCK_READER,
        .writer = BORA_ENTITY_CLOCK_WRITER,
        .data = {.sequence = 1, .payload = payload, .size = sizeof payload}};
    struct bora_target target = {
        .origin = &peer->local->metatraffic,
        .address = peer->metatraffic,
        .endpoint = &(struct bora_rtps_guid){peer->prefix, BORA_ENTITY_CLOCK_READER},
        .credit = &peer->validation.credit};
    if (!bora_send(bora_context_of(peer), &target, BORA_ANY_TIMESTAMP, &data))
        bora_count(bora_context_of(peer), BORA_COUNT_PORT_BUSY);
}

/* Sends a participant message, whose acknowledgement can be told from any other. An unanswered one
 * keeps its start time, so that a loss makes the round trip seem longer and never shorter. */
static void begin_round_trip(struct bora_proxy_participant *peer)
{
    struct bora_local_participant *local = peer->local;
    bora_time now = bora_context_of(peer)->now;
    if (peer->timing.awaited || !peer->readers[BORA_PARTICIPANT_MESSAGES].writer)
        return;
    if (!bora_same(local->round_trips_began, now) && !bora_participant_message_send(local))
        return;
    local->round_trips_began = peer->timing.asked_at = now;
    peer->timing.awaited = local->builtins[BORA_PARTICIPANT_MESSAGES].written;
}

/* A peer with no matched writer is asked seldom: only to tell the age of a new writer's first
 * samples. */
static void schedule(struct bora_proxy_participant *peer)
{
    struct bora_context *context = bora_context_of(peer);
    bora_duration period = peer->timing.period;
    peer->timing.period = bora_shorter(2 * period, MATCHED_PERIOD);
    if (!has_matched_writer(peer) && greatest_offset(&peer->lease->clock) != BORA_UNKNOWN_OFFSET)
        period = UNMATCHED_PERIOD * peer->local->discovery->proxy_participant_count;
    bora_timer_set(&context->timers, &peer->timing.timer,
                   (bora_time){bora_after(context->now, period + period / 2).ns / period * period});
}

static void measure(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_proxy_participant *peer =
        BORA_CONTAINER(timer, struct bora_proxy_participant, timing.timer);
    if (peer->lease->clock.steady)
        send_times(peer, peer->timing.asked_at = context->now, BORA_TIME_ZERO);
    else if (has_matched_writer(peer))
        begin_round_trip(peer);
    else
        return;
    schedule(peer);
}

static void measure_afresh(struct bora_proxy_participant *peer)
{
    peer->timing.period = FIRST_PERIOD;
    measure(&peer->timing.timer, bora_context_of(peer));
}

void bora_peer_clock_open(struct bora_proxy_participant *peer,
                          const struct bora_participant_data *data)
{
    bool steady = bora_peer_has(peer, BORA_PEER_IS_BORA) && data->has_steady_clock;
    bora_peer_clock_init(&peer->lease->clock, steady, BORA_UNKNOWN_OFFSET);
    peer->timing.steady_offset = data->steady_offset;
    peer->timing.timer.fire = measure;
}

void bora_peer_clock_close(struct bora_proxy_participant *peer)
{
    bora_timer_cancel(&bora_context_of(peer)->timers, &peer->timing.timer);
}

void bora_peer_clock_follow(struct bora_proxy_participant *peer, struct bora_writer_clock *clock)
{
    struct bora_peer_clock *shared = &peer->lease->clock;
    clock->peer = shared;
    clock->wall_offset =
        peer->local->discovery->wall_time.ns - (int64_t)bora_context_of(peer)->now.ns;
    clock->greatest_offset = BORA_UNKNOWN_OFFSET;
    atomic_store_explicit(&shared->on_this_host, is_on_this_host(peer), memory_order_relaxed);
    if (peer->lease->holders++ == 1 && !is_exact(shared))
        measure_afresh(peer);
}

bool bora_peer_clock_is_ready(struct bora_proxy_participant *peer)
{
    const struct bora_peer_clock *clock = &peer->lease->clock;
    if (!clock->steady || greatest_offset(clock) != BORA_UNKNOWN_OFFSET)
        return true;
    if (bora_reached(bora_context_of(peer)->now,
                     bora_after(peer->timing.asked_at, BORA_MILLISECOND)))
        measure_afresh(peer);
    return false;
}

void bora_peer_clock_on_acknack(struct bora_proxy_participant *peer)
{
    struct bora_peer_timing *timing = &peer->timing;
    if (!timing->awaited || peer->readers[BORA_PARTICIPANT_MESSAGES].acknowledged < timing->awaited)
        return;
    timing->awaited = 0;
    struct bora_context *context = bora_context_of(peer);
    bora_duration taken = bora_elapsed(timing->asked_at, context->read_clock(context));
    bora_duration idle = bora_peer_has(peer, BORA_PEER_DELAYS_ACKNACKS) ? BORA_ACKNACK_DELAY : 0;
    struct bora_peer_clock *clock = &peer->lease->clock;
    atomic_store_explicit(&clock->round_trip, taken - bora_shorter(taken, idle),
                          memory_order_relaxed);
    /* Publishes the round trip to the worker's acquire of the same field. */
    atomic_store_explicit(&clock->round_trip_began, timing->asked_at, memory_order_release);
}

/* The peer read its clock at some moment between the question and now. */
static void on_answer(struct bora_proxy_participant *peer, bora_time asked_at,
                      bora_time answered_at, bora_time now)
{
    struct bora_peer_clock *clock = &peer->lease->clock;
    bora_time time = bora_after(answered_at, peer->timing.steady_offset);
    bora_duration greatest = bora_elapsed(asked_at, time) - bora_drift(asked_at.ns);
    bora_duration least = bora_elapsed(now, time) - bora_drift(now.ns);
    bora_duration known = greatest_offset(clock);
    if (greatest < known || least > known)
        atomic_store_explicit(&clock->greatest_offset, greatest, memory_order_relaxed);
    if (bora_reached(answered_at, asked_at) && bora_reached(now, answered_at) &&
        is_on_this_host(peer)) {
        atomic_store_explicit(&clock->offset, peer->timing.steady_offset, memory_order_relaxed);
        bora_peer_clock_close(peer);
    }
    if (known == BORA_UNKNOWN_OFFSET && !is_exact(clock))
        schedule(peer);
    if (known == BORA_UNKNOWN_OFFSET && bora_is_validated(peer))
        bora_builtins_resume_peer(peer);
}

bool bora_peer_clock_receive(struct bora_local_participant *local,
                             const struct bora_arrival *arrival,
                             const struct bora_submessage *submessage)
{
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(local, &arrival->envelope.source);
    if (!peer || submessage->kind != BORA_DATA || submessage->data.size < PAYLOAD_SIZE)
        return false;
    const uint8_t *times = submessage->data.payload + BORA_ENCAPSULATION_SIZE;
    bora_time asked_at = {bora_load64(times)}, answered_at = {bora_load64(times + 8)};
    bora_time now = bora_context_of(peer)->read_clock(bora_context_of(peer));
    bora_validation_credit(peer, arrival->size);
    if (!bora_is_set(answered_at))
        send_times(peer, asked_at, now);
    else if (peer->lease->clock.steady && bora_reached(asked_at, peer->discovered_at) &&
             bora_reached(peer->timing.asked_at, asked_at) && answered_at.ns <= BORA_LONGEST_UPTIME)
        on_answer(peer, asked_at, answered_at, now);
    else
        return false;
    return true;
}
