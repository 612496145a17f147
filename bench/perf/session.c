#include "bench/perf/session.h"

#include "bench/common/report.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MATCH_WAIT_SECONDS 10
/* A check takes a lock and may wake a thread, so it is rare once there is something to measure. */
#define CHECK_WHILE_ALONE BORA_MS(2)
#define CHECK_WHILE_MATCHED BORA_MS(100)
#define BAGGAGE_FILL 0xee

void bora_perf_open(struct bora_perf_session *session, const struct bora_perf_options *options)
{
    bora_bench_catch_signals();
    session->options = options;
    session->stepping =
        options->pinned && session->drives_worker && !options->app_thread && !options->listener;
    session->period = options->rate > 0 ? (int64_t)(BORA_SECOND / options->rate) : 0;

    bora_engine_options engine = {.port = options->port,
                                  .log_level = options->verbose ? BORA_LOG_INFO : BORA_LOG_DEFAULT};
    if (options->pinned) {
        bora_bench_require_cpu(options->cpu);
        engine.workers[0] =
            session->stepping
                ? (bora_worker_options){.mode = BORA_WORKER_CALLER}
                : (bora_worker_options){.mode = BORA_WORKER_PINNED, .cpu = (unsigned)options->cpu};
    }
    check(bora_engine_open(&engine, &session->engine));
    /* Only now, so that the engine's own threads are not confined to the spinning CPU. */
    if (session->stepping)
        bora_bench_pin(options->cpu);
    bora_perf_partner_open(&session->partner, session->engine, options, &session->listeners);

    int64_t now = bora_bench_now();
    session->wall_offset = bora_wall_now().ns - now;
    session->end = options->duration > 0 ? now + BORA_SECONDS(MATCH_WAIT_SECONDS) : BORA_FOREVER;
}

void bora_perf_close(struct bora_perf_session *session)
{
    bora_perf_consumer_close(&session->partner.consumer);
    check(bora_engine_close(session->engine));
    bora_perf_partner_free(&session->partner);
}

/* After a call that has left the cause in bora_last_error(). */
static void fail_to_match(struct bora_perf_session *session)
{
    warnx("no match after %d s: %s", MATCH_WAIT_SECONDS, bora_last_error());
    bora_perf_close(session);
    exit(EXIT_FAILURE);
}

static void look_for_match(struct bora_perf_session *session, int64_t now)
{
    struct bora_perf_partner *partner = &session->partner;
    bora_reader *reader = partner->data_reader ? partner->data_reader : partner->ping_reader;
    if (!bora_perf_partner_matched(partner)) {
        if (now < session->end)
            return;
        if (bora_reader_wait_matched(reader, 1, BORA_NO_WAIT) < 0)
            fail_to_match(session);
    }
    session->start = session->last_report = now;
    if (session->options->duration > 0)
        session->end = now + (int64_t)(session->options->duration * BORA_SECOND);
}

static void check_and_report(struct bora_perf_session *session, int64_t now)
{
    if (!session->start)
        look_for_match(session, now);
    bora_perf_partner_follow_peers(&session->partner);
    session->next_check = now + (session->start ? CHECK_WHILE_MATCHED : CHECK_WHILE_ALONE);
    if (!session->start || (now - session->start) / BORA_SECOND ==
                               (session->last_report - session->start) / BORA_SECOND)
        return;
    printf("%5.1f s  ", (double)(now - session->start) / BORA_SECOND);
    session->report(session->listeners.context, (double)(now - session->last_report) / BORA_SECOND);
    fflush(stdout);
    session->last_report = now;
}

bool bora_perf_goes_on(struct bora_perf_session *session, int64_t now)
{
    if (now >= session->next_check || now >= session->end)
        check_and_report(session, now);
    return now < session->end && !bora_bench_ending;
}

bool bora_perf_wait_until(struct bora_perf_session *session, int64_t due)
{
    for (int64_t now; bora_perf_goes_on(session, now = bora_bench_now());) {
        if (now >= due)
            return true;
        if (session->stepping)
            bora_engine_step(session->engine, 0);
        else
            bora_bench_sleep_until(
                bora_shorter(due, bora_shorter(session->next_check, session->end)));
    }
    return false;
}

bool bora_perf_begin(struct bora_perf_session *session, bora_writer *writer)
{
    const struct bora_perf_options *options = session->options;
    int64_t limit =
        options->duration > 0 ? bora_bench_now() + BORA_SECONDS(MATCH_WAIT_SECONDS) : BORA_FOREVER;
    while (bora_writer_wait_matched(writer, (uint32_t)options->fan_out, BORA_NO_WAIT) < 0) {
        if (bora_bench_now() >= limit)
            fail_to_match(session);
        session->end = BORA_FOREVER;
        if (!bora_perf_wait_until(session, bora_bench_now() + BORA_MS(1)))
            return false;
    }
    look_for_match(session, bora_bench_now());
    return !bora_bench_ending;
}

KeyedSeq bora_perf_new_sample(uint64_t size)
{
    uint32_t length = (uint32_t)size - BORA_PERF_FIXED_SIZE;
    uint8_t *baggage = memset(bora_bench_need(malloc(length + 1)), BAGGAGE_FILL, length);
    return (KeyedSeq){
        .baggage = {._maximum = length, ._length = length, ._buffer = baggage, ._release = true}};
}

void bora_perf_summarise(const struct bora_perf_options *options, json_t *summary)
{
    if (!bora_report_print(summary, options->json))
        err(EXIT_FAILURE, "cannot print the summary");
}
