/* Instances and their states, as writers and readers see them. cache.c covers the combinations. */
#include "tests/sim/fixture.h"

static const bora_qos last_one = {.reliability = BORA_RELIABLE};

static int count_taken(bora_reader *reader)
{
    int count = 0;
    while (probe_take(reader, &(struct probe){0}))
        count++;
    return count;
}

SCENARIO(instances, two_sensors_give_a_sample_each_with_a_key_and_one_between_them_without)
{
    const bora_type *types[] = {&Probe_type, &demo_msg_SensorData_type};
    for (int keyless = 0; keyless < 2; keyless++) {
        const char *name = types[keyless]->name;
        bora_reader *reader =
            make_reader(make_topic(b->participant, name, types[keyless]), last_one);
        bora_topic *topic = make_topic(a->participant, name, types[keyless]);
        bora_writer *sensors[] = {make_writer(topic, last_one), make_writer(topic, last_one)};
        sim_run(sim, BORA_MS(10));
        for (uint32_t round = 0; round < 12; round++) {
            for (uint32_t id = 1; id <= 2; id++)
                MUST(keyless ? demo_msg_SensorData_write(sensors[id - 1], &(demo_msg_SensorData){0})
                             : probe_write(sensors[id - 1], id, round, 0));
            sim_run(sim, BORA_MS(1));
            bora_loan loans[4];
            if (round % 3 == 2) {
                cr_assert_eq(bora_take_loans(reader, loans, 4), keyless ? 1 : 2);
                bora_return_loans(reader, loans, keyless ? 1 : 2);
            }
        }
    }
}

SCENARIO(instances, read_leaves_samples_and_marks_them_and_take_removes_them)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    for (uint32_t number = 0; number < 5; number++)
        write_and_run(pair.writer, 0, number, BORA_MS(1));
    Probe values[8] = {0};
    bora_sample_info infos[8];
    cr_assert_eq(Probe_read(pair.reader, values, infos, 2), 2);
    cr_assert(infos[1].sample_state == BORA_NOT_READ && infos[1].view_state == BORA_NEW);
    cr_assert_eq(
        Probe_read_where(pair.reader, &(bora_selector){.states = BORA_READ}, values, infos, 8), 2);
    cr_assert(values[1].number == 1 && infos[1].view_state == BORA_NOT_NEW);
    MUST(bora_reader_wait(pair.reader, BORA_NO_WAIT));
    bora_selector unread = {.states = BORA_NOT_READ};
    cr_assert_eq(Probe_take_where(pair.reader, &unread, values, infos, 8), 3);
    cr_assert_eq(values[0].number, 2);
    cr_assert_eq(bora_reader_wait(pair.reader, BORA_NO_WAIT), -ETIMEDOUT);
    cr_assert_eq(Probe_take(pair.reader, values, infos, 8), 2);
    cr_assert_eq(Probe_read(pair.reader, values, infos, 8), 0);
    unread.states = 0x100;
    cr_assert_eq(Probe_take_where(pair.reader, &unread, values, infos, 8), -EINVAL);
}

SCENARIO(instances, a_loan_that_was_read_outlives_its_eviction)
{
    struct pair pair = matched_pair("t", RELIABLE, last_one);
    MUST(probe_write(pair.writer, 0, 0, 500));
    sim_run(sim, BORA_MS(1));
    bora_loan loan;
    cr_assert_eq(bora_read_loans_where(pair.reader, NULL, &loan, 1), 1);
    for (uint32_t number = 1; number < 50; number++) {
        write_and_run(pair.writer, 0, number, BORA_MS(1));
        cr_assert_eq(count_taken(pair.reader), 1);
    }
    cr_assert_eq(probe_read(&loan).filler_size, 500);
    cr_assert_eq(bora_participant_delete(b->participant), -EBUSY);
    bora_return_loans(pair.reader, &loan, 1);
}

