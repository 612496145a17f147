/* TRANSIENT and PERSISTENT data in the engine, with a small service made of the public calls. */
#include "tests/sim/fixture.h"

#include <bora/builtin.h>
#include <bora/presentation.h>

#define KEYS 4
#define HOUR BORA_SECONDS(3600)
#define KEPT(...) \
    ((bora_qos){.reliability = BORA_RELIABLE, .durability = BORA_PERSISTENT, __VA_ARGS__})
#define KEPT_ALL KEPT(.history = BORA_KEEP_ALL)

struct service {
    struct sim_host *host;
    bora_reader *reader;
    bora_writer *writer;
};

/* It offers any presentation that a reader may ask for. */
static struct service start_service(bora_ownership ownership)
{
    struct service service = {sim_add_host(sim, NULL)};
    bora_participant *participant = service.host->participant;
    static const bora_type no_type = {.name = "none"};
    make_reader(make_topic(participant, BORA_SERVICE_TOPIC, &no_type),
                (bora_qos){.of_service = true});
    service.reader =
        probe_reader(participant, "T",
                     KEPT(.history = BORA_KEEP_ALL, .ownership = ownership, .of_service = true));
    service.writer = probe_writer(participant, "T",
                                  KEPT(.durability_depth = BORA_DEPTH_ALL, .ownership = ownership,
                                       .access_scope = BORA_GROUP_SCOPE, .coherent_access = true,
                                       .of_service = true));
    MUST(bora_writer_serve(service.writer));
    return service;
}

static void run_round(struct service service)
{
    MUST(bora_reader_checkpoint(service.reader));
    for (bora_loan loan; bora_take_loans(service.reader, &loan, 1) == 1;) {
        bora_stored_sample sample = {.bytes = {loan.payload, loan.size},
                                     .writer = loan.info.writer,
                                     .sequence = loan.info.sequence,
                                     .source_time = loan.info.source_time};
        memcpy(sample.key_hash, loan.info.key_hash, sizeof sample.key_hash);
        MUST(bora_write_stored(service.writer, &sample, BORA_DEPTH_ALL));
        bora_return_loans(service.reader, &loan, 1);
    }
    MUST(bora_reader_acknowledge(service.reader));
}

static void store(struct service service, bora_writer *writer)
{
    sim_run(sim, BORA_SECONDS(1));
    run_round(service);
    MUST(bora_writer_wait_stored(writer, BORA_SECONDS(5)));
}

static void write_at(bora_writer *writer, uint32_t number, bora_timestamp timestamp)
{
    MUST(Probe_write_at(writer, &(Probe){.number = number}, timestamp));
}

/* The numbers that the reader has, such as "1 2 3". */
static void expect(bora_reader *reader, const char *numbers)
{
    sim_run(sim, BORA_SECONDS(2));
    char found[256] = "";
    for (struct probe probe; probe_take(reader, &probe);)
        snprintf(found + strlen(found), 12, "%s%u", *found ? " " : "", probe.number);
    cr_assert_str_eq(found, numbers);
}

static bool hold_data_from(const struct sim_crossing *crossing, void *host)
{
    return crossing->from == host && crossing->to == b && is_user_data(crossing);
}

/* Decides whose history reaches host b first. */
static void delay_data_from(struct sim_host *host)
{
    sim->filter = hold_data_from;
    sim->filter_argument = host;
    sim_run(sim, BORA_MS(400));
    sim->filter = NULL;
}

