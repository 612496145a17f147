/* The pub role. A sample that the writer refuses is offered again, so a gap in `seq` is a loss. */
#include "bench/perf/session.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

/* Written between two steps and clock readings, unless a rate holds them back. */
#define BATCH_SAMPLES 256
#define BATCH_BYTES (64u << 10)

struct pub {
    struct bora_perf_session session;
    KeyedSeq samples[BATCH_SAMPLES]; /* they share the first one's baggage */
    uint64_t written;
    uint64_t reported;
};

/* Returns as bora_write_many() does. */
static int write_loans(struct pub *pub, uint64_t count, bora_timestamp timestamp)
{
    uint64_t size = BORA_PERF_FIXED_SIZE + pub->samples->baggage._length;
    for (uint64_t i = 0; i < count; i++) {
        int result = bora_perf_write_loan(pub->session.partner.data_writer, pub->samples[i].seq,
                                          size, timestamp);
        if (result < 0)
            return i ? (int)i : result;
    }
    return (int)count;
}

static void write_batch(struct pub *pub, uint64_t count, int64_t now)
{
    struct bora_perf_session *session = &pub->session;
    for (uint64_t i = 0; i < count; i++)
        pub->samples[i].seq = (uint32_t)(pub->written + i);
    bora_timestamp timestamp = bora_perf_data_timestamp(session, now);
    int result = session->options->loan ? write_loans(pub, count, timestamp)
                                        : KeyedSeq_write_many(session->partner.data_writer,
                                                              pub->samples, count, timestamp);
    if (result != -ENOBUFS && result != -ETIMEDOUT)
        pub->written += (uint64_t)check(result);
    else if (!session->stepping)
        sched_yield();
}

static void publish(struct pub *pub, uint64_t size)
{
    struct bora_perf_session *session = &pub->session;
    uint64_t batch = BATCH_BYTES / size + 1, first = pub->written;
    batch = batch < BATCH_SAMPLES ? batch : BATCH_SAMPLES;
    int64_t start = bora_bench_now();
    for (int64_t now = start; bora_perf_goes_on(session, now); now = bora_bench_now()) {
        uint64_t due = batch;
        if (session->period)
            due = (uint64_t)((now - start) / session->period) + 1 - (pub->written - first);
        write_batch(pub, due < batch ? due : batch, now);
        if (session->stepping)
            bora_engine_step(session->engine, 0);
        if (session->period)
            bora_perf_wait_until(session,
                                 start + (int64_t)(pub->written - first) * session->period);
    }
}

static void report(void *context, double seconds)
{
    struct pub *pub = context;
    printf("samples %" PRIu64 "  samples_per_s %.0f\n", pub->written,
           (double)(pub->written - pub->reported) / seconds);
    pub->reported = pub->written;
}

void bora_perf_pub(const struct bora_perf_options *options)
{
    struct pub pub = {
        .session = {.drives_worker = true, .listeners = {.context = &pub}, .report = report}};
    struct bora_perf_session *session = &pub.session;
    bora_perf_open(session, options);
    for (unsigned i = 0;
         i < options->size_count && bora_perf_begin(session, session->partner.data_writer); i++) {
        pub.samples[0] = bora_perf_new_sample(options->sizes[i]);
        for (size_t copy = 1; copy < BATCH_SAMPLES; copy++)
            pub.samples[copy] = pub.samples[0];
        publish(&pub, options->sizes[i]);
        KeyedSeq_free(pub.samples);
    }
    bora_perf_close(session);
    bora_perf_summarise(options, json_pack("{sI}", "samples", (json_int_t)pub.written));
}
