/* One serialisation, and as few copies as will reach every reader. */
#include "tests/sim/fixture.h"

#define SETTLING_TIME BORA_MS(500)

static bora_reader *readers[32];
static unsigned reader_count;
static bool multicast_seen;

static bora_topic *topic_with(struct sim_host *host, bora_topic_options options)
{
    bora_topic *topic;
    MUST(bora_topic_create(host->participant, "t", &Probe_type, &options, &topic));
    return topic;
}

static void add_readers(unsigned count, bora_qos qos, bora_topic_options options)
{
    while (count--)
        readers[reader_count++] = make_reader(topic_with(sim_add_host(sim, NULL), options), qos);
    sim_run(sim, SETTLING_TIME);
}

static bool count_data(const struct sim_crossing *crossing, void *count)
{
    multicast_seen |= is_user_data(crossing) && crossing->multicast;
    ((unsigned *)count)[crossing->to->index] += is_user_data(crossing);
    return false;
}

/* Writes samples that fill a frame each, checks that every reader gets each once, and returns how
 * many copies were sent. */
static uint64_t copies_sent(bora_writer *writer)
{
    unsigned arrivals[SIM_MAX_HOSTS] = {0};
    sim->filter = count_data;
    sim->filter_argument = arrivals;
    uint64_t before = a->bytes_sent;
    for (uint32_t number = 0; number < 100; number++)
        MUST(probe_write(writer, 0, number, 1300));
    sim_run(sim, BORA_MS(5));
    sim->filter = NULL;
    for (unsigned i = 0; i < reader_count; i++)
        CHECK(probe_take_in_order(readers[i], &(uint32_t){0}) == 100 && arrivals[2 + i] == 100,
              "reader %u", i);
    CHECK(arrivals[b->index] == 0, "a host received a stream that it never asked for");
    return (a->bytes_sent - before) / 135000;
}

SCENARIO(fan_out, multicast_readers_share_one_copy_and_the_others_get_their_own)
{
    probe_reader(b->participant, "another topic", RELIABLE);
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    add_readers(1, RELIABLE, (bora_topic_options){0});
    cr_assert_eq(copies_sent(writer), 1);
    cr_assert_not(multicast_seen, "multicast saves nothing here");
    add_readers(1, BEST_EFFORT, (bora_topic_options){0});
    cr_assert_eq(copies_sent(writer), 1);
    add_readers(27, RELIABLE, (bora_topic_options){0});
    add_readers(3, RELIABLE, (bora_topic_options){.fan_out = BORA_UNICAST});
    cr_assert_eq(copies_sent(writer), 4);
    cr_assert_str_empty(a->log);
}

SCENARIO(fan_out, a_topic_can_choose)
{
    bora_writer *always =
        make_writer(topic_with(a, (bora_topic_options){.fan_out = BORA_MULTICAST}), RELIABLE);
    bora_writer *never =
        make_writer(topic_with(a, (bora_topic_options){.fan_out = BORA_UNICAST}), RELIABLE);
    add_readers(1, RELIABLE, (bora_topic_options){.multicast_group = "239.1.2.3"});
    cr_assert_eq(copies_sent(always), 1);
    cr_assert(multicast_seen);
    add_readers(2, RELIABLE, (bora_topic_options){.multicast_group = "239.1.2.3"});
    cr_assert_eq(copies_sent(never), 3);
    bora_topic *topic;
    cr_assert_eq(bora_topic_create(a->participant, "t", &Probe_type,
                                   &(bora_topic_options){.multicast_group = "192.0.2.1"}, &topic),
                 -EINVAL);
}

SCENARIO(fan_out, a_network_that_passes_only_discovery_multicast_still_delivers)
{
    sim->only_discovery_multicast = true;
    bora_writer *writer = probe_writer(a->participant, "t", BEST_EFFORT);
    add_readers(3, BEST_EFFORT, (bora_topic_options){0});
    cr_assert_eq(copies_sent(writer), 3);
    for (int change = 0; change < 4; change++) {
        sim->only_discovery_multicast = change % 2;
        sim_run(sim, BORA_MS(1400));
        cr_assert_eq(copies_sent(writer), change % 2 ? 3 : 1);
    }
}

static bool drop_group_checks(const struct sim_crossing *crossing, void *dropped)
{
    bool drop = crossing->multicast && crossing->submessage->kind == BORA_HEARTBEAT;
    *(bool *)dropped |= drop;
    return drop;
}

