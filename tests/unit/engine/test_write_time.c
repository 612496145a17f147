/* Learning the clock of a writer that gives only source timestamps, in simulated time. */
#include "engine/history/write_time.h"

#include <criterion/criterion.h>

#define MS BORA_MILLISECOND
#define HOUR (3600000 * MS)
#define WALL (480000 * HOUR)
#define TRANSIT (MS / 10)
#define PROBE_PERIOD (537 * MS)

static struct bora_peer_clock peer;
static struct bora_writer_clock clock_of_writer;
static struct bora_context context;
static bora_duration now, ahead, queueing, probed_at;

static bora_time read_clock(const struct bora_context *of)
{
    return of->now;
}

static void match(bora_duration writer_ahead, bool on_this_host)
{
    peer = (struct bora_peer_clock){.on_this_host = on_this_host};
    bora_peer_clock_init(&peer, false, BORA_UNKNOWN_OFFSET);
    clock_of_writer = (struct bora_writer_clock){
        .peer = &peer, .wall_offset = WALL, .greatest_offset = BORA_UNKNOWN_OFFSET};
    context = (struct bora_context){.read_clock = read_clock};
    now = probed_at = HOUR;
    ahead = writer_ahead;
    queueing = 0;
}

static void pass(bora_duration time)
{
    now += time;
    for (; probed_at + 2 * TRANSIT + queueing <= now; probed_at += PROBE_PERIOD) {
        peer.round_trip_began = (bora_time){(uint64_t)probed_at};
        peer.round_trip = 2 * TRANSIT + queueing;
    }
}

/* The age that a sample is given as it arrives, which is never below the truth. */
static bora_duration age_of(bora_duration held, uint32_t traits, bool behind)
{
    bora_duration truth = held + TRANSIT + queueing;
    struct bora_sample sample = {.traits = traits,
                                 .source_time = (bora_wall_time){now - truth + WALL + ahead},
                                 .receive_time = (bora_time){(uint64_t)now}};
    context.now = (bora_time){(uint64_t)now};
    bora_date_sample(&clock_of_writer, &sample, behind, &context);
    if (bora_same(sample.write_time, BORA_UNDATED))
        return INT64_MAX;
    cr_assert_geq(now - sample.write_time.ns, truth);
    return now - sample.write_time.ns;
}

/* Streams for a time, and gives the last sample's age. */
static int64_t stream(bora_duration period, bora_duration time)
{
    int64_t age = 0;
    for (bora_duration end = now + time; now < end; age = age_of(0, 0, false))
        pass(period);
    return age;
}

static const bora_duration offsets[] = {HOUR, -HOUR, 200 * MS, -200 * MS, 20 * MS, -20 * MS};

Test(write_time, clocks_that_agree_need_no_learning)
{
    match(0, false);
    cr_assert_eq(age_of(0, 0, false), TRANSIT);
    cr_assert_eq(age_of(300 * MS, 0, false), 300 * MS + TRANSIT);
    cr_assert_lt(stream(2 * MS, 60000 * MS), MS);
}

Test(write_time, an_offset_or_a_step_is_learnt_within_two_round_trips_or_six_samples)
{
    const bora_duration periods[] = {2 * MS, 100 * MS, 1000 * MS};
    for (size_t i = 0; i < 2 * BORA_LENGTH(periods); i++) {
        bora_duration period = periods[i / 2];
        int64_t bound = MS + bora_drift(6 * period);
        match(0, i % 2);
        for (size_t j = 0; j < BORA_LENGTH(offsets); j++) {
            ahead += offsets[j];
            cr_assert_lt(stream(period, bora_longer(1100 * MS + 2 * period, 6 * period)), bound,
                         "step %zu at %jd ns", j, (intmax_t)period);
            cr_assert_lt(age_of(300 * MS, 0, false), 300 * MS + bound);
            stream(period, 7 * period + (int64_t)j * 90 * MS);
        }
    }
}

Test(write_time, a_sample_that_is_held_up_across_a_step_is_not_fresh)
{
    for (size_t i = 0; i < BORA_LENGTH(offsets); i++) {
        match(0, false);
        stream(2 * MS, 2000 * MS);
        ahead = offsets[i];
        pass(10 * MS);
        cr_assert_geq(age_of(10 * MS, 0, false), 10 * MS);
    }
}

Test(write_time, a_standing_queue_is_not_taken_for_a_step)
{
    match(-HOUR, false);
    stream(2 * MS, 2000 * MS);
    queueing = 300 * MS;
    stream(2 * MS, 60000 * MS);
    queueing = 0;
    cr_assert_lt(stream(2 * MS, 1100 * MS), MS);

    match(-HOUR, false);
    queueing = 300 * MS;
    cr_assert_lt(stream(2 * MS, 10000 * MS), 302 * MS);
}

Test(write_time, repairs_and_stalls_teach_nothing_however_regular)
{
    match(0, false);
    for (int i = 0; i < 20; i++) {
        pass(1000 * MS);
        age_of(300 * MS, BORA_RESENT, false);
    }
    for (int i = 0; i < 20; i++) {
        pass(1000 * MS);
        context.resumed_at = (bora_time){(uint64_t)now};
        age_of(300 * MS, 0, false);
    }
    cr_assert_eq(age_of(0, 0, false), TRANSIT);
}

Test(write_time, history_has_no_known_age_unless_the_clock_is_ours_or_has_been_learnt)
{
    match(HOUR, false);
    cr_assert_eq(age_of(HOUR, 0, true), INT64_MAX);
    stream(2 * MS, 1100 * MS);
    cr_assert_lt(age_of(HOUR, 0, true), HOUR + MS);
    match(0, true);
    cr_assert_eq(age_of(HOUR, 0, true), HOUR + TRANSIT);
}

Test(write_time, a_clock_that_drifts_is_followed)
{
    for (int64_t ppm = -400; ppm <= 400; ppm += 800) {
        match(HOUR, false);
        for (int i = 0; i < 30000; i++) {
            ahead += 2 * ppm;
            int64_t age = stream(2 * MS, 2 * MS);
            cr_assert(i < 600 || age < 3 * MS / 2, "%jd ns", (intmax_t)age);
        }
    }
}
