/* A steady stream between Bora peers: few heartbeats, and no slower a repair for that. */
#include "tests/sim/fixture.h"

#define CYCLE BORA_MS(2)
#define FRAGMENTED 3000

struct tally {
    uint64_t lose; /* the first datagram that ends this sample */
    bool lose_next_acknack;
    unsigned heartbeats;
    unsigned acknacks;
};

static bool ends_sample(const struct bora_submessage *submessage)
{
    const struct bora_data *data = &submessage->data;
    return submessage->kind == BORA_DATA ||
           (data->first_fragment - 1) * data->fragment_size + data->size == data->sample_size;
}

static bool tally_filter(const struct sim_crossing *crossing, void *argument)
{
    struct tally *tally = argument;
    const struct bora_submessage *submessage = crossing->submessage;
    if (bora_entity_is_builtin(submessage->writer))
        return false;
    tally->heartbeats += submessage->kind == BORA_HEARTBEAT;
    tally->acknacks += submessage->kind == BORA_ACKNACK;
    if (submessage->kind == BORA_ACKNACK && tally->lose_next_acknack) {
        tally->lose_next_acknack = false;
        return true;
    }
    if (!is_user_data(crossing) || submessage->data.sequence != tally->lose ||
        !ends_sample(submessage))
        return false;
    tally->lose = 0;
    return true;
}

static struct tally tally;
static uint32_t written, taken;

static struct pair start_loop(void)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    sim->filter = tally_filter;
    sim->filter_argument = &tally;
    return pair;
}

/* Every sample must arrive before the next is written. */
static void run_cycles(struct pair pair, unsigned count, bora_duration cycle, uint32_t size)
{
    while (count--) {
        MUST(probe_write(pair.writer, 0, written++, size));
        sim_run(sim, cycle);
        cr_assert_eq(probe_take_in_order(pair.reader, &taken), written);
    }
}

SCENARIO(periodicity, a_loop_is_seldom_acknowledged)
{
    struct pair pair = start_loop();
    run_cycles(pair, 500, CYCLE, 0);
    cr_assert(tally.heartbeats >= 15 && tally.heartbeats <= 25, "%u", tally.heartbeats);
    cr_assert_eq(tally.acknacks, tally.heartbeats);
}

SCENARIO(periodicity, a_loss_in_any_cycle_is_repaired_within_it)
{
    struct pair pair = start_loop();
    for (uint32_t size = 0; size <= FRAGMENTED; size += FRAGMENTED)
        for (unsigned before = 0; before < 30; before++) {
            run_cycles(pair, before, CYCLE, size);
            tally.lose = written + 1;
            run_cycles(pair, 1, CYCLE, size);
            cr_assert_eq(tally.lose, 0);
        }
}

SCENARIO(periodicity, a_loss_is_repaired_as_soon_when_the_period_changes)
{
    struct pair pair = start_loop();
    for (bora_duration pause = BORA_US(100); pause < 3 * CYCLE; pause += BORA_US(100)) {
        run_cycles(pair, 5, CYCLE, 0);
        run_cycles(pair, 1, pause, 0);
        tally.lose = written + 1;
        run_cycles(pair, 1, CYCLE, 0);
    }
}

SCENARIO(periodicity, steady_timestamps_on_unsteady_writes_delay_no_repair)
{
    struct pair pair = start_loop();
    for (; written < 20; written++) {
        Probe probe = probe_make(0, written, 0);
        tally.lose = written % 5 == 4 ? written + 1 : 0;
        MUST(Probe_write_at(pair.writer, &probe, BORA_SECONDS(1) + written * CYCLE));
        Probe_free(&probe);
        sim_run(sim, CYCLE);
        cr_assert_eq(probe_take_in_order(pair.reader, &taken), written + 1);
        sim_run(sim, BORA_MS(10));
    }
}

SCENARIO(periodicity, the_last_sample_arrives_even_if_the_reader_is_not_heard)
{
    struct pair pair = start_loop();
    run_cycles(pair, 10, CYCLE, 0);
    tally = (struct tally){.lose = written + 1, .lose_next_acknack = true};
    MUST(probe_write(pair.writer, 0, written++, 0));
    MUST(bora_reader_wait(pair.reader, BORA_MS(101)));
    cr_assert_not(tally.lose_next_acknack);
}

SCENARIO(periodicity, a_loop_that_stops_is_acknowledged_and_falls_silent)
{
    struct pair pair = start_loop();
    run_cycles(pair, 10, CYCLE, 0);
    sim_run(sim, CYCLE);
    cr_assert_eq(sim_writer(pair.writer)->acknowledged, written);
    tally = (struct tally){0};
    sim_run(sim, BORA_SECONDS(2));
    cr_assert_eq(tally.heartbeats + tally.acknacks, 0);
}

SCENARIO(periodicity, waiting_for_acknowledgements_takes_one_round_trip)
{
    struct pair pair = start_loop();
    for (bora_duration delay = 0; delay <= BORA_US(100); delay += BORA_US(100)) {
        run_cycles(pair, 10, CYCLE, 0);
        write_and_run(pair.writer, 0, written++, delay);
        MUST(bora_writer_wait_acknowledged(pair.writer, 2 * sim->delay + BORA_US(20)));
    }
}

SCENARIO(periodicity, a_writer_with_little_room_never_waits)
{
    bora_qos tight = RELIABLE;
    tight.max_samples = 4;
    tight.max_blocking_time = BORA_NO_WAIT;
    run_cycles(matched_pair("t", tight, RELIABLE), 100, CYCLE, 0);
}