static void freeze_readers(bool frozen)
{
    for (unsigned i = 2; i < sim->host_count; i++)
        sim->hosts[i]->workers_frozen = sim->hosts[i]->control_frozen = frozen;
}

SCENARIO(fan_out, a_late_answer_to_discovery_does_not_pass_for_the_groups)
{
    bool checked = false;
    sim->filter = drop_group_checks;
    sim->filter_argument = &checked;
    bora_writer *writer = probe_writer(a->participant, "t", BEST_EFFORT);
    add_readers(2, BEST_EFFORT, (bora_topic_options){0});
    for (unsigned round = 0; round < 8; round++) {
        sim->filter = drop_group_checks;
        sim->filter_argument = &checked;
        sim_run(sim, BORA_MS(100 + 30 * round));
        freeze_readers(true);
        probe_writer(a->participant, "something to acknowledge", RELIABLE);
        sim_run(sim, BORA_MS(300));
        checked = false;
        cr_assert(SIM_UNTIL(sim, checked, BORA_SECONDS(2)));
        freeze_readers(false);
        sim_run(sim, BORA_MS(60));
        cr_assert_eq(copies_sent(writer), 2, "round %u", round);
    }
}

SCENARIO(fan_out, readers_that_were_held_up_are_soon_back_on_multicast)
{
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    add_readers(2, RELIABLE, (bora_topic_options){0});
    freeze_readers(true);
    sim_run(sim, BORA_SECONDS(3));
    freeze_readers(false);
    sim_run(sim, BORA_MS(1400));
    cr_assert_eq(copies_sent(writer), 1);
}

static bool drop_first_transmission(const struct sim_crossing *crossing, void *left)
{
    bool drop =
        is_user_data(crossing) && crossing->submessage->data.sequence == 1 && *(unsigned *)left;
    *(unsigned *)left -= drop;
    return drop;
}

SCENARIO(fan_out, a_sample_that_all_readers_lost_is_not_repaired_for_each)
{
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    add_readers(16, RELIABLE, (bora_topic_options){0});
    unsigned drops = 16;
    sim->filter = drop_first_transmission;
    sim->filter_argument = &drops;
    MUST(probe_write(writer, 0, 0, 1000));
    MUST(bora_writer_wait_acknowledged(writer, BORA_MS(2)));
    for (unsigned i = 0; i < reader_count; i++)
        cr_assert_eq(probe_take_in_order(readers[i], &(uint32_t){0}), 1);
    cr_assert_eq(sim_counter(a, "writer.repairs"), 2);
    sim->filter = NULL;
}

SCENARIO(fan_out, bulk_data_on_the_discovery_group_is_reported_once)
{
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    add_readers(3, RELIABLE, (bora_topic_options){0}); /* a larger group does not hide it */
    add_readers(2, RELIABLE, (bora_topic_options){.multicast_group = "239.255.0.1"});
    MUST(probe_write(writer, 0, 0, 100));
    sim_run(sim, BORA_MS(10));
    cr_assert_str_empty(a->log);
    for (uint32_t number = 1; number < 4; number++)
        MUST(probe_write(writer, 0, number, 100000));
    sim_run(sim, BORA_MS(10));
    ASSERT_CONTAINS(a->log, "topic 't': bulk data is going to the discovery group");
    cr_assert_eq(strchr(a->log, '\n')[1], '\0');
}

SCENARIO(fan_out, readers_that_leave_during_a_long_sample_cost_the_others_nothing)
{
    bora_writer *writer = probe_writer(a->participant, "t", BEST_EFFORT);
    add_readers(6, BEST_EFFORT, (bora_topic_options){0});
    add_readers(2, BEST_EFFORT, (bora_topic_options){.fan_out = BORA_UNICAST});
    a->bytes_per_second = 12500000;
    sim_run(sim, BORA_MS(20));
    uint64_t before = a->bytes_sent;
    MUST(probe_write(writer, 0, 0, 1000000));
    /* Each of the first five stands for the group in its turn. */
    for (unsigned i = 0; i < 7; i++) {
        sim_run(sim, BORA_MS(10));
        if (i != 5)
            MUST(bora_reader_delete(readers[i]));
    }
    MUST(bora_reader_wait(readers[5], BORA_MS(25))); /* a copy takes 89 */
    MUST(bora_reader_wait(readers[7], BORA_MS(95)));
    cr_assert_eq(probe_take_in_order(readers[5], &(uint32_t){0}), 1);
    cr_assert_eq(probe_take_in_order(readers[7], &(uint32_t){0}), 1);
    cr_assert_lt(a->bytes_sent - before, 2150000);
}