SCENARIO(durability, nothing_is_acknowledged_before_the_service_says_so)
{
    struct service service = start_service(BORA_SHARED);
    bora_writer *writer = probe_writer(a->participant, "T", KEPT_ALL);
    MUST(probe_write(writer, 0, 1, 0));
    cr_assert_eq(bora_writer_wait_acknowledged(writer, BORA_SECONDS(3)), -ETIMEDOUT);
    cr_assert_eq(bora_reader_checkpoint(service.reader), 1);
    write_and_run(writer, 0, 2, BORA_MS(10));
    MUST(bora_reader_acknowledge(service.reader));
    cr_assert_eq(bora_writer_wait_acknowledged(writer, BORA_SECONDS(3)), -ETIMEDOUT);
    cr_assert_eq(sim_writer(writer)->stored, 1);
    run_round(service);
    MUST(bora_writer_wait_acknowledged(writer, BORA_MS(10)));
    cr_assert_eq(bora_reader_checkpoint(service.reader), 0);

    write_and_run(writer, 0, 3, BORA_MS(10));
    sim_crash_host(service.host);
    cr_assert_eq(bora_writer_wait_acknowledged(writer, BORA_SECONDS(30)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "durability service");
    ASSERT_CONTAINS(a->log, "no durability service");
    store(start_service(BORA_SHARED), writer);
}

SCENARIO(durability, without_a_service_a_writer_is_transient_local_and_says_so_once)
{
    bora_writer *writer = probe_writer(a->participant, "T", KEPT());
    MUST(probe_write(writer, 0, 1, 0));
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(1)));
    cr_assert_eq(bora_writer_wait_stored(writer, BORA_SECONDS(5)), -ETIMEDOUT);
    expect(probe_reader(b->participant, "T", KEPT_ALL), "1");
    const char *warning = strstr(a->log, "no durability service");
    cr_assert(warning && !strstr(warning + 1, "no durability service"), "%s", a->log);
}

SCENARIO(durability, a_restarted_writer_s_samples_follow_the_stored_ones)
{
    struct service service = start_service(BORA_SHARED);
    bora_writer *writer = probe_writer(a->participant, "T", KEPT_ALL);
    write_at(writer, 1, BORA_TIMESTAMP_NOW);
    write_at(writer, 2, BORA_TIMESTAMP_NOW);
    store(service, writer);
    MUST(bora_writer_delete(writer));
    writer = probe_writer(a->participant, "T", KEPT_ALL);
    write_at(writer, 3, BORA_TIMESTAMP_NOW);
    store(service, writer);
    bora_reader *all = probe_reader(b->participant, "T", KEPT_ALL);
    bora_reader *newest = probe_reader(b->participant, "T", KEPT());
    bora_reader *live = probe_reader(b->participant, "T", RELIABLE);
    delay_data_from(service.host);
    expect(all, "1 2 3");
    expect(newest, "3");
    write_at(writer, 4, BORA_TIMESTAMP_NOW);
    store(service, writer);
    expect(all, "4");
    expect(live, "4");
    cr_assert_eq(writers_of(live), 1);
}

SCENARIO(durability, a_clock_that_steps_back_does_not_bring_back_an_old_value)
{
    struct service service = start_service(BORA_SHARED);
    bora_writer *writer = probe_writer(a->participant, "T", KEPT_ALL);
    write_at(writer, 1, 1000 * HOUR);
    store(service, writer);
    MUST(bora_writer_delete(writer));
    writer = probe_writer(a->participant, "T", KEPT_ALL);
    write_at(writer, 2, HOUR);
    store(service, writer);
    for (int late = 0; late < 2; late++) {
        bora_reader *reader = probe_reader(b->participant, "T", KEPT());
        delay_data_from(late ? a : service.host);
        expect(reader, "2");
    }
}

SCENARIO(durability, an_older_store_does_not_overwrite_what_a_reader_has_taken)
{
    struct service service = start_service(BORA_SHARED);
    bora_writer *writer = probe_writer(a->participant, "T", KEPT_ALL);
    write_at(writer, 1, BORA_TIMESTAMP_NOW);
    store(service, writer);
    MUST(bora_writer_delete(writer));
    cut(service.host, a, true);
    cut(service.host, b, true);
    bora_reader *reader = probe_reader(b->participant, "T", KEPT_ALL);
    writer = probe_writer(a->participant, "T", KEPT_ALL);
    write_at(writer, 2, BORA_TIMESTAMP_NOW);
    sim_run(sim, BORA_SECONDS(1));
    MUST(bora_writer_delete(writer));
    expect(reader, "2");
    cut(service.host, b, false);
    MUST(bora_reader_wait_matched(reader, 1, BORA_SECONDS(30)));
    MUST(bora_reader_wait_history(reader, BORA_SECONDS(30)));
    expect(reader, "");
}

