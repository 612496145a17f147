/* What the QoS policies do once endpoints have matched. */
#include "tests/sim/fixture.h"

#include <stdio.h>

/* The numbers of all that can be taken, as "1 2 3". */
static const char *taken(bora_reader *reader)
{
    static char text[256];
    char *end = text;
    *end = '\0';
    for (struct probe probe; probe_take(reader, &probe);)
        end += sprintf(end, end == text ? "%u" : " %u", probe.number);
    return text;
}

#define EXPECT_TAKEN(reader, numbers)                        \
    do {                                                     \
        const char *got_ = taken(reader);                    \
        CHECK(strcmp(got_, numbers) == 0, "got '%s'", got_); \
    } while (0)

static bora_writer *add_writer(struct sim_host *host, bora_qos qos)
{
    bora_writer *writer = probe_writer(host->participant, "t", qos);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    return writer;
}

static int latest(bora_reader *reader, bora_duration max_age)
{
    return Probe_latest(reader, max_age, &(Probe){0}, NULL);
}

SCENARIO(policies, deadlines_are_missed_per_instance_on_both_sides_until_the_instance_ends)
{
    bora_qos qos = {.reliability = BORA_RELIABLE, .deadline = BORA_MS(10)};
    struct pair pair = matched_pair("t", qos, qos);
    sim_run(sim, BORA_MS(100));
    write_and_run(pair.writer, 2, 0, 0);
    for (uint32_t number = 0; number < 7; number++)
        write_and_run(pair.writer, 1, number, BORA_MS(5));
    bora_status offered = status_of(pair.writer, BORA_OFFERED_DEADLINE_MISSED);
    bora_status requested = status_of(pair.reader, BORA_REQUESTED_DEADLINE_MISSED);
    cr_assert(offered.total == 3 && requested.total == 3 && requested.total_change == 3);
    Probe key = {0};
    cr_assert(bora_writer_key(pair.writer, offered.instance, &key) == 0 && key.key == 2);
    cr_assert(bora_reader_key(pair.reader, requested.instance, &key) == 0 && key.key == 2);
    ASSERT_CONTAINS(a->log, "topic 't': writer missed its deadline");
    ASSERT_CONTAINS(b->log, "topic 't': reader had no sample within its deadline, from writer");

    MUST(Probe_dispose(pair.writer, &(Probe){.key = 1}));
    MUST(Probe_unregister(pair.writer, &key));
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(status_of(pair.writer, BORA_OFFERED_DEADLINE_MISSED).total_change, 0);
    cr_assert_eq(status_of(pair.reader, BORA_REQUESTED_DEADLINE_MISSED).total_change, 0);
}

static struct {
    unsigned count;
    bora_time at;
    bora_status status;
} overdue;

static void note_overdue(const bora_status *status, void *context)
{
    (void)context;
    CHECK(bora_current_worker);
    overdue.count++;
    overdue.at = sim->clock.now;
    overdue.status = *status;
}

SCENARIO(policies, a_watchdog_runs_from_creation_and_goes_on_after_the_writer)
{
    bora_reader *reader = probe_reader_with(
        b->participant, "t",
        (bora_reader_options){.watchdog = BORA_MS(10), .on_deadline = note_overdue});
    sim_run(sim, BORA_MS(35));
    cr_assert(overdue.count == 3 && overdue.status.kind == BORA_WATCHDOG_EXPIRED);
    cr_assert(overdue.status.reader == reader && overdue.status.instance == BORA_NO_INSTANCE);
    cr_assert_eq(latest(reader, BORA_FOREVER), -ENODATA);

    bora_writer *writer = add_writer(a, RELIABLE);
    for (uint32_t number = 0; number < 20; number++)
        write_and_run(writer, 0, number, BORA_MS(7));
    bora_time last_sample = bora_after(sim->clock.now, -BORA_MS(7));
    cr_assert_eq(overdue.count, 3);
    MUST(bora_writer_delete(writer));
    cr_assert(SIM_UNTIL(sim, overdue.count == 4, BORA_MS(10)));
    cr_assert_eq(bora_elapsed(last_sample, overdue.at) / BORA_MS(1), 10);
    cr_assert_eq(status_of(reader, BORA_WATCHDOG_EXPIRED).total_change, 4);
}

