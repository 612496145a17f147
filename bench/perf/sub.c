/* The sub role. Rates run from the first sample of a size to the last, by the engine's receive
 * times. */
#include "bench/perf/session.h"

#include <inttypes.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct stream {
    bora_guid writer;
    uint32_t next_seq;
};

/* The samples of one size. */
struct totals {
    uint64_t size;
    uint64_t samples;
    uint64_t lost;
    uint64_t out_of_order;
    int64_t first_time;
    int64_t last_time;
};

struct sub {
    struct bora_perf_session session;
    uint64_t reported_samples;
    uint64_t reported_bytes;

    /* The listener's. The main thread glances at the counts, which publish nothing else. */
    _Alignas(64) _Atomic uint64_t samples;
    _Atomic uint64_t bytes;
    _Atomic uint64_t lost;
    struct totals *totals; /* of the last sample */
    struct totals *by_size;
    size_t size_count;
    struct stream *stream; /* of the last sample, or NULL */
    void *streams;         /* a tree for tsearch() */
};

static void add(_Atomic uint64_t *count, uint64_t amount)
{
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

static int by_writer(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(bora_guid));
}

/* A new stream starts wherever its first sample says. */
static struct stream *find_stream(struct sub *sub, const bora_guid *writer, uint32_t seq)
{
    if (sub->stream && by_writer(sub->stream, writer) == 0)
        return sub->stream;
    struct stream **known = tfind(writer, &sub->streams, by_writer);
    if (known)
        return sub->stream = *known;
    sub->stream = bora_bench_need(malloc(sizeof *sub->stream));
    *sub->stream = (struct stream){*writer, seq};
    bora_bench_need(tsearch(sub->stream, &sub->streams, by_writer));
    return sub->stream;
}

static struct totals *find_totals(struct sub *sub, uint64_t size, int64_t now)
{
    for (size_t i = 0; i < sub->size_count; i++)
        if (sub->by_size[i].size == size)
            return &sub->by_size[i];
    sub->by_size =
        bora_bench_need(reallocarray(sub->by_size, sub->size_count + 1, sizeof *sub->by_size));
    sub->by_size[sub->size_count] = (struct totals){.size = size, .first_time = now};
    return &sub->by_size[sub->size_count++];
}

static void on_data(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader;
    struct sub *sub = context;
    KeyedSeq_view view;
    check(KeyedSeq_view_open(&view, sample->payload, sample->size));
    uint32_t seq = KeyedSeq_get_seq(&view);
    struct stream *stream = find_stream(sub, &sample->info.writer, seq);
    int32_t gap = (int32_t)(seq - stream->next_seq);
    stream->next_seq = seq + 1;
    uint64_t size = BORA_PERF_FIXED_SIZE + KeyedSeq_get_baggage(&view).length;
    if (!sub->totals || sub->totals->size != size)
        sub->totals = find_totals(sub, size, sample->info.receive_time);
    if (gap > 0) {
        add(&sub->lost, (uint64_t)gap);
        sub->totals->lost += (uint64_t)gap;
    }
    sub->totals->out_of_order += gap < 0;
    sub->totals->samples++;
    sub->totals->last_time = sample->info.receive_time;
    add(&sub->samples, 1);
    add(&sub->bytes, size);
    if (bora_perf_wants_pong(sample))
        bora_perf_partner_answer(&sub->session.partner, sample, sample->info.source_time - 1);
}

static void report(void *context, double seconds)
{
    struct sub *sub = context;
    uint64_t samples = sub->samples;
    uint64_t bytes = sub->bytes;
    printf("samples %" PRIu64 "  lost %" PRIu64 "  samples_per_s %.0f  gbit_per_s %.3f\n", samples,
           sub->lost, (double)(samples - sub->reported_samples) / seconds,
           (double)(bytes - sub->reported_bytes) * 8e-9 / seconds);
    sub->reported_samples = samples;
    sub->reported_bytes = bytes;
}

static json_t *summary_of(const struct totals *totals)
{
    double seconds = (double)(totals->last_time - totals->first_time) * 1e-9;
    double rate = seconds > 0 ? (double)(totals->samples - 1) / seconds : 0;
    return json_pack("{sI sI sI sf sf sI}", "size", (json_int_t)totals->size, "samples",
                     (json_int_t)totals->samples, "lost", (json_int_t)totals->lost, "samples_per_s",
                     rate, "gbit_per_s", rate * (double)totals->size * 8e-9, "out_of_order",
                     (json_int_t)totals->out_of_order);
}

void bora_perf_sub(const struct bora_perf_options *options)
{
    struct sub sub = {
        .session = {.listeners = {.on_data = on_data, .context = &sub}, .report = report}};
    bora_perf_open(&sub.session, options);
    bora_perf_wait_until(&sub.session, BORA_FOREVER);
    bora_perf_close(&sub.session);
    for (size_t i = 0; i < sub.size_count; i++)
        bora_perf_summarise(options, summary_of(&sub.by_size[i]));
    if (!sub.size_count)
        bora_perf_summarise(options, summary_of(&(struct totals){0}));
    free(sub.by_size);
    tdestroy(sub.streams, free);
}