SCENARIO(instances, handles_and_keys_lead_to_each_other_and_stay_the_same)
{
    bora_reader *reader = probe_reader_with(
        b->participant, "t", (bora_reader_options){.qos = RELIABLE, .instance_events = true});
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    bora_instance written = 0, read, handle;
    for (int life = 0; life < 3; life++) {
        cr_assert_eq(bora_writer_lookup(writer, &(Probe){.key = 7}, &handle), -ENOENT);
        MUST(Probe_register(writer, &(Probe){.key = 7}, &handle));
        cr_assert(handle && (!life || handle == written));
        written = handle;
        Probe value = {.number = 99};
        MUST(bora_writer_key(writer, written, &value));
        cr_assert(value.key == 7 && value.number == 0);

        write_and_run(writer, 7, 1, BORA_MS(1));
        MUST(Probe_lookup(reader, &value, &handle));
        cr_assert_eq(handle, written);
        read = handle;
        MUST(bora_reader_key(reader, read, &value));
        cr_assert_eq(value.key, 7);

        MUST(bora_unregister_instance(writer, written, 1234));
        cr_assert_eq(bora_dispose_instance(writer, written, BORA_TIMESTAMP_NOW), -ENOENT);
        sim_run(sim, BORA_MS(1));
        Probe values[2] = {0};
        bora_sample_info infos[2];
        cr_assert_eq(Probe_take(reader, values, infos, 2), 2);
        cr_assert(values[1].key == 7 && infos[1].kind == BORA_SAMPLE_DISPOSED);
        cr_assert(infos[1].source_time == 1234 && infos[1].instance == read);
        cr_assert_eq(bora_reader_key(reader, read, &value), -ENOENT);
        sim_run(sim, BORA_MS(1));
    }
}

SCENARIO(instances, churning_instances_leave_nothing_behind)
{
    struct pair pair = matched_pair("t", last_one, last_one);
    size_t before = b->engine->runtime.workers[0]->heap.blocks_in_use;
    for (uint32_t key = 0; key < 20000; key++) {
        MUST(probe_write(pair.writer, key, 0, 0));
        MUST(Probe_unregister(pair.writer, &(Probe){.key = key}));
        if (key % 100 == 99) {
            sim_run(sim, BORA_MS(1));
            cr_assert_eq(count_taken(pair.reader), 100);
        }
    }
    sim_run(sim, BORA_MS(1));
    cr_assert_leq(b->engine->runtime.workers[0]->heap.blocks_in_use, before + 8);
}

SCENARIO(instances, a_writer_with_many_instances_leaves_every_one)
{
    bora_reader *reader = probe_reader_with(
        b->participant, "t", (bora_reader_options){.qos = last_one, .instance_events = true});
    bora_writer *writer = probe_writer(a->participant, "t", (bora_qos){.no_autodispose = true});
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    for (uint32_t key = 0; key < 20000; key++)
        MUST(probe_write(writer, key, 0, 0));
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(1)));
    cr_assert_eq(count_taken(reader), 20000);
    MUST(bora_writer_delete(writer));
    sim_run(sim, BORA_MS(10));
    unsigned gone = 0;
    for (struct probe probe; probe_take(reader, &probe);)
        gone += probe.info.instance_state == BORA_NOT_ALIVE_NO_WRITERS;
    cr_assert_eq(gone, 20000);
}

SCENARIO(instances, the_latest_value_can_be_read_again_and_replaced_within_one_reserved_sample)
{
    struct pair pair = matched_pair(
        "t", RELIABLE,
        (bora_qos){.reliability = BORA_RELIABLE, .max_samples = 1, .max_payload_size = 64});
    b->control_frozen = true;
    Probe value = {0};
    for (uint32_t number = 1; number < 100; number++) {
        for (uint32_t burst = number % 3; burst <= 2; burst++)
            write_and_run(pair.writer, 0, number, BORA_MS(1));
        for (int again = 0; again < 2; again++)
            cr_assert(Probe_latest(pair.reader, BORA_MS(2), &value, NULL) == 0 &&
                      value.number == number);
    }
    cr_assert_eq(sim_counter(b, "reader.full"), 0);
}

static bora_rejection_reason last_rejection(bora_reader *reader)
{
    return status_of(reader, BORA_SAMPLE_REJECTED).reason;
}

