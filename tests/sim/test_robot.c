/* A hardware layer that publishes sensor data, and a controller that reads it. */
#include "tests/sim/fixture.h"

static const bora_qos latest = {.reliability = BORA_BEST_EFFORT};

static bora_topic *sensor_topic(struct sim_host *host)
{
    return make_topic(host->participant, "Demo/SensorData", &demo_msg_SensorData_type);
}

static void publish(bora_writer *writer, int64_t frame)
{
    MUST(demo_msg_SensorData_write(writer, &(demo_msg_SensorData){.header.frame_id = frame}));
}

/* -1 if there is none. */
static int64_t take_frame(bora_reader *reader)
{
    demo_msg_SensorData data[2];
    int count = demo_msg_SensorData_take(reader, data, NULL, 2);
    CHECK(count == 0 || count == 1);
    return count ? data[0].header.frame_id : -1;
}

static void start_in_order(bora_duration publisher_lead)
{
    sim_close_host(a);
    sim_close_host(b);
    bora_writer *writer = NULL;
    bora_reader *reader = NULL;
    for (int turn = 0; turn < 2; turn++) {
        bool publisher = (turn == 0) == (publisher_lead >= 0);
        sim_start_host(publisher ? a : b, NULL);
        if (publisher)
            writer = make_writer(sensor_topic(a), latest);
        else
            reader = make_reader(sensor_topic(b), latest);
        if (turn == 0)
            sim_run(sim, llabs(publisher_lead));
    }
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    cr_assert_eq(writers_of(reader), 1);
    publish(writer, 0);
    MUST(bora_reader_wait(reader, BORA_MS(1)));
    cr_assert_eq(take_frame(reader), 0);
}

SCENARIO(robot, matches_within_10_ms_in_any_order_and_frame_0_arrives)
{
    start_in_order(BORA_SECONDS(7));
    start_in_order(-BORA_SECONDS(7));
    start_in_order(0);
}

SCENARIO(robot, a_slow_taker_always_gets_the_newest_frame)
{
    bora_writer *writer = make_writer(sensor_topic(a), latest);
    bora_reader *reader = make_reader(sensor_topic(b), latest);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    for (int64_t frame = 0; frame < 100; frame++) {
        publish(writer, frame);
        sim_run(sim, BORA_MS(50));
        if (frame % 4 == 3)
            cr_assert_eq(take_frame(reader), frame);
    }
    cr_assert_eq(sim_counter(b, "reader.evicted"), 75);
}

SCENARIO(robot, incompatible_reliability_is_reported_on_both_sides)
{
    bora_writer *writer = make_writer(sensor_topic(a), latest);
    bora_reader *reader = make_reader(sensor_topic(b), (bora_qos){.reliability = BORA_RELIABLE});
    const char *cause = "RELIABILITY is incompatible: the writer offers BEST_EFFORT and the reader "
                        "requests RELIABLE";
    cr_assert_eq(bora_reader_wait_matched(reader, 1, BORA_SECONDS(5)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), cause);
    ASSERT_CONTAINS(a->log, cause);
    ASSERT_CONTAINS(b->log, cause);
    cr_assert_eq(strchr(b->log, '\n')[1], '\0', "more than one line: %s", b->log);

    bora_match_status both[] = {bora_writer_match_status(writer), bora_reader_match_status(reader)};
    for (size_t i = 0; i < BORA_LENGTH(both); i++) {
        cr_assert_eq(both[i].matched, 0);
        cr_assert_eq(both[i].incompatible_total, 1);
        cr_assert_eq(both[i].last_policy, BORA_POLICY_RELIABILITY);
    }
    publish(writer, 0);
    cr_assert_eq(bora_reader_wait(reader, BORA_MS(100)), -ETIMEDOUT);
}

static const char *diagnosis(bora_writer *writer, bora_reader *reader)
{
    sim_run(sim, BORA_MS(100));
    MUST(bora_write(writer, &(demo_msg_SensorData){0}));
    cr_assert_eq(bora_reader_wait(reader, BORA_MS(100)), -ETIMEDOUT);
    cr_assert_eq(bora_reader_wait_matched(reader, 1, BORA_MS(500)), -ETIMEDOUT);
    return bora_last_error();
}

SCENARIO(robot, a_renamed_module_is_diagnosed_with_both_type_names)
{
    static bora_type renamed;
    renamed = foo_msg_SensorData_type;
    renamed.information = NULL;
    const char *text =
        diagnosis(make_writer(make_topic(a->participant, "Demo/SensorData", &renamed), latest),
                  make_reader(sensor_topic(b), latest));
    ASSERT_CONTAINS(text, "the writer's type is foo::msg::SensorData and the reader's is "
                          "demo::msg::SensorData");
}

SCENARIO(robot, a_misspelt_topic_is_diagnosed_with_the_near_miss)
{
    make_writer(make_topic(a->participant, "Demo/Joystick", &demo_msg_SensorData_type), latest);
    bora_writer *writer = make_writer(sensor_topic(a), latest);
    const char *slips[] = {"Demo/SensorDate", "demo/sensordata", "Demo/SensroData",
                           "rt/Demo/SensorData"};
    for (size_t i = 0; i < BORA_LENGTH(slips); i++) {
        bora_topic *topic = make_topic(b->participant, slips[i], &demo_msg_SensorData_type);
        const char *text = diagnosis(writer, make_reader(topic, latest));
        ASSERT_CONTAINS(text, "but there is one on 'Demo/SensorData'");
    }
    bora_topic *topic = make_topic(b->participant, "Battery", &demo_msg_SensorData_type);
    cr_assert_str_eq(diagnosis(writer, make_reader(topic, latest)),
                     "no writer on topic 'Battery' in the 1 other participant of domain 0");
}

SCENARIO(robot, another_domain_is_diagnosed_as_no_participant_seen)
{
    struct sim_host *stray = sim_add_host(sim, &(struct sim_host_options){.domain = 1});
    const char *text =
        diagnosis(make_writer(sensor_topic(a), latest), make_reader(sensor_topic(stray), latest));
    ASSERT_CONTAINS(text, "no other participant was seen in domain 1");
}

SCENARIO(robot, another_partition_is_diagnosed_but_is_no_fault)
{
    bora_qos left = latest, any = latest;
    left.partitions = (const char *const[]){"left_arm", NULL};
    any.partitions = (const char *const[]){"head", "*_arm", NULL};
    bora_writer *writer = make_writer(sensor_topic(a), left);
    bora_reader *reader = make_reader(sensor_topic(b), latest);
    const char *text = diagnosis(writer, reader);
    ASSERT_CONTAINS(text, "the writer's partition is 'left_arm' and the reader's is ''");
    cr_assert_eq(bora_reader_match_status(reader).incompatible_total, 0);
    cr_assert_str_empty(b->log);
    MUST(bora_reader_wait_matched(make_reader(sensor_topic(b), any), 1, BORA_MS(10)));
}

SCENARIO(robot, names_from_the_network_stay_text)
{
    bora_type hostile = demo_msg_SensorData_type;
    hostile.name = "a\n\x1b[2J%s";
    hostile.information = NULL;
    bora_topic *topic = make_topic(a->participant, "Demo/SensorData", &hostile);
    bora_writer *writer = make_writer(topic, latest);
    const char *text = diagnosis(writer, make_reader(sensor_topic(b), latest));
    ASSERT_CONTAINS(text, "a\\x0a\\x1b[2J%s");
    ASSERT_CONTAINS(b->log, "a\\x0a\\x1b[2J%s");
    MUST(bora_writer_delete(writer));
    MUST(bora_topic_delete(topic));
}
