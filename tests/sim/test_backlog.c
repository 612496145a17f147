/* What a keep-last writer does when its worker or its link falls behind, and when it is deleted. */
#include "tests/sim/fixture.h"

static const bora_qos last_one = {.reliability = BORA_RELIABLE};
static const bora_qos in_sets = {
    .reliability = BORA_RELIABLE, .access_scope = BORA_TOPIC_SCOPE, .coherent_access = true};

static bora_qos keeping_all(bora_qos qos)
{
    qos.history = BORA_KEEP_ALL;
    return qos;
}

static void drain(bora_writer *writer)
{
    a->workers_frozen = false;
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(30)));
    sim_run(sim, BORA_MS(1));
}

/* A write sends on the calling thread unless the link is busy. */
static void slow_the_link(void)
{
    a->bytes_per_second = 1000000;
    sim_run(sim, BORA_SECONDS(1));
    a->workers_frozen = true;
}

static void write_rounds_and_expect_the_newest(bora_qos qos, uint32_t keys, uint32_t rounds)
{
    struct pair pair = matched_pair("t", qos, RELIABLE);
    slow_the_link();
    for (uint32_t number = 0; number < keys * rounds; number++)
        MUST(probe_write(pair.writer, number % keys, number, 0));
    drain(pair.writer);

    uint32_t kept_from = keys * (rounds - (qos.depth ? qos.depth : 1)), newest = 0, taken = 0;
    int64_t last = -1;
    for (struct probe probe; probe_take(pair.reader, &probe); taken++) {
        cr_assert_gt(probe.number, last, "samples keep the order of writing");
        last = probe.number;
        newest += probe.number >= kept_from;
    }
    cr_assert_eq(newest, keys * rounds - kept_from);
    cr_assert_eq(taken + sim_counter(a, "writer.replaced"), keys * rounds);
    cr_assert_eq(sim_counter(b, "reader.lost"), 0);
}

SCENARIO(backlog, every_one_of_many_instances_has_room)
{
    write_rounds_and_expect_the_newest(last_one, 20000, 1);
}

SCENARIO(backlog, a_new_sample_goes_last_and_the_oldest_of_its_instance_gives_way)
{
    write_rounds_and_expect_the_newest((bora_qos){.depth = 3}, 7, 1000);
    cr_assert_gt(sim_counter(a, "writer.replaced"), 5000);
}

SCENARIO(backlog, a_writer_with_limits_has_room_for_all_that_they_allow)
{
    bora_qos qos = {.max_samples = 1000, .max_instances = 1000, .max_payload_size = 64};
    struct pair pair = matched_pair("t", qos, RELIABLE);
    slow_the_link();
    a->workers_frozen = false;
    cut(a, b, true); /* so that the history fills as well */
    for (uint32_t number = 0; number < 30000; number++) {
        MUST(probe_write(pair.writer, number % 1000, number, 0));
        if (number % 100 == 0)
            sim_run(sim, BORA_MS(1));
    }
    cut(a, b, false);
    drain(pair.writer);
    uint32_t newest = 0;
    for (struct probe probe; probe_take(pair.reader, &probe);)
        newest += probe.number >= 29000;
    cr_assert_eq(newest, 1000);
}

SCENARIO(backlog, late_joiners_get_a_durability_depth_that_is_above_the_depth)
{
    bora_qos qos = LATCHED(1);
    qos.durability_depth = 2000;
    struct pair pair = matched_pair("t", qos, last_one);
    slow_the_link();
    for (uint32_t number = 0; number < 5000; number++)
        MUST(probe_write(pair.writer, 0, number, 0));
    drain(pair.writer);
    bora_reader *late = probe_reader(b->participant, "t", keeping_all(LATCHED(0)));
    sim_run(sim, BORA_SECONDS(2));
    cr_assert_eq(probe_take_in_order(late, &(uint32_t){3000}), 5000);
}

SCENARIO(backlog, ending_an_instance_is_never_refused_and_replaces_no_value)
{
    struct pair pair = matched_pair("t", last_one, RELIABLE);
    slow_the_link();
    for (uint32_t number = 0; number < 9000; number++) {
        MUST(probe_write(pair.writer, number % 3000, number, 0));
        MUST(Probe_unregister(pair.writer, &(Probe){.key = number % 3000}));
    }
    drain(pair.writer);
    uint32_t newest = 0;
    for (struct probe probe; probe_take(pair.reader, &probe);) {
        cr_assert_eq(probe.info.instance_state, BORA_NOT_ALIVE_DISPOSED);
        newest += probe.number >= 6000;
    }
    cr_assert_eq(newest, 3000);
    cr_assert_gt(sim_counter(a, "writer.replaced"), 9000);
}