SCENARIO(policies, a_publisher_that_dies_trips_each_timer_in_turn)
{
    bora_qos qos = {.deadline = BORA_MS(10), .liveliness_lease = BORA_MS(50)};
    struct pair pair = matched_pair("t", qos, qos);
    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    cr_assert_eq(latest(pair.reader, BORA_MS(4)), 0);
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(latest(pair.reader, BORA_MS(4)), -ESTALE);
    cr_assert_eq(latest(pair.reader, BORA_FOREVER), 0, "an idle automatic writer stays alive");
    cr_assert_eq(status_of(pair.reader, BORA_REQUESTED_DEADLINE_MISSED).total, 100);

    write_and_run(pair.writer, 0, 1, BORA_MS(1));
    sim_crash_host(a);
    sim_run(sim, BORA_MS(45));
    cr_assert_eq(status_of(pair.reader, BORA_LIVELINESS_CHANGED).current, 1);
    sim_run(sim, BORA_MS(10));
    bora_status liveliness = status_of(pair.reader, BORA_LIVELINESS_CHANGED);
    cr_assert(liveliness.current_change == -1 && liveliness.not_alive == 1);
    cr_assert_eq(latest(pair.reader, BORA_FOREVER), -EPIPE);
    struct probe probe;
    cr_assert(probe_take(pair.reader, &probe));
    cr_assert_eq(probe.info.instance_state, BORA_NOT_ALIVE_NO_WRITERS);
    cr_assert_eq(writers_of(pair.reader), 1);
    sim_run(sim, BORA_SECONDS(11));
    cr_assert_eq(status_of(pair.reader, BORA_LIVELINESS_CHANGED).not_alive, 0);
    cr_assert_eq(status_of(pair.reader, BORA_SUBSCRIPTION_MATCHED).current, 0);
}

static void manual_liveliness(struct sim_host *host, bora_liveliness kind)
{
    bora_qos qos = {.liveliness = kind, .liveliness_lease = BORA_MS(50)};
    bora_reader *reader = probe_reader(host->participant, "t", qos);
    bora_writer *writer = add_writer(a, qos);
    bora_writer *other = probe_writer(a->participant, "other", RELIABLE);
    for (int round = 0; round < 10; round++) {
        MUST(bora_assert_liveliness(BORA_ENTITY(writer)));
        sim_run(sim, BORA_MS(45));
    }
    cr_assert_eq(status_of(reader, BORA_LIVELINESS_CHANGED).total, 0);
    cr_assert_eq(status_of(writer, BORA_LIVELINESS_LOST).total, 0);

    for (uint32_t round = 0; round < 10; round++) {
        MUST(round % 2 ? bora_assert_liveliness(BORA_ENTITY(a->participant))
                       : probe_write(other, 0, round, 0));
        sim_run(sim, BORA_MS(40));
    }
    cr_assert_eq(status_of(reader, BORA_LIVELINESS_CHANGED).total, kind == BORA_MANUAL_BY_TOPIC);
    sim_run(sim, BORA_MS(200));
    cr_assert_eq(status_of(reader, BORA_LIVELINESS_CHANGED).not_alive, 1);
    cr_assert_eq(status_of(writer, BORA_LIVELINESS_LOST).total, 1);

    MUST(bora_assert_liveliness(BORA_ENTITY(writer)));
    sim_run(sim, BORA_MS(15));
    cr_assert_eq(status_of(reader, BORA_LIVELINESS_CHANGED).current, 1);
    sim_run(sim, BORA_MS(200));
    write_and_run(writer, 0, 0, BORA_US(200));
    cr_assert_eq(latest(reader, BORA_MS(1)), 0);
    cr_assert_eq(status_of(writer, BORA_LIVELINESS_LOST).total, 2);
    MUST(bora_writer_delete(writer));
    MUST(bora_reader_delete(reader));
}

