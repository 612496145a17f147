/* A stream of samples. A write that is refused is tried again, so a gap is a loss. */
#include "bench/common/clock.h"
#include "bench/contest/roles.h"

#include <err.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#define BATCH_BYTES (64u << 10) /* written between two readings of the clock */
#define FIRST_WAIT (10 * BORA_SECOND)

/* The listener's, until the side is closed. */
static struct {
    uint64_t samples;
    uint64_t lost;
    uint64_t timed_samples; /* up to `last_time` */
    uint64_t untimed_bytes;
    uint32_t next_seq;
    uint32_t size;
    int64_t first_time;
    int64_t last_time;
} heard;
static sem_t *first_heard;

void contest_on_data(uint32_t seq, uint32_t size)
{
    if (!heard.samples++) {
        heard.first_time = bora_bench_now();
        heard.size = size;
        if (first_heard)
            sem_post(first_heard);
    } else {
        heard.lost += seq - heard.next_seq;
    }
    heard.next_seq = seq + 1;
    if ((heard.untimed_bytes += size) >= BATCH_BYTES) {
        heard.untimed_bytes = 0;
        heard.timed_samples = heard.samples;
        heard.last_time = bora_bench_now();
    }
}

json_t *contest_pub(const struct contest_options *options)
{
    side_open(options->tuning);
    side_add_writer(SIDE_DATA, (uint32_t)options->size);
    if (options->rate == 0)
        contest_await_reader(SIDE_DATA);
    uint64_t written = 0, batch = options->rate > 0 ? 1 : BATCH_BYTES / options->size + 1;
    int64_t start = bora_bench_now(), duration = (int64_t)(options->duration * BORA_SECOND);
    /* The reader needs two batches for a rate, even if this process is held up. */
    while (!bora_bench_ending && (bora_bench_now() - start < duration || written < 2 * batch)) {
        for (uint64_t i = 0; i < batch && side_write(SIDE_DATA, (uint32_t)written); i++)
            written++;
        side_flush(SIDE_DATA);
        if (options->rate > 0)
            bora_bench_sleep_until(bora_bench_now() + (int64_t)(BORA_SECOND / options->rate));
    }
    side_close();
    return json_pack("{sI}", "samples", (json_int_t)written);
}

json_t *contest_sub(const struct contest_options *options)
{
    side_open(options->tuning);
    side_add_reader(SIDE_DATA, options->waits);
    while (!bora_bench_ending)
        contest_idle(options, bora_bench_now() + BORA_SECOND / 5);
    side_close();
    double seconds = (double)(heard.last_time - heard.first_time) / BORA_SECOND;
    double rate = heard.timed_samples > 1 ? (double)(heard.timed_samples - 1) / seconds : 0;
    return json_pack("{sI sI sf sf}", "samples", (json_int_t)heard.samples, "lost",
                     (json_int_t)heard.lost, "samples_per_s", rate, "gbit_per_s",
                     rate * heard.size * 8e-9);
}

json_t *contest_first(const struct contest_options *options)
{
    static sem_t woken;
    sem_init(first_heard = &woken, 0, 0);
    side_open(options->tuning);
    side_add_reader(SIDE_DATA, false);
    struct timespec limit = bora_timespec(bora_bench_now() + FIRST_WAIT);
    if (sem_clockwait(&woken, CLOCK_MONOTONIC, &limit) < 0)
        errx(EXIT_FAILURE, "no sample came");
    double kib = bora_bench_resident_kib(getpid());
    side_close();
    return json_pack("{sf sf}", "ms", (double)(heard.first_time - options->started_at) * 1e-6,
                     "resident_kib", kib);
}
