/* What reliable and best-effort delivery promise when the network misbehaves. */
#include "tests/sim/fixture.h"

static void write_once_matched(bora_qos qos)
{
    struct sedp_block block = {.from = a, .to = b};
    block_sedp(&block);
    bora_writer *writer = probe_writer(a->participant, "t", qos);
    bora_reader *reader = probe_reader(b->participant, "t", qos);
    cr_assert_eq(bora_writer_wait_matched(writer, 1, BORA_MS(500)), -ETIMEDOUT);
    block.from = NULL;
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)));
    MUST(probe_write(writer, 0, 0, 0));
    MUST(bora_reader_wait(reader, BORA_MS(1)));
    cr_assert_eq(probe_take_in_order(reader, &(uint32_t){0}), 1);
}

SCENARIO(reliability, matched_means_it_will_arrive_at_a_reliable_reader)
{
    write_once_matched(RELIABLE);
}

SCENARIO(reliability, matched_means_it_will_arrive_at_a_best_effort_reader)
{
    write_once_matched(BEST_EFFORT);
}

struct drop {
    enum bora_submessage_kind kind;
    uint64_t sequence; /* for data */
    uint32_t fragment; /* for DATA_FRAG */
    unsigned times;
    unsigned seen; /* of that kind */
};

static bool drop_filter(const struct sim_crossing *crossing, void *argument)
{
    struct drop *drop = argument;
    const struct bora_submessage *submessage = crossing->submessage;
    if (submessage->kind != drop->kind || bora_entity_is_builtin(submessage->writer))
        return false;
    drop->seen++;
    if (!drop->times || (drop->sequence && submessage->data.sequence != drop->sequence) ||
        (drop->fragment && submessage->data.first_fragment != drop->fragment))
        return false;
    drop->times--;
    return true;
}

static void start_dropping(struct drop *drop)
{
    sim->filter = drop_filter;
    sim->filter_argument = drop;
}

SCENARIO(reliability, a_preemptive_acknack_is_no_answer)
{
    struct drop drop = {.kind = BORA_HEARTBEAT, .times = UINT32_MAX};
    start_dropping(&drop);
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    cr_assert_eq(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)), -ETIMEDOUT);
    cr_assert_eq(writers_of(reader), 1);
    drop.times = 0;
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)));
}

SCENARIO(reliability, the_last_sample_of_a_burst_is_repaired_with_no_further_write)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    struct drop drop = {.kind = BORA_DATA, .sequence = 20, .times = 2};
    start_dropping(&drop);
    for (uint32_t number = 0; number < 20; number++) {
        MUST(probe_write(pair.writer, 0, number, 64));
        sim_run(sim, BORA_US(5)); /* too soon for another heartbeat to ride along */
    }
    uint32_t next = 0;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(pair.reader, &next) == 20, BORA_MS(10)));
    cr_assert_eq(drop.times, 0);
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(10)));
}

SCENARIO(reliability, a_lost_gap_to_a_late_joiner_is_sent_again)
{
    bora_writer *writer = probe_writer(a->participant, "t", LATCHED(1));
    MUST(probe_write(writer, 1, 0, 0));
    for (uint32_t number = 1; number <= 5; number++) /* which leaves a hole after the first */
        MUST(probe_write(writer, 2, number, 0));
    sim_run(sim, BORA_MS(1));
    struct drop drop = {.kind = BORA_GAP, .times = 1};
    start_dropping(&drop);
    bora_reader *reader = probe_reader(b->participant, "t", LATCHED(1));
    sim_run(sim, BORA_MS(20));
    cr_assert_eq(drop.seen, 2);
    struct probe first, second;
    cr_assert(probe_take(reader, &first) && probe_take(reader, &second));
    cr_assert(first.number == 0 && second.number == 5);
    cr_assert_eq(second.info.lost, 0, "what was overwritten before the match is no loss");
    cr_assert_not(probe_take(reader, &first));
}

/* The writer has yet to measure the round trip, which is longer than it supposes. */
SCENARIO(reliability, a_long_history_is_sent_to_a_late_joiner_once)
{
    enum {
        SAMPLES = 8 * BORA_SET_SPAN
    };
    sim->delay = BORA_MS(1);
    bora_writer *writer = probe_writer(a->participant, "t", LATCHED(SAMPLES));
    for (uint32_t number = 0; number < SAMPLES; number++) {
        MUST(probe_write(writer, 0, number, 0));
        sim_run(sim, BORA_US(10));
    }
    bora_reader *reader = probe_reader(b->participant, "t", LATCHED(SAMPLES));
    uint32_t next = 0;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(reader, &next) == SAMPLES, BORA_SECONDS(1)));
    sim_run(sim, BORA_MS(20));
    cr_assert_leq(sim_counter(b, "reader.duplicate"), BORA_SET_SPAN);
}