SCENARIO(policies, manual_liveliness_lasts_only_while_it_is_asserted)
{
    manual_liveliness(b, BORA_MANUAL_BY_PARTICIPANT);
    manual_liveliness(b, BORA_MANUAL_BY_TOPIC);
    manual_liveliness(a, BORA_MANUAL_BY_PARTICIPANT);
    manual_liveliness(a, BORA_MANUAL_BY_TOPIC);
}

static bora_writer *rivals[3];

/* Each that is left writes its strength, the weakest first. */
static void contend(unsigned count, bora_duration time)
{
    for (uint32_t i = 0; i < count; i++)
        write_and_run(rivals[i], 0, i, BORA_US(200));
    sim_run(sim, time);
}

SCENARIO(policies, only_the_strongest_is_seen_and_the_next_takes_over_however_it_fails)
{
    bora_qos qos = RELIABLE;
    qos.ownership = BORA_EXCLUSIVE;
    qos.deadline = BORA_MS(100);
    bora_reader *reader = probe_reader(b->participant, "t", qos);
    for (int strength = 0; strength < 3; strength++) {
        qos.ownership_strength = strength;
        qos.liveliness = BORA_MANUAL_BY_TOPIC;
        qos.liveliness_lease = strength == 2 ? BORA_MS(20) : BORA_FOREVER;
        rivals[strength] = add_writer(a, qos);
    }
    contend(3, 0);
    EXPECT_TAKEN(reader, "0 1 2");
    contend(3, BORA_MS(25));
    struct probe probe;
    cr_assert(probe_take(reader, &probe) && probe.number == 2);
    cr_assert_arr_eq(probe.info.writer.bytes, bora_writer_guid(rivals[2]).bytes, 16);

    contend(2, BORA_MS(60)); /* the strongest has lost its liveliness */
    EXPECT_TAKEN(reader, "1");
    contend(1, BORA_MS(60));
    EXPECT_TAKEN(reader, "");
    contend(1, 0); /* and the second has missed its deadline */
    EXPECT_TAKEN(reader, "0");
    contend(3, 0);
    EXPECT_TAKEN(reader, "0 1 2");
    MUST(bora_writer_delete(rivals[2]));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(latest(reader, BORA_FOREVER), -ENODATA);
    contend(2, 0);
    EXPECT_TAKEN(reader, "1");

    MUST(bora_writer_qos(rivals[0], &qos));
    qos.ownership_strength = 9;
    MUST(bora_writer_set_qos(rivals[0], &qos));
    sim_run(sim, BORA_MS(1));
    contend(2, 0);
    EXPECT_TAKEN(reader, "0");
}

SCENARIO(policies, a_late_joiner_gets_the_durability_depth_of_each_instance)
{
    static const struct {
        bora_history history;
        uint32_t depth, durability_depth;
        const char *expected;
    } cases[] = {{BORA_KEEP_LAST, 1, 0, "4 5"},
                 {BORA_KEEP_LAST, 1, 2, "2 3 4 5"},
                 {BORA_KEEP_LAST, 3, 1, "4 5"},
                 {BORA_KEEP_ALL, 0, 2, "2 3 4 5"},
                 {BORA_KEEP_ALL, 0, 0, "0 1 2 3 4 5 9"},
                 {BORA_KEEP_LAST, 1, BORA_DEPTH_ALL, "0 1 2 3 4 5 9"}};
    for (size_t i = 0; i < BORA_LENGTH(cases); i++) {
        bora_writer *writer =
            probe_writer(a->participant, "t",
                         (bora_qos){.durability = BORA_TRANSIENT_LOCAL,
                                    .history = cases[i].history,
                                    .depth = cases[i].depth,
                                    .durability_depth = cases[i].durability_depth});
        for (uint32_t number = 0; number < 6; number++)
            write_and_run(writer, number % 2, number, BORA_US(100));
        write_and_run(writer, 9, 9, 0);
        MUST(Probe_unregister(writer, &(Probe){.key = 9}));
        sim_run(sim, BORA_MS(1));
        bora_qos late = i % 2 ? BEST_EFFORT : RELIABLE;
        late.durability = BORA_TRANSIENT_LOCAL;
        bora_reader *readers[] = {probe_reader(b->participant, "t", late),
                                  probe_reader(b->participant, "t", RELIABLE)};
        sim_run(sim, BORA_MS(10));
        EXPECT_TAKEN(readers[0], cases[i].expected);
        EXPECT_TAKEN(readers[1], "");
        MUST(bora_writer_delete(writer));
        MUST(bora_reader_delete(readers[0]));
        MUST(bora_reader_delete(readers[1]));
    }
}