SCENARIO(periodicity, a_writer_whose_room_is_kept_for_late_joiners_never_waits)
{
    bora_qos tight = RELIABLE;
    tight.durability = BORA_TRANSIENT_LOCAL;
    tight.durability_depth = 1;
    tight.max_samples = 40;
    tight.max_blocking_time = BORA_NO_WAIT;
    struct pair pair = matched_pair("t", tight, RELIABLE);
    for (; written < 200; written++)
        write_and_run(pair.writer, written % (tight.max_samples - 4), written, CYCLE);
}

/* Keep last 1, so the sample is gone unless it is repaired within its cycle. */
static void expect_repair(struct pair pair)
{
    struct probe probe;
    tally.lose = written + 1;
    write_and_run(pair.writer, 0, written, CYCLE);
    cr_assert_eq(tally.lose, 0);
    cr_assert(probe_take(pair.reader, &probe) && probe.number == written, "sample %u", written);
    written++;
}

static void write_cycles(bora_writer *writer, unsigned count)
{
    while (count--)
        write_and_run(writer, 0, written++, CYCLE);
}

static bora_writer *start_keep_last_loop(void)
{
    bora_writer *writer =
        probe_writer(a->participant, "t", (bora_qos){.reliability = BORA_RELIABLE});
    sim_run(sim, BORA_SECONDS(1));
    sim->filter = tally_filter;
    sim->filter_argument = &tally;
    return writer;
}

SCENARIO(periodicity, a_reader_that_joins_a_loop_has_its_first_samples_repaired)
{
    struct pair pair = {start_keep_last_loop()};
    for (unsigned before = 1; before <= 5; before++) {
        write_cycles(pair.writer, 10);
        pair.reader = probe_reader(b->participant, "t", (bora_qos){.reliability = BORA_RELIABLE});
        write_cycles(pair.writer, before);
        cr_assert_eq(readers_of(pair.writer), 1);
        expect_repair(pair);
        MUST(bora_reader_delete(pair.reader));
    }
}

SCENARIO(periodicity, a_sample_that_is_lost_for_good_takes_no_other_with_it)
{
    struct pair pair = {
        start_keep_last_loop(),
        probe_reader(b->participant, "t", (bora_qos){.reliability = BORA_RELIABLE})};
    for (unsigned before = 1; before <= 5; before++) {
        write_cycles(pair.writer, 10);
        cut(a, b, true);
        write_cycles(pair.writer, 1);
        cut(a, b, false);
        write_cycles(pair.writer, before);
        expect_repair(pair);
    }
}

SCENARIO(periodicity, a_writer_with_most_of_its_room_on_loan_never_waits)
{
    bora_qos tight = RELIABLE;
    tight.max_samples = 32;
    tight.max_blocking_time = BORA_NO_WAIT;
    struct pair pair = matched_pair("t", tight, RELIABLE);
    void *loans[29];
    for (size_t i = 0; i < BORA_LENGTH(loans); i++)
        MUST(bora_writer_loan(pair.writer, 8, &loans[i]));
    run_cycles(pair, 100, CYCLE, 0);
    for (size_t i = 0; i < BORA_LENGTH(loans); i++)
        MUST(bora_writer_cancel(pair.writer, loans[i]));
}

/* Has both engines take their ports for shared memory. */
static struct pair lossless_pair(bora_qos writer_qos)
{
    a->engine->runtime.port->queues[0]->external_members = 1;
    b->engine->runtime.port->queues[0]->external_members = 1;
    struct pair pair = matched_pair("t", writer_qos, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    sim->filter = tally_filter;
    sim->filter_argument = &tally;
    return pair;
}

SCENARIO(periodicity, an_irregular_stream_on_shared_memory_is_seldom_acknowledged)
{
    struct pair pair = lossless_pair(RELIABLE);
    for (unsigned i = 0; i < 250; i++) /* for a second */
        run_cycles(pair, 1, i % 2 ? CYCLE : 3 * CYCLE, 0);
    cr_assert(tally.acknacks >= 15 && tally.acknacks <= 25, "%u", tally.acknacks);
    sim_run(sim, BORA_MS(101));
    cr_assert_eq(sim_writer(pair.writer)->acknowledged, written);
}

SCENARIO(periodicity, a_last_sample_that_shared_memory_drops_still_arrives)
{
    struct pair pair = lossless_pair(RELIABLE);
    run_cycles(pair, 10, CYCLE, 0);
    tally.lose = written + 1;
    run_cycles(pair, 1, BORA_MS(101), 0);
    cr_assert_eq(tally.lose, 0);
}

SCENARIO(periodicity, a_writer_on_shared_memory_is_acknowledged_when_it_needs_to_be)
{
    bora_qos tight = RELIABLE;
    tight.max_samples = 16;
    tight.max_blocking_time = BORA_NO_WAIT;
    struct pair pair = lossless_pair(tight);
    run_cycles(pair, 101, BORA_US(500), 0);
    for (bora_duration delay = 0; delay <= BORA_US(100); delay += BORA_US(100)) {
        run_cycles(pair, 1, CYCLE, 0);
        write_and_run(pair.writer, 0, written++, delay);
        MUST(bora_writer_wait_acknowledged(pair.writer, 2 * sim->delay + BORA_US(20)));
    }
}
