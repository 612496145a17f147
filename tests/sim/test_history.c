/* What readers and writers keep, remotely and within one engine. */
#include "tests/sim/fixture.h"

SCENARIO(history, a_loan_lies_in_the_buffer_that_the_port_received)
{
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    bora_reader *second = probe_reader(b->participant, "t", BEST_EFFORT);
    MUST(bora_writer_wait_matched(pair.writer, 2, BORA_MS(10)));
    sim_run(sim, BORA_MS(5));
    MUST(probe_write(pair.writer, 0, 0, 1000));
    MUST(bora_reader_wait(pair.reader, BORA_MS(1)));
    const uint8_t *buffer = b->last_buffer, *end = buffer + b->last_buffer_size;
    sim_run(sim, BORA_SECONDS(5));

    bora_loan loans[2];
    cr_assert_eq(bora_take_loans(pair.reader, &loans[0], 1), 1);
    cr_assert_eq(bora_take_loans(second, &loans[1], 1), 1);
    const uint8_t *payload = loans[0].payload;
    cr_assert(payload > buffer && payload + loans[0].size <= end);
    cr_assert_eq(loans[1].payload, payload, "readers share the buffer");
    cr_assert_eq(bora_reader_delete(second), -EBUSY);
    bora_loan cut_short = loans[1];
    cut_short.size = 8;
    cr_assert_eq(Probe_from_loan(&cut_short, &(Probe){0}), -EBADMSG);
    cr_assert(strstr(bora_last_error(), "no value of this type"));
    bora_return_loans(pair.reader, &loans[0], 1);
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(probe_read(&loans[1]).filler_size, 1000);
    bora_return_loans(second, &loans[1], 1);
    bora_return_loans(second, &loans[1], 1);
    cr_assert_eq(sim_counter(b, "reader.copied"), 0);
}

SCENARIO(history, a_reader_that_is_never_read_cannot_starve_the_port)
{
    b->buffers = 256;
    struct pair hoarder = matched_pair("hoard", RELIABLE, RELIABLE);
    for (uint32_t number = 0; number < 20000; number++)
        MUST(probe_write(hoarder.writer, 0, number, 1000));
    MUST(bora_writer_wait_acknowledged(hoarder.writer, BORA_SECONDS(1)));
    cr_assert_leq(b->queues[0].buffers_out, 128 + BORA_BURST);
    cr_assert_geq(sim_counter(b, "reader.copied"), 20000 - 128);

    struct pair other = matched_pair("other", BEST_EFFORT, BEST_EFFORT);
    MUST(probe_write(other.writer, 0, 0, 0));
    MUST(bora_reader_wait(other.reader, BORA_MS(1)));
    cr_assert_eq(probe_take_in_order(hoarder.reader, &(uint32_t){0}), 20000);
}

SCENARIO(history, frames_are_parked_in_order_until_control_provides_memory)
{
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    b->control_frozen = true;
    uint32_t written = 0;
    for (; sim_counter(b, "worker.parked") < 500; written++) {
        MUST(probe_write(pair.writer, 0, written, written % 2 ? 50000 : 10));
        sim_run(sim, BORA_US(100));
        CHECK(written < 1000, "the heap never ran short");
    }
    uint32_t next = 0;
    cr_assert_lt(sim_counter(b, "reader.delivered"), written);
    b->control_frozen = false;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(pair.reader, &next) == written, BORA_MS(10)));
    cr_assert_eq(sim_counter(b, "worker.no_memory"), 0);
}

SCENARIO(history, resource_limits_need_nothing_from_control)
{
    b->buffers = 64;
    bora_qos limited = RELIABLE;
    limited.max_samples = 5000;
    limited.max_payload_size = 1024;
    struct pair pair = matched_pair("t", RELIABLE, limited);
    b->control_frozen = true;
    for (uint32_t number = 0; number < 5000; number++)
        MUST(probe_write(pair.writer, 0, number, (uint32_t)sim_below(sim, 1000)));
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(100)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 5000);
    cr_assert_eq(sim_counter(b, "worker.parked"), 0);
}

/* Takes everything, and expects the numbers from `first` to `last` of each of `keys` instances. */
static void expect_each_instance(bora_reader *reader, uint32_t keys, uint32_t first, uint32_t last)
{
    uint32_t taken[16] = {0};
    for (struct probe probe; probe_take(reader, &probe);)
        cr_assert_eq(probe.number, first + taken[probe.key]++);
    for (uint32_t key = 0; key < keys; key++)
        cr_assert_eq(taken[key], last + 1 - first, "instance %u had %u", key, taken[key]);
}

static void write_rounds(bora_writer *writer, uint32_t keys, uint32_t first, uint32_t last)
{
    for (uint32_t number = first; number <= last; number++) {
        for (uint32_t key = 0; key < keys; key++)
            MUST(probe_write(writer, key, number, 8));
        sim_run(sim, BORA_MS(1));
    }
}

SCENARIO(history, an_ignored_reader_holds_the_newest_of_each_instance)
{
    struct pair pair =
        matched_pair("t", RELIABLE, (bora_qos){.reliability = BORA_RELIABLE, .depth = 3});
    write_rounds(pair.writer, 10, 0, 999);
    expect_each_instance(pair.reader, 10, 997, 999);
}