SCENARIO(policies, lifespan_ends_a_sample_in_the_writer_in_transit_and_in_the_reader)
{
    bora_qos qos = RELIABLE;
    qos.durability = BORA_TRANSIENT_LOCAL;
    bora_qos mortal = qos;
    mortal.lifespan = BORA_MS(25);
    struct pair pair = matched_pair("t", mortal, qos);
    for (uint32_t number = 0; number < 5; number++)
        write_and_run(pair.writer, 0, number, BORA_MS(10));
    EXPECT_TAKEN(pair.reader, "3 4");
    cr_assert_eq(sim_writer(pair.writer)->history.oldest->sequence, 4);
    MUST(Probe_write_at(pair.writer, &(Probe){0}, 1));
    sim_run(sim, BORA_MS(30));
    cr_assert_eq(sim_counter(b, "reader.expired"), 1);
    cr_assert_null(sim_writer(pair.writer)->history.oldest);
}

SCENARIO(policies, the_time_based_filter_spaces_each_instance_and_reliable_keeps_the_last_value)
{
    bora_qos reliable = RELIABLE, best_effort = BEST_EFFORT;
    reliable.minimum_separation = best_effort.minimum_separation = BORA_MS(35);
    struct pair pair = matched_pair("t", RELIABLE, reliable);
    bora_reader *other = probe_reader(a->participant, "t", best_effort);
    for (uint32_t number = 0; number < 11; number++)
        write_and_run(pair.writer, number == 1, number, BORA_MS(10));
    sim_run(sim, BORA_MS(30));
    EXPECT_TAKEN(pair.reader, "0 1 4 8 10");
    EXPECT_TAKEN(other, "0 1 4 8");
    cr_assert_eq(sim_counter(b, "reader.lost"), 0);
}

SCENARIO(policies, a_reader_whose_time_based_filter_is_removed_gets_all_of_a_burst)
{
    bora_qos qos = RELIABLE;
    qos.minimum_separation = BORA_SECONDS(1);
    struct pair pair = matched_pair("t", RELIABLE, qos);
    for (uint32_t number = 0; number < 2; number++)
        write_and_run(pair.writer, 0, number, BORA_MS(1));
    MUST(bora_reader_set_qos(pair.reader, &RELIABLE));
    sim_run(sim, BORA_MS(1));
    for (uint32_t number = 2; number < 6; number++)
        MUST(probe_write(pair.writer, 0, number, 0));
    sim_run(sim, BORA_MS(1));
    EXPECT_TAKEN(pair.reader, "0 1 2 3 4 5");
}

SCENARIO(policies, a_shorter_separation_applies_at_once)
{
    bora_qos qos = BEST_EFFORT;
    qos.minimum_separation = BORA_SECONDS(3600);
    struct pair pair = matched_pair("t", RELIABLE, qos);
    write_and_run(pair.writer, 0, 0, BORA_MS(6));
    qos.minimum_separation = BORA_MS(10);
    MUST(bora_reader_set_qos(pair.reader, &qos));
    for (uint32_t number = 1; number < 5; number++)
        write_and_run(pair.writer, 0, number, BORA_MS(6));
    EXPECT_TAKEN(pair.reader, "0 2 4");
}

