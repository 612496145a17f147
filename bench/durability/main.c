/* The two ends of the durability benchmark; see run.sh. Each prints a line of JSON. */
#include "bench/common/check.h"
#include "bench/common/clock.h"
#include "bench/common/option.h"
#include "bench/common/report.h"
#include "keyed_seq.h"

#include <string.h>

#define TIMEOUT BORA_SECONDS(60)
#define BAGGAGE 52 /* which makes a sample 64 bytes */
#define BATCH 256

static const char usage[] = "usage: bora-durability-bench write|read --instances N\n";

static const bora_qos persistent = {.reliability = BORA_RELIABLE,
                                    .durability = BORA_PERSISTENT,
                                    .history = BORA_KEEP_ALL,
                                    .max_blocking_time = TIMEOUT};

static double seconds_since(int64_t began)
{
    return (double)(bora_bench_now() - began) / 1e9;
}

/* Samples a second, until the last is on the disk. */
static double write_each(bora_writer *writer, uint32_t instances, uint32_t number)
{
    uint8_t baggage[BAGGAGE] = {0};
    KeyedSeq sample = {number, .baggage = {._length = BAGGAGE, ._buffer = baggage}};
    int64_t began = bora_bench_now();
    for (; sample.keyval < instances; sample.keyval++)
        check(KeyedSeq_write(writer, &sample));
    check(bora_writer_wait_stored(writer, TIMEOUT));
    return instances / seconds_since(began);
}

static json_t *write_twice(bora_topic *topic, uint32_t instances)
{
    bora_writer_options options = {persistent};
    options.qos.durability_depth = 1;
    bora_writer *writer;
    check(bora_writer_create(topic, &options, &writer));
    check(bora_writer_wait_matched(writer, 1, TIMEOUT));
    double added = write_each(writer, instances, 1);
    return json_pack("{sf sf}", "added_per_s", added, "replaced_per_s",
                     write_each(writer, instances, 2));
}

/* From making the reader, so discovery is included. */
static json_t *join_late(bora_topic *topic, uint32_t instances)
{
    int64_t began = bora_bench_now();
    bora_reader *reader;
    check(bora_reader_create(topic, &(bora_reader_options){persistent}, &reader));
    KeyedSeq samples[BATCH] = {0};
    for (uint32_t next = 0; next < instances;) {
        check(bora_reader_wait(reader, TIMEOUT));
        int count = check(KeyedSeq_take(reader, samples, NULL, BATCH));
        for (int i = 0; i < count; i++)
            if (samples[i].keyval != next++ || samples[i].seq != 2)
                errx(EXIT_FAILURE, "instance %u is missing or out of date", next - 1);
    }
    json_t *report = json_pack("{sf}", "late_joiner_s", seconds_since(began));
    for (int i = 0; i < BATCH; i++)
        KeyedSeq_free(&samples[i]);
    return report;
}

int main(int argc, char **argv)
{
    uint64_t instances = 100000;
    const struct bora_option options[] = {{"--instances", 1, 1e8, .integer = &instances}, {0}};
    const char *role = bora_options_parse(argc, argv, options, usage);
    if (strcmp(role, "write") != 0 && strcmp(role, "read") != 0)
        bora_misuse(usage);
    bora_engine *engine;
    bora_participant *participant;
    bora_topic *topic;
    check(bora_engine_open(NULL, &engine));
    check(bora_participant_create(engine, 0, NULL, &participant));
    check(bora_topic_create(participant, "Map", &KeyedSeq_type, NULL, &topic));
    json_t *report = (*role == 'w' ? write_twice : join_late)(topic, (uint32_t)instances);
    check(bora_engine_close(engine));
    return bora_report_print(report, true) ? EXIT_SUCCESS : EXIT_FAILURE;
}