SCENARIO(history, a_busy_instance_does_not_starve_the_others)
{
    struct pair pair = matched_pair("t", RELIABLE, (bora_qos){.depth = 4});
    write_rounds(pair.writer, 2, 0, 3);
    unsigned quiet_taken = 0;
    for (uint32_t number = 4; number < 20; number++) {
        struct probe probe;
        cr_assert(probe_take(pair.reader, &probe));
        quiet_taken += probe.key == 1;
        write_rounds(pair.writer, 1, number, number);
    }
    cr_assert_eq(quiet_taken, 4);
}

SCENARIO(history, depth_never_limits_first_transmission)
{
    struct pair pair = matched_pair("t", (bora_qos){.depth = 1}, RELIABLE);
    bora_reader *local = probe_reader(a->participant, "t", RELIABLE);
    for (uint32_t number = 0; number < 5000; number++)
        MUST(probe_write(pair.writer, 0, number, 8));
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 5000);
    cr_assert_eq(probe_take_in_order(local, &(uint32_t){0}), 5000);
}

static void late_joiners(struct sim_host *host)
{
    bora_writer *writer = probe_writer(a->participant, "t", LATCHED(2));
    write_rounds(writer, 5, 0, 9);
    bora_qos best_effort = LATCHED(10);
    best_effort.reliability = BORA_BEST_EFFORT;
    bora_reader *durable[] = {probe_reader(host->participant, "t", LATCHED(10)),
                              probe_reader(host->participant, "t", best_effort)};
    bora_reader *fresh[] = {probe_reader(host->participant, "t", RELIABLE),
                            probe_reader(host->participant, "t", BEST_EFFORT)};
    MUST(bora_writer_wait_matched(writer, 4, BORA_MS(10)));
    sim_run(sim, BORA_MS(1));
    write_rounds(writer, 5, 10, 10);
    for (int i = 0; i < 2; i++) {
        expect_each_instance(durable[i], 5, 8, 10);
        expect_each_instance(fresh[i], 5, 10, 10);
    }
    cr_assert_eq(sim_counter(host, "reader.lost"), 0);
}

SCENARIO(history, only_transient_local_late_joiners_get_old_samples)
{
    late_joiners(b);
}

SCENARIO(history, and_the_same_within_one_engine)
{
    late_joiners(a);
}

SCENARIO(history, a_late_joiner_gets_all_of_a_long_history)
{
    bora_qos forever = RELIABLE;
    forever.durability = BORA_TRANSIENT_LOCAL;
    bora_writer *writer = probe_writer(a->participant, "t", forever);
    for (uint32_t number = 0; number < 30000; number++)
        MUST(probe_write(writer, 0, number, 8));
    sim->faults.loss = 0.05;
    bora_reader *reader = probe_reader(b->participant, "t", forever);
    uint32_t next = 0;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(reader, &next) == 30000, BORA_SECONDS(1)));
}

SCENARIO(history, samples_within_one_engine_never_touch_the_port)
{
    struct sedp_block tap = {0};
    block_sedp(&tap);
    bora_participant *neighbour;
    MUST(bora_participant_create(a->engine, 0, NULL, &neighbour));
    bora_qos small = RELIABLE;
    small.max_samples = 4;
    bora_reader *reader = probe_reader(neighbour, "t", small);
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    cr_assert(readers_of(writer) == 1 && writers_of(reader) == 1);
    for (uint32_t number = 0; number < 100; number++)
        MUST(probe_write(writer, 0, number, number == 50 ? 100000 : 8));
    cr_assert_eq(bora_writer_wait_acknowledged(writer, BORA_MS(10)), -ETIMEDOUT);
    uint32_t next = 0;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(reader, &next) == 100, BORA_MS(1)));
    cr_assert_eq(tap.unicast_data[a->index] + tap.multicast_data[a->index], 0);
    sim->filter = NULL;
}

SCENARIO(history, what_is_already_waiting_shares_a_frame_and_nothing_waits_for_more)
{
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    sim_run(sim, BORA_MS(5));
    uint64_t before = a->datagrams_sent;
    for (uint32_t number = 0; number < 10; number++)
        MUST(probe_write(pair.writer, 0, number, 52));
    cr_assert_gt(bora_engine_step(a->engine, 0), 0);
    cr_assert_eq(a->datagrams_sent - before, 1);
}

SCENARIO(history, sample_info_names_the_writer_and_keeps_every_nanosecond)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    const bora_timestamp stamps[] = {0, 1, 1700000000999999999, BORA_TIMESTAMP_NONE,
                                     2500000000000000001};
    for (size_t i = 0; i < BORA_LENGTH(stamps); i++)
        MUST(Probe_write_at(pair.writer, &(Probe){.key = 0x01020304}, stamps[i]));
    cr_assert_eq(Probe_write_at(pair.writer, &(Probe){0}, -5), -EINVAL);
    int64_t sent = bora_engine_now(b->engine);
    sim_run(sim, BORA_MS(1));
    for (size_t i = 0; i < BORA_LENGTH(stamps); i++) {
        struct probe probe;
        cr_assert(probe_take(pair.reader, &probe));
        cr_assert_eq(probe.info.source_time, stamps[i]);
        cr_assert_eq(probe.info.sequence, i + 1);
        cr_assert_eq((probe.info.receive_time - sent) / BORA_US(10), 5);
        cr_assert_arr_eq(probe.info.writer.bytes, bora_writer_guid(pair.writer).bytes, 16);
        cr_assert_arr_eq(probe.info.key_hash, ((uint8_t[16]){1, 2, 3, 4}), 16);
    }
}