/* Set n has the numbers 4n to 4n + 3, for keys that it shares with some other sets. */
SCENARIO(backlog, a_set_that_loses_a_member_to_a_newer_sample_is_not_shown_in_part)
{
    struct pair pair = matched_pair("t", in_sets, keeping_all(in_sets));
    slow_the_link();
    uint32_t sets = 2000;
    for (uint32_t set = 0; set < sets; set++) {
        MUST(bora_begin_coherent(pair.writer));
        for (uint32_t i = 0; i < 4; i++)
            MUST(probe_write(pair.writer, 20 * i + (uint32_t)sim_below(sim, 20), 4 * set + i, 0));
        MUST(bora_end_coherent(pair.writer));
    }
    drain(pair.writer);
    unsigned members[2000] = {0};
    for (struct probe probe; probe_take(pair.reader, &probe);)
        members[probe.number / 4]++;
    for (uint32_t set = 0; set < sets; set++)
        cr_assert_eq(members[set] % 4, 0, "set %u", set);
    cr_assert_eq(members[sets - 1], 4);
    cr_assert_gt(sim_counter(b, "reader.incomplete_set"), 0);
}

static uint32_t count_in_state(bora_reader *reader, bora_state state)
{
    uint32_t count = 0;
    for (struct probe probe; probe_take(reader, &probe); count++)
        cr_assert_eq(probe.info.instance_state, state);
    return count;
}

SCENARIO(deletion, a_writer_follows_its_lifecycle_policy_whatever_its_history_and_limits)
{
    const bora_qos policies[] = {last_one,
                                 RELIABLE,
                                 BEST_EFFORT,
                                 {.history = BORA_KEEP_ALL,
                                  .max_samples = 2,
                                  .max_samples_per_instance = 1,
                                  .max_payload_size = 64},
                                 {.no_autodispose = true}};
    for (size_t i = 0; i < BORA_LENGTH(policies); i++) {
        char topic[] = {(char)('a' + i), '\0'};
        struct pair pair = matched_pair(topic, policies[i], BEST_EFFORT);
        bora_reader *local = probe_reader(a->participant, topic, BEST_EFFORT);
        for (uint32_t key = 0; key < 3000; key++)
            write_and_run(pair.writer, key, 0, BORA_US(20));
        MUST(bora_writer_delete(pair.writer));
        sim_run(sim, BORA_MS(10));
        bora_state state =
            policies[i].no_autodispose ? BORA_NOT_ALIVE_NO_WRITERS : BORA_NOT_ALIVE_DISPOSED;
        cr_assert_eq(count_in_state(pair.reader, state), 3000);
        cr_assert_eq(count_in_state(local, state), 3000);
    }
}

SCENARIO(deletion, closing_an_engine_disposes_after_the_last_value_has_been_repaired)
{
    struct pair pair = matched_pair("t", last_one, RELIABLE);
    cut(a, b, true);
    write_and_run(pair.writer, 0, 7, BORA_MS(1));
    cut(a, b, false);
    sim_close_host(a);
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(count_in_state(pair.reader, BORA_NOT_ALIVE_DISPOSED), 1);
}

SCENARIO(deletion, a_stuck_reader_keeps_the_disposes_from_no_other)
{
    struct sim_host *stuck = sim_add_host(sim, NULL);
    probe_reader(stuck->participant, "t", RELIABLE);
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    MUST(bora_writer_wait_matched(pair.writer, 2, BORA_SECONDS(1)));
    stuck->workers_frozen = true;
    uint32_t written = 0;
    while (probe_write(pair.writer, written, 0, 1000) == 0)
        written++;
    MUST(bora_writer_delete(pair.writer));
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(count_in_state(pair.reader, BORA_NOT_ALIVE_DISPOSED), written);
}

SCENARIO(deletion, a_set_that_was_never_ended_is_not_shown)
{
    struct pair pair = matched_pair("t", in_sets, keeping_all(in_sets));
    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    MUST(bora_begin_coherent(pair.writer));
    write_and_run(pair.writer, 1, 1, BORA_MS(1));
    MUST(bora_writer_delete(pair.writer));
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(count_in_state(pair.reader, BORA_NOT_ALIVE_DISPOSED), 1);
}