SCENARIO(durability, a_reader_that_was_cut_off_gets_what_was_stored_meanwhile)
{
    struct service service = start_service(BORA_SHARED);
    cut(service.host, b, true);
    bora_reader *reader = probe_reader(b->participant, "T", KEPT());
    bora_writer *writer = probe_writer(a->participant, "T", KEPT());
    sim_run(sim, BORA_SECONDS(1));
    write_at(writer, 1, BORA_TIMESTAMP_NOW);
    expect(reader, "1");
    cut(a, b, true);
    /* The service keeps only the newest. */
    while (probe_take(service.reader, &(struct probe){0})) {
    }
    store(service, writer);
    bora_writer *next = probe_writer(sim_add_host(sim, NULL)->participant, "T", KEPT());
    cut(sim->hosts[sim->host_count - 1], b, true);
    write_at(next, 2, BORA_TIMESTAMP_NOW);
    store(service, next);
    MUST(bora_writer_delete(next));
    cut(service.host, b, false);
    sim_run(sim, BORA_SECONDS(30));
    expect(reader, "2");
}

SCENARIO(durability, a_stored_sample_is_never_fresh_and_keeps_no_writer_alive)
{
    struct service service = start_service(BORA_EXCLUSIVE);
    bora_qos qos = KEPT(.ownership = BORA_EXCLUSIVE);
    bora_writer *writer = probe_writer(a->participant, "T", qos);
    write_at(writer, 1, BORA_TIMESTAMP_NOW);
    store(service, writer);
    bora_reader *reader = probe_reader(b->participant, "T", qos);
    delay_data_from(a);
    Probe value = {0};
    bora_sample_info info;
    cr_assert_eq(Probe_latest(reader, BORA_FOREVER, &value, &info), -EPIPE);
    cr_assert_eq(info.write_time, BORA_TIMESTAMP_NONE);
    cr_assert_arr_eq(info.writer.bytes, bora_writer_guid(writer).bytes, sizeof info.writer);
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(Probe_latest(reader, HOUR, &value, &info), -ESTALE);
    MUST(Probe_latest(reader, BORA_FOREVER, &value, &info));
    write_at(writer, 2, BORA_TIMESTAMP_NOW);
    store(service, writer);
    MUST(Probe_latest(reader, HOUR, &value, &info));
    cr_assert_eq(value.number, 2);
    MUST(bora_writer_delete(writer));
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(Probe_latest(reader, HOUR, &value, &info), -EPIPE);
    cr_assert_eq(info.instance_state, BORA_NOT_ALIVE_NO_WRITERS);
    cr_assert_eq(status_of(reader, BORA_LIVELINESS_CHANGED).current, 0);
    Probe_free(&value);
}

/* The reader has the start of a set from its writer when the service sends it all. */
static void race_for_a_set(bora_access_scope scope, bool writer_survives)
{
    struct service service = start_service(BORA_SHARED);
    bora_group_options group = {.qos = {.access_scope = scope, .coherent_access = true}};
    bora_writer_options writing = {KEPT_ALL};
    bora_reader_options reading = {KEPT_ALL};
    MUST(bora_publisher_create(a->participant, &group, &writing.publisher));
    MUST(bora_subscriber_create(b->participant, &group, &reading.subscriber));
    bora_writer *writer;
    MUST(bora_writer_create(make_topic(a->participant, "T", &Probe_type), &writing, &writer));
    bora_reader *reader = probe_reader_with(b->participant, "T", reading);
    sim_run(sim, BORA_SECONDS(2));
    MUST(bora_begin_coherent(writer));
    write_and_run(writer, 0, 1, BORA_MS(10));
    sim->filter = hold_data_from;
    sim->filter_argument = a;
    write_and_run(writer, 0, 2, BORA_MS(10));
    MUST(bora_end_coherent(writer));
    store(service, writer);
    sim_run(sim, BORA_MS(10));
    if (!writer_survives)
        sim_crash_host(a);
    sim->filter = NULL;
    expect(reader, "1 2");
    if (!writer_survives)
        return;
    MUST(bora_begin_coherent(writer));
    write_at(writer, 3, BORA_TIMESTAMP_NOW);
    MUST(bora_end_coherent(writer));
    store(service, writer);
    expect(reader, "3");
}