SCENARIO(policies, a_value_that_expires_while_the_filter_withholds_it_is_counted)
{
    bora_qos mortal = RELIABLE, spaced = RELIABLE;
    mortal.lifespan = BORA_MS(10);
    spaced.minimum_separation = BORA_MS(20);
    struct pair pair = matched_pair("t", mortal, spaced);
    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    write_and_run(pair.writer, 0, 1, BORA_MS(30));
    cr_assert_eq(sim_counter(b, "reader.delivered"), 1);
    cr_assert_eq(sim_counter(b, "reader.expired"), 1);
}

SCENARIO(policies, by_source_timestamp_an_older_sample_never_replaces_a_newer)
{
    bora_qos qos = RELIABLE;
    qos.destination_order = BORA_BY_SOURCE_TIMESTAMP;
    struct pair pair = matched_pair("t", qos, qos);
    bora_reader *by_reception = probe_reader(a->participant, "t", RELIABLE);
    static const bora_timestamp stamps[] = {50, 40, 50, 60, 10};
    for (uint32_t i = 0; i < BORA_LENGTH(stamps); i++)
        MUST(Probe_write_at(pair.writer, (&(Probe){.key = i == 4, .number = i}), stamps[i]));
    sim_run(sim, BORA_MS(1));
    EXPECT_TAKEN(pair.reader, "0 2 3 4");
    EXPECT_TAKEN(by_reception, "0 1 2 3 4");
}

static bool drop_sequence_2(const struct sim_crossing *crossing, void *argument)
{
    (void)argument;
    return is_user_data(crossing) && crossing->submessage->data.sequence % 4 == 2;
}

static void write_set(bora_writer *writer, uint32_t first, uint32_t count)
{
    MUST(bora_begin_coherent(writer));
    for (uint32_t i = 0; i < count; i++)
        MUST(probe_write(writer, i, first + i, i == 1 ? 5000 : 0));
    MUST(bora_end_coherent(writer));
    sim_run(sim, BORA_MS(2));
}

SCENARIO(policies, a_coherent_set_is_seen_whole_or_not_at_all)
{
    bora_qos qos = BEST_EFFORT;
    qos.access_scope = BORA_TOPIC_SCOPE;
    qos.coherent_access = qos.ordered_access = true;
    struct pair pair = matched_pair("t", qos, qos);
    bora_reader *plain = probe_reader(a->participant, "t", BEST_EFFORT);
    sim->filter = drop_sequence_2;
    write_set(pair.writer, 0, 3);
    sim->filter = NULL;
    EXPECT_TAKEN(pair.reader, "");
    cr_assert_eq(status_of(pair.reader, BORA_SAMPLE_LOST).total, 3);

    MUST(bora_begin_coherent(pair.writer));
    write_set(pair.writer, 3, 2);
    write_and_run(pair.writer, 0, 5, BORA_MS(1));
    EXPECT_TAKEN(pair.reader, "");
    EXPECT_TAKEN(plain, "0 1 2 3 4 5");
    MUST(bora_end_coherent(pair.writer));
    cr_assert_eq(bora_end_coherent(pair.writer), -EINVAL);
    write_and_run(pair.writer, 0, 6, BORA_MS(1));
    EXPECT_TAKEN(pair.reader, "3 4 5 6");

    MUST(bora_begin_coherent(pair.writer));
    write_and_run(pair.writer, 0, 7, BORA_MS(1));
    MUST(bora_writer_delete(pair.writer));
    sim_run(sim, BORA_MS(1));
    EXPECT_TAKEN(pair.reader, "");
}

