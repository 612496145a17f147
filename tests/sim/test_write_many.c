/* bora_write_many() does what a loop of writes would, and says how far it got. */
#include "tests/sim/fixture.h"

#define MANY 5000

static Probe probes[MANY];

static void number_probes(uint32_t keys)
{
    for (uint32_t i = 0; i < MANY; i++)
        probes[i] = (Probe){.key = i % keys, .number = i};
}

static void expect_exactly(bora_reader *reader, uint32_t count)
{
    uint32_t next = 0;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(reader, &next) >= count, BORA_SECONDS(1)));
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(probe_take_in_order(reader, &next), count);
}

SCENARIO(write_many, more_than_the_ring_holds_arrive_in_order_whatever_their_size)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    number_probes(7);
    for (uint32_t i = 0; i < MANY; i += 100)
        probes[i] = probe_make(probes[i].key, i, i);
    cr_assert_eq(Probe_write_many(pair.writer, probes, 0, BORA_TIMESTAMP_NOW), 0);
    cr_assert_eq(Probe_write_many(pair.writer, probes, MANY, BORA_TIMESTAMP_NOW), MANY);
    expect_exactly(pair.reader, MANY);
    for (uint32_t i = 0; i < MANY; i++)
        Probe_free(&probes[i]);
}

SCENARIO(write_many, a_keep_last_writer_sends_them_all_with_the_one_timestamp)
{
    bora_qos writer = {.destination_order = BORA_BY_SOURCE_TIMESTAMP}, reader = RELIABLE;
    reader.destination_order = BORA_BY_SOURCE_TIMESTAMP;
    struct pair pair = matched_pair("t", writer, reader);
    number_probes(1);
    cr_assert_eq(Probe_write_many(pair.writer, probes, 500, -5), -EINVAL);
    cr_assert_eq(Probe_write_many(pair.writer, probes, 500, BORA_SECONDS(77)), 500);
    sim_run(sim, BORA_MS(10));
    for (uint32_t i = 0; i < 500; i++) {
        struct probe probe;
        cr_assert(probe_take(pair.reader, &probe));
        cr_assert(probe.number == i && probe.info.source_time == BORA_SECONDS(77));
    }
}

SCENARIO(write_many, it_stops_before_a_sample_that_is_no_value)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    number_probes(1);
    probes[10].filler._length = 1;
    cr_assert_eq(Probe_write_many(pair.writer, probes, 20, BORA_TIMESTAMP_NOW), 10);
    cr_assert(strstr(bora_last_error(), "no value of its type"));
    cr_assert_eq(Probe_write_many(pair.writer, probes + 10, 10, BORA_TIMESTAMP_NOW), -EINVAL);
    expect_exactly(pair.reader, 10);
}

SCENARIO(write_many, it_stops_at_the_limit_on_instances)
{
    bora_qos limited = RELIABLE;
    limited.max_instances = 5;
    struct pair pair = matched_pair("t", limited, RELIABLE);
    number_probes(MANY);
    cr_assert_eq(Probe_write_many(pair.writer, probes, 20, BORA_TIMESTAMP_NOW), 5);
    cr_assert(strstr(bora_last_error(), "max_instances"));
    expect_exactly(pair.reader, 5);
}

static void stop_when_full(bora_qos limited)
{
    struct pair pair = matched_pair("t", limited, RELIABLE);
    number_probes(1);
    cut(a, b, true);
    cr_assert_eq(Probe_write_many(pair.writer, probes, 200, BORA_TIMESTAMP_NOW), 30);
    cr_assert_eq(Probe_write_many(pair.writer, probes + 30, 170, BORA_TIMESTAMP_NOW), -ETIMEDOUT);
    cut(a, b, false);
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_SECONDS(2)));
    cr_assert_eq(Probe_write_many(pair.writer, probes + 30, 170, BORA_TIMESTAMP_NOW), 170);
    expect_exactly(pair.reader, 200);
}

SCENARIO(write_many, it_waits_at_the_limit_on_samples)
{
    bora_qos limited = RELIABLE;
    limited.max_samples = 30;
    stop_when_full(limited);
}

SCENARIO(write_many, it_waits_at_the_limit_on_samples_of_an_instance)
{
    bora_qos limited = RELIABLE;
    limited.max_samples_per_instance = 30;
    stop_when_full(limited);
}