SCENARIO(durability, a_set_that_a_service_overtakes_loses_no_member)
{
    race_for_a_set(BORA_TOPIC_SCOPE, true);
}

SCENARIO(durability, a_group_s_set_that_a_service_overtakes_loses_no_member)
{
    race_for_a_set(BORA_GROUP_SCOPE, true);
}

SCENARIO(durability, a_service_completes_a_set_whose_writer_has_crashed)
{
    race_for_a_set(BORA_GROUP_SCOPE, false);
}

/* Writers come and go over a lossy network with two services, and readers join at any time. */
SCENARIO(durability, each_sample_comes_once_and_in_order)
{
    struct service services[] = {start_service(BORA_SHARED), start_service(BORA_SHARED)};
    struct {
        bora_reader *handle;
        uint32_t next[KEYS];
    } readers[12] = {0};
    uint32_t written[KEYS] = {0};
    sim_run(sim, BORA_SECONDS(1));
    sim->faults.loss = 0.05;
    for (size_t turn = 0; turn < BORA_LENGTH(readers); turn++) {
        bora_writer *writer = probe_writer(a->participant, "T", KEPT_ALL);
        MUST(bora_writer_wait_matched(writer, 2 + (uint32_t)turn, BORA_SECONDS(30)));
        for (uint64_t step = 0, joins_at = sim_below(sim, 40); step < 40; step++) {
            if (step == joins_at)
                readers[turn].handle = probe_reader(b->participant, "T", KEPT_ALL);
            uint32_t key = (uint32_t)sim_below(sim, KEYS);
            MUST(probe_write(writer, key, written[key]++, sim_chance(sim, 0.1) ? 3000 : 0));
            sim_run(sim, (bora_duration)sim_below(sim, BORA_MS(5)));
            run_round(services[sim_below(sim, 2)]);
        }
        while (bora_writer_wait_acknowledged(writer, BORA_MS(5)) < 0)
            run_round(services[sim_below(sim, 2)]);
        MUST(bora_writer_delete(writer));
    }
    sim_run(sim, BORA_SECONDS(5));
    for (size_t i = 0; i < BORA_LENGTH(readers); i++) {
        for (struct probe probe; probe_take(readers[i].handle, &probe);)
            cr_assert_eq(probe.number, readers[i].next[probe.key]++, "reader %zu", i);
        cr_assert_arr_eq(readers[i].next, written, sizeof written, "reader %zu", i);
    }
}

/* Programs that were built with an earlier release have structs of these sizes. */
static_assert(sizeof(bora_AnnouncedQos) == 88 + 4 * sizeof(((bora_AnnouncedQos *)0)->user_data),
              "bora_AnnouncedQos has changed");
static_assert(sizeof(bora_EndpointData) == 56 + sizeof(bora_AnnouncedQos),
              "bora_EndpointData has changed");

SCENARIO(durability, a_publication_has_the_service_s_policy_after_its_writer_has_gone)
{
    bora_topic *topic;
    MUST(bora_builtin_topic(b->participant, BORA_DCPS_PUBLICATIONS, &topic));
    bora_reader *publications = make_reader(topic, RELIABLE);
    bora_writer *writer = probe_writer(a->participant, "T", KEPT(.service_max_instances = 7));
    sim_run(sim, BORA_SECONDS(1));
    MUST(bora_writer_delete(writer));
    sim_run(sim, BORA_SECONDS(1));
    bora_loan loan;
    bora_EndpointDetails details = {0};
    cr_assert_eq(bora_take_loans(publications, &loan, 1), 1);
    MUST(bora_EndpointDetails_from_loan(&loan, &details));
    cr_assert_str_eq(details.endpoint.topic_name, "T");
    cr_assert_eq(details.service_max_instances, 7);
    bora_return_loans(publications, &loan, 1);
    bora_EndpointDetails_free(&details);
}