SCENARIO(policies, a_coherent_set_waits_for_room_unless_it_can_never_fit)
{
    bora_qos qos = RELIABLE;
    qos.coherent_access = true;
    bora_qos small = qos;
    small.max_samples = 4;
    struct pair pair = matched_pair("t", qos, small);
    write_set(pair.writer, 0, 3);
    write_set(pair.writer, 3, 3);
    write_set(pair.writer, 10, 5);
    write_set(pair.writer, 6, 2);
    uint32_t next = 0;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(pair.reader, &next) == 8, BORA_MS(10)));
    cr_assert_eq(status_of(pair.reader, BORA_SAMPLE_LOST).total, 5);
}

static bool is_even(const bora_loan *sample, void *context)
{
    (void)context;
    return sample->info.sequence % 2;
}

SCENARIO(policies, a_filter_passes_only_hot_readings_and_what_it_stops_is_not_lost)
{
    bora_topic *topic = make_topic(b->participant, "s", &demo_msg_SensorData_type);
    bora_reader_options options = {.qos = RELIABLE, .filter = "temperature > 30"};
    bora_reader *reader;
    MUST(bora_reader_create(topic, &options, &reader));
    bora_writer *writer =
        make_writer(make_topic(a->participant, "s", &demo_msg_SensorData_type), RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    for (int threshold = 30; threshold <= 35; threshold += 5) {
        for (int degrees = 20; degrees < 40; degrees++)
            MUST(demo_msg_SensorData_write(writer,
                                           &(demo_msg_SensorData){.temperature = (float)degrees}));
        sim_run(sim, BORA_MS(1));
        demo_msg_SensorData hot[20];
        bora_sample_info infos[20];
        cr_assert_eq(demo_msg_SensorData_take(reader, hot, infos, 20), 39 - threshold);
        cr_assert(hot[0].temperature == (float)threshold + 1 && infos[0].lost == 0);
        MUST(bora_reader_set_filter(reader, "temperature > %0", (const char *[]){"35", NULL}));
    }
    options.filter = "pressure > 30";
    cr_assert_eq(bora_reader_create(topic, &options, &reader), -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "pressure");

    bora_reader *both = probe_reader_with(
        a->participant, "t",
        (bora_reader_options){.qos = RELIABLE, .filter = "number > 2", .filter_function = is_even});
    writer = add_writer(a, RELIABLE);
    for (uint32_t number = 0; number < 8; number++)
        write_and_run(writer, 0, number, BORA_US(100));
    EXPECT_TAKEN(both, "4 6");
}

static void rematch_with(struct sim_host *host)
{
    bora_qos qos = RELIABLE, offered = RELIABLE;
    bora_reader *reader = probe_reader(host->participant, "t", qos);
    bora_writer *writer = add_writer(a, offered);
    write_and_run(writer, 0, 0, BORA_MS(1));
    qos.deadline = BORA_MS(10);
    MUST(bora_reader_set_qos(reader, &qos));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(readers_of(writer) + writers_of(reader), 0);
    cr_assert_eq(status_of(writer, BORA_OFFERED_INCOMPATIBLE_QOS).policy, BORA_POLICY_DEADLINE);
    write_and_run(writer, 0, 1, BORA_MS(1));

    offered.deadline = BORA_MS(5);
    offered.partitions = (const char *[]){"arm/left", NULL};
    MUST(bora_writer_set_qos(writer, &offered));
    qos.partitions = (const char *[]){"leg/*", "arm/*", NULL};
    MUST(bora_reader_set_qos(reader, &qos));
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    write_and_run(writer, 0, 2, BORA_MS(11));
    EXPECT_TAKEN(reader, "0 2");
    cr_assert_eq(status_of(reader, BORA_REQUESTED_DEADLINE_MISSED).total, 1);
    cr_assert_eq(status_of(writer, BORA_OFFERED_DEADLINE_MISSED).total, 2);

    qos.reliability = BORA_BEST_EFFORT;
    cr_assert_eq(bora_reader_set_qos(reader, &qos), -EPERM);
    ASSERT_CONTAINS(bora_last_error(), "RELIABILITY");
    MUST(bora_reader_qos(reader, &qos));
    cr_assert(qos.reliability == BORA_RELIABLE && strcmp(qos.partitions[1], "arm/*") == 0);
    MUST(bora_writer_delete(writer));
    MUST(bora_reader_delete(reader));
}

SCENARIO(policies, changing_a_live_endpoint_matches_it_afresh)
{
    rematch_with(b);
    rematch_with(a);
}

SCENARIO(policies, a_disabled_endpoint_is_unseen_and_can_still_change_anything)
{
    bora_participant *careful;
    MUST(bora_participant_create(a->engine, 0, &(bora_participant_options){.manual_enable = true},
                                 &careful));
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    bora_writer *writer = probe_writer(careful, "t", BEST_EFFORT);
    probe_reader(careful, "t", RELIABLE);
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(bora_status_changes(BORA_ENTITY(reader)), 0);
    cr_assert_eq(probe_write(writer, 0, 0, 0), -ENOTCONN);
    MUST(bora_writer_set_qos(writer, &RELIABLE));
    MUST(bora_enable(BORA_ENTITY(writer)));
    MUST(bora_enable(BORA_ENTITY(writer)));
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    write_and_run(writer, 0, 1, BORA_MS(1));
    EXPECT_TAKEN(reader, "1");
    cr_assert_eq(readers_of(writer), 1);
}

SCENARIO(policies, a_setting_that_cannot_be_honoured_is_refused_by_name)
{
    static const struct {
        bool writer;
        bora_qos qos;
        const char *cause;
    } cases[] = {
        {true, {.service_max_samples = 1}, "TRANSIENT and PERSISTENT writers"},
        {true, {.durability = BORA_TRANSIENT, .depth = 2, .service_max_samples = 1}, "less than"},
        {true, {.ownership_strength = 1}, "BORA_EXCLUSIVE"},
        {true, {.durability_depth = 2}, "BORA_TRANSIENT_LOCAL"},
        {true, {.minimum_separation = 1}, "minimum_separation is for readers"},
        {false, {.lifespan = 1}, "lifespan is for writers"},
        {false, {.deadline = 10}, "nanoseconds"},
        {true, {.liveliness_lease = 10}, "nanoseconds"},
        {false, {.deadline = BORA_MS(1), .minimum_separation = BORA_MS(2)}, "longer than"},
        {false, {.depth = 3, .max_samples_per_instance = 2}, "less than depth"},
        {false, {.max_samples = 1, .max_samples_per_instance = 2}, "less than max_samples_per"},
        {true, {.user_data.size = 1}, "pointer"},
    };
    bora_topic *topic = make_topic(a->participant, "t", &Probe_type);
    for (size_t i = 0; i < BORA_LENGTH(cases); i++) {
        bora_writer *writer;
        bora_reader *reader;
        cr_assert_lt(
            cases[i].writer
                ? bora_writer_create(topic, &(bora_writer_options){.qos = cases[i].qos}, &writer)
                : bora_reader_create(topic, &(bora_reader_options){.qos = cases[i].qos}, &reader),
            0, "case %zu", i);
        ASSERT_CONTAINS(bora_last_error(), cases[i].cause);
    }
    MUST(bora_topic_delete(topic));
}

static bora_reader *two_rivals(bora_reader_options options, bora_duration lease)
{
    options.qos.ownership = BORA_EXCLUSIVE;
    bora_reader *reader = probe_reader_with(b->participant, "t", options);
    bora_qos qos = RELIABLE;
    qos.ownership = BORA_EXCLUSIVE;
    qos.coherent_access = true;
    rivals[0] = add_writer(a, qos);
    qos.ownership_strength = 1;
    qos.liveliness = BORA_MANUAL_BY_TOPIC;
    qos.liveliness_lease = lease;
    rivals[1] = add_writer(a, qos);
    return reader;
}

SCENARIO(policies, a_set_that_was_begun_first_does_not_override_a_stronger_writer)
{
    bora_reader *reader =
        two_rivals((bora_reader_options){.qos.coherent_access = true}, BORA_FOREVER);
    MUST(bora_begin_coherent(rivals[0]));
    write_and_run(rivals[0], 0, 1, BORA_MS(1));
    write_and_run(rivals[1], 0, 2, BORA_MS(1));
    MUST(bora_end_coherent(rivals[0]));
    sim_run(sim, BORA_MS(1));
    EXPECT_TAKEN(reader, "2");
}

SCENARIO(policies, an_owner_whose_values_are_filtered_is_still_the_owner)
{
    bora_reader *reader = two_rivals((bora_reader_options){.filter = "number > 0"}, BORA_FOREVER);
    write_and_run(rivals[1], 0, 0, BORA_MS(1));
    write_and_run(rivals[0], 0, 5, BORA_MS(1));
    EXPECT_TAKEN(reader, "");
}

SCENARIO(policies, a_dead_writer_is_not_revived_by_its_backlog)
{
    bora_qos small = RELIABLE;
    small.max_samples = 2;
    bora_reader *reader = two_rivals((bora_reader_options){.qos = small}, BORA_MS(20));
    for (uint32_t number = 0; number < 6; number++)
        write_and_run(rivals[1], 0, number, BORA_MS(1));
    sim_run(sim, BORA_MS(50));
    write_and_run(rivals[0], 0, 9, BORA_MS(1));
    EXPECT_TAKEN(reader, "0 1");
    sim_run(sim, BORA_MS(5));
    cr_assert_eq(status_of(reader, BORA_LIVELINESS_CHANGED).not_alive, 1);
    EXPECT_TAKEN(reader, "9");
}

static void read_news(const bora_status *status, void *last)
{
    while (Probe_read_where(status->reader, &(bora_selector){.states = BORA_NOT_READ},
                            (Probe *)last, NULL, 1) == 1) {
    }
}

SCENARIO(policies, a_reader_that_is_full_of_expired_samples_makes_room)
{
    static Probe last;
    bora_qos qos = RELIABLE;
    qos.max_samples = 2;
    probe_reader_with(
        b->participant, "t",
        (bora_reader_options){.qos = qos, .listener = {BORA_DATA_AVAILABLE, read_news, &last}});
    bora_writer *writer =
        add_writer(a, (bora_qos){.history = BORA_KEEP_ALL, .lifespan = BORA_MS(20)});
    for (uint32_t number = 1; number <= 20; number++)
        write_and_run(writer, 0, number, BORA_MS(5));
    cr_assert_gt(last.number, 10);
}

SCENARIO(policies, a_late_joiner_can_tell_when_it_has_all_of_the_history)
{
    bora_qos qos = RELIABLE;
    qos.durability = BORA_TRANSIENT_LOCAL;
    bora_writer *writer = probe_writer(a->participant, "t", qos);
    sim->faults.loss = 0.2;
    for (uint32_t written = 0, length = 0; length <= 2000; length += 1000) {
        for (; written < length; written++)
            MUST(probe_write(writer, 0, written, 100));
        sim_run(sim, BORA_MS(10)); /* what is still in flight is no history */
        for (int local = 0; local < 2; local++) {
            bora_reader *reader = probe_reader((local ? a : b)->participant, "t", qos);
            MUST(bora_reader_wait_matched(reader, 1, BORA_SECONDS(30)));
            MUST(bora_reader_wait_history(reader, BORA_SECONDS(30)));
            uint32_t taken = probe_take_in_order(reader, &(uint32_t){0});
            cr_assert_eq(taken, length, "%u of %u, local: %d", taken, length, local);
        }
    }
    sim->faults.loss = 0;
    cr_assert_eq(bora_reader_wait_history(probe_reader(b->participant, "t", RELIABLE), 0), -EINVAL);
}
