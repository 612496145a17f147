/* Each reader has a participant, and so a unicast address, of its own. The writer is paced, so that
 * what is timed is its own work and not the wait for readers who have more to do. */
#include "bench/scale/roles.h"
#include "keyed_seq.h"

#include <stdlib.h>

#define BURSTS 2000
#define BURST_SAMPLES 16 /* each in a frame of its own */
#define BURST_PERIOD BORA_US(500)
#define BAGGAGE 52
#define MULTICAST_CHECK_TIME BORA_MS(600)

static const bora_qos qos = {.reliability = BORA_BEST_EFFORT};

static bora_topic *join(bora_engine *engine)
{
    bora_participant *participant;
    bora_topic *topic;
    check(bora_participant_create(engine, 0, NULL, &participant));
    check(bora_topic_create(participant, "FanOut", &KeyedSeq_type, NULL, &topic));
    return topic;
}

static void step_for(bora_engine *engine, bora_duration duration)
{
    for (int64_t end = bora_engine_now(engine) + duration; bora_engine_now(engine) < end;)
        bora_engine_step(engine, 0);
}

static uint64_t frames_sent(const bora_engine *engine)
{
    uint64_t count;
    check(bora_engine_counter(engine, "port.tx_datagrams", &count));
    return count;
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

json_t *bora_scale_write(uint32_t readers)
{
    bora_engine *engine;
    bora_writer *writer;
    check(bora_engine_open(&(bora_engine_options){.workers[0].mode = BORA_WORKER_CALLER}, &engine));
    check(bora_writer_create(join(engine), &(bora_writer_options){.qos = qos}, &writer));
    check(bora_writer_wait_matched(writer, readers, BORA_SCALE_TIMEOUT));
    step_for(engine, MULTICAST_CHECK_TIME);

    static int64_t times[BURSTS];
    KeyedSeq sample = {.baggage = {._length = BAGGAGE, ._buffer = (uint8_t[BAGGAGE]){0}}};
    uint64_t frames = frames_sent(engine);
    for (size_t burst = 0; burst < BURSTS; burst++) {
        int64_t began = bora_engine_now(engine);
        for (unsigned i = 0; i < BURST_SAMPLES; i++, sample.seq++) {
            check(KeyedSeq_write(writer, &sample));
            bora_engine_step(engine, 0);
        }
        times[burst] = bora_engine_now(engine) - began;
        step_for(engine, BURST_PERIOD);
    }
    frames = frames_sent(engine) - frames;
    check(bora_engine_close(engine));
    qsort(times, BURSTS, sizeof *times, compare);
    int64_t median = times[BURSTS / 2];
    return json_pack("{sI sI sf}", "samples", (json_int_t)sample.seq, "frames", (json_int_t)frames,
                     "ns_per_sample", (double)median / BURST_SAMPLES);
}

static void count_sample(bora_reader *reader, const bora_loan *sample, void *count)
{
    (void)reader;
    (void)sample;
    ++*(uint64_t *)count;
}

json_t *bora_scale_read(uint32_t readers)
{
    bora_engine *engine;
    uint64_t *counts = bora_bench_need(calloc(readers, sizeof *counts));
    check(bora_engine_open(NULL, &engine));
    for (uint32_t i = 0; i < readers; i++) {
        bora_reader *reader;
        bora_reader_options options = {
            .qos = qos, .on_sample = count_sample, .context = &counts[i]};
        check(bora_reader_create(join(engine), &options, &reader));
    }
    bora_scale_ready();
    bora_scale_await_interrupt();
    check(bora_engine_close(engine));
    uint64_t fewest = UINT64_MAX;
    for (uint32_t i = 0; i < readers; i++)
        fewest = counts[i] < fewest ? counts[i] : fewest;
    free(counts);
    return json_pack("{sI}", "fewest_samples", (json_int_t)fewest);
}