SCENARIO(reliability, a_best_effort_reader_skips_a_lost_sample_at_once_and_counts_it)
{
    struct pair pair = matched_pair("t", RELIABLE, BEST_EFFORT);
    struct drop drop = {.kind = BORA_DATA, .sequence = 5, .times = 1};
    start_dropping(&drop);
    for (uint32_t number = 1; number <= 7; number++) {
        MUST(probe_write(pair.writer, 0, number, 0));
        sim_run(sim, sim->delay + BORA_US(5));
        struct probe probe;
        cr_assert_eq(probe_take(pair.reader, &probe), number != 5);
        if (number != 5)
            cr_assert(probe.info.sequence == number && probe.info.lost == (number == 6));
    }
    cr_assert_eq(bora_reader_wait(pair.reader, BORA_SECONDS(1)), -ETIMEDOUT);
    cr_assert_eq(sim_counter(b, "reader.lost"), 1);
}

SCENARIO(reliability, a_lost_sample_of_a_500_hz_loop_is_repaired_within_its_cycle)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    uint32_t next = 0;
    for (uint32_t number = 0; number < 200; number++) {
        sim->faults.loss = number % 10 == 9; /* the whole datagram, heartbeat and all */
        MUST(probe_write(pair.writer, 0, number, 64));
        sim_run(sim, BORA_US(10));
        sim->faults.loss = 0;
        sim_run(sim, BORA_US(1990));
        CHECK(probe_take_in_order(pair.reader, &next) == number + 1, "sample %u", number);
    }
    cr_assert_eq(sim_counter(a, "writer.repairs"), 20);
}

SCENARIO(reliability, only_the_lost_fragment_of_a_large_sample_is_sent_again)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    struct drop drop = {.kind = BORA_DATA_FRAG, .fragment = 301, .times = 1};
    start_dropping(&drop);
    MUST(probe_write(pair.writer, 0, 0, 1 << 20));
    MUST(bora_reader_wait(pair.reader, BORA_MS(10)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 1);
    cr_assert_eq(sim_counter(a, "writer.repairs"), 1);
}

/* One datagram in 20, the first time that it is sent. */
static bool drop_every_twentieth(const struct sim_crossing *crossing, void *argument)
{
    uint32_t *highest = argument, number = crossing->submessage->data.first_fragment;
    if (!is_user_data(crossing) || number <= *highest)
        return false;
    *highest = number;
    return number % 60 == 1;
}

SCENARIO(reliability, losses_all_over_two_megabytes_are_repaired_in_one_round_trip)
{
    sim->delay = BORA_MS(5);
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    sim->filter = drop_every_twentieth;
    sim->filter_argument = &(uint32_t){0};
    MUST(probe_write(pair.writer, 0, 0, 2 << 20));
    cr_assert_eq(bora_reader_wait(pair.reader, BORA_MS(10)), -ETIMEDOUT);
    MUST(bora_reader_wait(pair.reader, BORA_MS(10)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 1);
    sim->filter = NULL;
}

SCENARIO(reliability, a_full_reader_pushes_back_and_holds_up_no_other_topic)
{
    bora_qos small = RELIABLE;
    small.max_samples = 10;
    struct pair full = matched_pair("full", RELIABLE, small);
    struct pair other = matched_pair("other", RELIABLE, RELIABLE);
    uint32_t written = 0, next = 0;
    int result;
    bora_time began;
    do {
        began = sim->clock.now;
        CHECK(written < 1000, "the window never closed");
    } while ((result = probe_write(full.writer, 0, written, 1000)) == 0 && ++written);
    cr_assert_eq(result, -ETIMEDOUT);
    cr_assert_eq(bora_elapsed(began, sim->clock.now) / BORA_MILLISECOND, 100);

    MUST(probe_write(other.writer, 0, 0, 0));
    MUST(bora_reader_wait(other.reader, BORA_MS(1)));
    cr_assert_eq(probe_take_in_order(full.reader, &next), 10);
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(full.reader, &next) == written, BORA_MS(10)));
    MUST(probe_write(full.writer, 0, written, 1000));
}

SCENARIO(reliability, a_program_that_writes_and_exits_loses_nothing)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim->faults.loss = 0.2;
    for (uint32_t number = 0; number < 500; number++)
        MUST(probe_write(pair.writer, 0, number, 200));
    sim_close_host(a);
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 500);
}

SCENARIO(reliability, streams_sprayed_over_queues_stay_whole_and_in_order)
{
    struct sim_host *wide = sim_add_host(sim, &(struct sim_host_options){.workers = 4});
    bora_topic *topic;
    MUST(bora_topic_create(wide->participant, "t", &Probe_type,
                           &(bora_topic_options){.home_worker = 2}, &topic));
    bora_reader *reader = make_reader(topic, RELIABLE);
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(50)));
    for (uint32_t number = 0; number < 3000; number++)
        MUST(probe_write(writer, 0, number, number % 100 ? 300 : 20000));
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(1)));
    cr_assert_eq(probe_take_in_order(reader, &(uint32_t){0}), 3000);
    cr_assert_gt(sim_counter(wide, "worker.handed_over"), 1000);
}
