#include "bench/perf/load.h"

#include <errno.h>

static bool write_large(void *context, uint64_t done)
{
    struct bora_perf_load *load = context;
    load->sample.seq = (uint32_t)done;
    bora_timestamp stamp = bora_perf_data_stamp(load->session, bora_bench_now());
    int result = bora_write_at(load->session->partner.data_writer, &load->sample, stamp);
    return result != -ETIMEDOUT && result != -ENOBUFS && bora_perf_check(result) == 0;
}

static bool replace_visitor(void *context, uint64_t done)
{
    (void)done;
    struct bora_perf_load *load = context;
    bora_topic *topic;
    bora_perf_check(bora_participant_delete(load->visitor));
    bora_perf_check(bora_participant_create(
        load->session->engine, (uint32_t)load->session->options->domain, NULL, &load->visitor));
    bora_perf_check(bora_topic_create(load->visitor, "Visits", &KeyedSeq_type, NULL, &topic));
    bora_perf_check(bora_writer_create(topic, NULL, &(bora_writer *){0}));
    bora_perf_check(bora_reader_create(topic, NULL, &(bora_reader *){0}));
    return true;
}

void bora_perf_load_start(struct bora_perf_load *load, struct bora_perf_session *session)
{
    const struct bora_perf_options *options = session->options;
    *load = (struct bora_perf_load){
        .chores = {.stream = {bora_load_stream_hz(options->load), write_large, load},
                   .joins = {options->joins, replace_visitor, load}},
        .session = session,
        .sample = bora_perf_new_sample(BORA_LOAD_SAMPLE_SIZE)};
    bora_load_start(&load->chores);
}

void bora_perf_load_stop(struct bora_perf_load *load)
{
    bora_load_stop(&load->chores);
    KeyedSeq_free(&load->sample);
}
