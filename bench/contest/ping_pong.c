/* One ping is in flight at a time, timed from just before its write to the arrival of its pong. */
#include "bench/common/clock.h"
#include "bench/common/load.h"
#include "bench/common/report.h"
#include "bench/contest/roles.h"

#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>

#define FIRST_PONG_WAIT (BORA_SECOND / 100)
#define PONG_WAIT BORA_SECOND
#define WARM_UP (BORA_SECOND / 5)
#define ANSWER_WAIT (10 * BORA_SECOND)
#define SAMPLES_PER_COUNT 200 /* so few are delayed by counting that no p99 shows it */

/* The ping in flight, or 0. Whoever takes it away may send the next: the exchanges order the rest.
 */
static _Atomic uint32_t in_flight;
static _Atomic int64_t sent_at, first_answer;
static atomic_bool has_figure; /* a run that was held up goes on until it has; orders nothing */
static uint32_t last_seq;
static bool back_to_back;
static struct bora_histogram round_trips; /* read once the side is closed */

/* How often the process's threads have gone to sleep, other than to pace pings: as of the first and
 * the latest count. Written by whoever takes samples, and read once the side is closed. */
static struct {
    uint64_t samples;
    int64_t first, latest;
    _Atomic int64_t paced;
} sleeps;

static void count_sleeps(void)
{
    struct rusage usage;
    if (++sleeps.samples % SAMPLES_PER_COUNT || getrusage(RUSAGE_SELF, &usage) < 0)
        return;
    sleeps.latest = usage.ru_nvcsw - sleeps.paced;
    if (sleeps.samples == SAMPLES_PER_COUNT)
        sleeps.first = sleeps.latest;
}

static json_t *with_wake_ups(json_t *summary)
{
    uint64_t counts = sleeps.samples / SAMPLES_PER_COUNT;
    if (counts > 1)
        json_object_set_new(summary, "wake_ups",
                            json_real((double)(sleeps.latest - sleeps.first) /
                                      (double)((counts - 1) * SAMPLES_PER_COUNT)));
    return summary;
}

static void ping(void)
{
    uint32_t seq = ++last_seq;
    sent_at = bora_bench_now();
    in_flight = seq;
    side_write(SIDE_PING, seq);
}

static bool claim(uint32_t seq)
{
    return seq && atomic_compare_exchange_strong(&in_flight, &seq, 0);
}

void contest_on_ping(uint32_t seq)
{
    side_write(SIDE_PONG, seq);
    count_sleeps();
}

void contest_on_pong(uint32_t seq)
{
    int64_t now = bora_bench_now(), sent = sent_at;
    if (!claim(seq))
        return;
    if (!first_answer)
        first_answer = now;
    if (now > first_answer + WARM_UP) {
        bora_histogram_add(&round_trips, (uint64_t)(now - sent));
        atomic_store_explicit(&has_figure, true, memory_order_relaxed);
    }
    count_sleeps();
    if (back_to_back && !bora_bench_ending)
        ping();
}

/* True if the ping in flight is given up. */
static bool times_out(void)
{
    uint32_t seq = in_flight;
    return bora_bench_now() - sent_at >= (first_answer ? PONG_WAIT : FIRST_PONG_WAIT) && claim(seq);
}

/* As in bora-perf, a cycle that finds the last ping unanswered is skipped. */
static void run_cycle(const struct contest_options *options)
{
    if (back_to_back) {
        contest_idle(options, bora_bench_now() + (first_answer ? WARM_UP : FIRST_PONG_WAIT));
        if (times_out())
            ping();
        return;
    }
    int64_t period = (int64_t)(BORA_SECOND / options->rate);
    int64_t due = (bora_bench_now() / period + 1) * period;
    while (options->waits && in_flight && bora_bench_now() < due)
        contest_idle(options, due);
    sleeps.paced += bora_bench_now() < due;
    bora_bench_sleep_until(due);
    if (!in_flight || times_out())
        ping();
}

static bool write_large(void *context, uint64_t done)
{
    (void)context;
    return side_write(SIDE_DATA, (uint32_t)done);
}

static bool replace_visitor(void *context, uint64_t done)
{
    (void)context, (void)done;
    side_replace_visitor();
    return true;
}

json_t *contest_ping(const struct contest_options *options)
{
    struct bora_load load = {.stream = {bora_load_stream_hz(options->load), write_large},
                             .joins = {options->joins, replace_visitor}};
    back_to_back = options->rate == 0;
    side_open(options->tuning);
    side_add_writer(SIDE_PING, (uint32_t)options->size);
    side_add_reader(SIDE_PONG, options->waits);
    if (options->load > 0) {
        side_add_writer(SIDE_DATA, BORA_LOAD_SAMPLE_SIZE);
        contest_await_reader(SIDE_DATA);
    }
    contest_await_reader(SIDE_PING);
    bora_load_start(&load);
    int64_t start = bora_bench_now(), duration = (int64_t)(options->duration * BORA_SECOND);
    for (ping(); !bora_bench_ending; run_cycle(options))
        if (bora_bench_now() >=
            (has_figure ? first_answer + WARM_UP : start + ANSWER_WAIT) + duration)
            bora_bench_ending = true;
    bora_load_stop(&load);
    side_close();
    if (!round_trips.count)
        errx(EXIT_FAILURE, "no ping was answered");
    json_t *summary = bora_report_latency(&round_trips);
    bora_load_report(&load, summary);
    return with_wake_ups(summary);
}

json_t *contest_pong(const struct contest_options *options)
{
    side_open(options->tuning);
    side_add_writer(SIDE_PONG, (uint32_t)options->size);
    side_add_reader(SIDE_PING, options->waits);
    side_add_reader(SIDE_DATA, false);
    while (!bora_bench_ending)
        contest_idle(options, bora_bench_now() + WARM_UP);
    side_close();
    return with_wake_ups(json_object());
}