SCENARIO(instances, a_reader_at_a_limit_pushes_back_and_loses_nothing)
{
    bora_qos limited = RELIABLE;
    limited.max_instances = 2;
    limited.max_samples_per_instance = 3;
    struct pair pair = matched_pair("t", RELIABLE, limited);
    for (uint32_t number = 0; number < 4; number++)
        write_and_run(pair.writer, 0, number, BORA_MS(1));
    cr_assert_eq(last_rejection(pair.reader), BORA_REJECTED_BY_SAMPLES_PER_INSTANCE_LIMIT);
    cr_assert_eq(count_taken(pair.reader), 3);
    write_and_run(pair.writer, 1, 4, BORA_MS(1));
    MUST(Probe_unregister(pair.writer, &(Probe){.key = 0}));
    write_and_run(pair.writer, 2, 5, BORA_MS(1));
    cr_assert_eq(last_rejection(pair.reader), BORA_REJECTED_BY_INSTANCES_LIMIT);

    uint32_t next = 3;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(pair.reader, &next) == 6, BORA_MS(5)));
    cr_assert_eq(status_of(pair.reader, BORA_SAMPLE_LOST).total, 0);
}

SCENARIO(instances, a_writer_keeps_to_its_limits)
{
    bora_qos limited = RELIABLE;
    limited.max_instances = 2;
    limited.max_samples_per_instance = 3;
    struct pair pair = matched_pair("t", limited, RELIABLE);
    b->workers_frozen = true;
    for (uint32_t number = 0; number < 3; number++)
        write_and_run(pair.writer, 0, number, BORA_MS(1));
    cr_assert_eq(probe_write(pair.writer, 0, 3, 0), -ETIMEDOUT);
    write_and_run(pair.writer, 1, 3, BORA_MS(1));
    cr_assert_eq(probe_write(pair.writer, 2, 4, 0), -ENOSPC);
    MUST(Probe_unregister(pair.writer, &(Probe){.key = 1}));
    b->workers_frozen = false;
    for (uint32_t number = 4; number < 100; number++)
        MUST(probe_write(pair.writer, number < 10 ? 2 : 0, number, 0));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 100);
}

SCENARIO(instances, a_bridge_without_the_type_passes_on_disposes)
{
    static const bora_type untyped = {.name = "Probe", .keyed = true};
    bora_reader_options events = {.qos = RELIABLE, .instance_events = true};
    bora_reader *in, *end = probe_reader_with(a->participant, "out", events);
    MUST(bora_reader_create(make_topic(b->participant, "in", &untyped), &events, &in));
    bora_writer *out = make_writer(make_topic(b->participant, "out", &untyped), RELIABLE);
    bora_writer *writer = probe_writer(a->participant, "in", RELIABLE);
    sim_run(sim, BORA_MS(10));
    write_and_run(writer, 1, 0, BORA_MS(1));
    MUST(Probe_dispose(writer, &(Probe){.key = 1}));
    write_and_run(writer, 2, 1, BORA_MS(1));

    bora_loan loans[4];
    cr_assert_eq(bora_take_loans(in, loans, 4), 3);
    for (bora_loan *loan = loans; loan < loans + 3; loan++)
        MUST(loan->payload ? bora_write_payload(out, loan->payload, loan->size, BORA_TIMESTAMP_NOW)
                           : bora_write_event(out, loan));
    bora_return_loans(in, loans, 3);
    sim_run(sim, BORA_MS(1));
    Probe values[4] = {0};
    bora_sample_info infos[4];
    cr_assert_eq(Probe_take(end, values, infos, 4), 3);
    cr_assert(values[1].key == 1 && infos[1].kind == BORA_SAMPLE_DISPOSED);
    cr_assert(values[2].key == 2 && infos[2].instance_state == BORA_ALIVE);
}

SCENARIO(instances, one_that_ends_while_its_reader_is_being_deleted_is_not_freed_under_it)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    write_and_run(pair.writer, 1, 0, BORA_MS(1));
    cr_assert_eq(count_taken(pair.reader), 1);
    write_and_run(pair.writer, 2, 1, BORA_MS(1));
    MUST(Probe_unregister(pair.writer, &(Probe){.key = 2}));
    sim_run(sim, BORA_MS(1));
    MUST(Probe_lookup(pair.reader, &(Probe){.key = 2}, &(bora_instance){0}));
    struct pair back = {probe_writer(b->participant, "back", RELIABLE),
                        probe_reader(a->participant, "back", RELIABLE)};
    MUST(bora_writer_wait_matched(back.writer, 1, BORA_MS(10)));

    MUST(probe_write(back.writer, 0, 0, 0)); /* so that the deletion lingers */
    MUST(Probe_unregister(pair.writer, &(Probe){.key = 1}));
    MUST(bora_participant_delete(b->participant));
    cr_assert_eq(b->engine->runtime.workers[0]->heap.blocks_in_use, 0);
}
