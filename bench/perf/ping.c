/* The ping role. One ping is in flight at a time, timed from just before its write to the start of
 * its pong's callback. */
#include "bench/common/load.h"
#include "bench/common/report.h"
#include "bench/perf/session.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#define FIRST_PONG_WAIT BORA_MS(10) /* the first pings may come before the peer can answer */
#define PONG_WAIT BORA_SECONDS(1)
#define LONGEST_OVERTIME BORA_SECONDS(10)
#define STEPS_PER_CLOCK 256

struct ping {
    struct bora_perf_session session;
    sem_t woken; /* for each pong, unless this thread runs the worker */
    /* The listener's release of `answered` pairs with is_answered(), and covers `answered_at`. */
    _Atomic bora_timestamp answered;
    _Atomic int64_t answered_at;
    bora_timestamp counting; /* the listener's: the latest ping that has had a pong, and how many */
    uint64_t pongs;
    bool has_peer;
    uint64_t timeouts;
    uint64_t late_cycles;
    struct bora_histogram all;
    struct bora_histogram recent;
    KeyedSeq large;            /* for --load */
    bora_participant *visitor; /* for --joins */
};

/* A pong carries its ping's timestamp. Any beyond the fan-out are ignored. */
static void on_pong(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader;
    struct ping *ping = context;
    if (ping->session.options->loan)
        check(KeyedSeq_view_open(&(KeyedSeq_view){0}, sample->payload, sample->size));
    if (sample->info.source_time > ping->counting) {
        ping->counting = sample->info.source_time;
        ping->pongs = 0;
    }
    if (sample->info.source_time < ping->counting ||
        ++ping->pongs != ping->session.options->fan_out)
        return;
    atomic_store_explicit(&ping->answered_at, bora_bench_now(), memory_order_relaxed);
    atomic_store_explicit(&ping->answered, sample->info.source_time, memory_order_release);
    if (!ping->session.stepping)
        sem_post(&ping->woken);
}

static bool is_answered(struct ping *ping, bora_timestamp timestamp)
{
    return atomic_load_explicit(&ping->answered, memory_order_acquire) == timestamp;
}

static bool spin_for_pong(struct ping *ping, bora_timestamp timestamp)
{
    for (unsigned i = 0; i < STEPS_PER_CLOCK; i++) {
        bora_engine_step(ping->session.engine, 0);
        if (is_answered(ping, timestamp))
            return true;
    }
    return false;
}

static bool sleep_for_pong(struct ping *ping, bora_timestamp timestamp, int64_t now)
{
    struct timespec wake = bora_timespec(now + FIRST_PONG_WAIT);
    sem_clockwait(&ping->woken, CLOCK_MONOTONIC, &wake);
    return is_answered(ping, timestamp);
}

static bool await_pong(struct ping *ping, bora_timestamp timestamp, int64_t sent)
{
    struct bora_perf_session *session = &ping->session;
    int64_t now = sent;
    while (!(session->stepping ? spin_for_pong(ping, timestamp)
                               : sleep_for_pong(ping, timestamp, now))) {
        now = bora_bench_now();
        if (!bora_perf_goes_on(session, now))
            return false;
        if (now - sent >= (ping->has_peer ? PONG_WAIT : FIRST_PONG_WAIT)) {
            ping->timeouts += ping->has_peer;
            return false;
        }
    }
    return true;
}

/* Returns when it ended. As in bora-floor, only the first round trip goes unrecorded. */
static int64_t round_trip(struct ping *ping, const KeyedSeq *sample)
{
    struct bora_perf_session *session = &ping->session;
    int64_t sent = bora_bench_now();
    bora_timestamp timestamp = (sent + session->wall_offset) | 1;
    bora_writer *writer = session->partner.ping_writer;
    int result =
        session->options->loan
            ? bora_perf_write_loan(writer, sample->seq,
                                   BORA_PERF_FIXED_SIZE + sample->baggage._length, timestamp)
            : bora_write_at(writer, sample, timestamp);
    if (result != -ENOBUFS) /* which ends as a timeout */
        check(result);
    if (!await_pong(ping, timestamp, sent))
        return bora_bench_now();
    int64_t answered_at = atomic_load_explicit(&ping->answered_at, memory_order_relaxed);
    if (ping->has_peer) {
        bora_histogram_add(&ping->all, (uint64_t)(answered_at - sent));
        bora_histogram_add(&ping->recent, (uint64_t)(answered_at - sent));
    }
    ping->has_peer = true;
    return answered_at;
}

/* Waits for the next cycle. Those whose whole period has passed are counted, and not made up. */
static bool pace(struct ping *ping, int64_t *due)
{
    struct bora_perf_session *session = &ping->session;
    if (!bora_perf_wait_until(session, *due))
        return false;
    int64_t missed = (bora_bench_now() - *due) / session->period;
    if (ping->all.count)
        ping->late_cycles += (uint64_t)missed;
    *due += (missed + 1) * session->period;
    return true;
}

static void report(void *context, double seconds)
{
    (void)seconds;
    struct ping *ping = context;
    bora_report_print(bora_report_latency(&ping->recent), false);
    memset(&ping->recent, 0, sizeof ping->recent);
}

static bool write_large(void *context, uint64_t done)
{
    struct ping *ping = context;
    ping->large.seq = (uint32_t)done;
    bora_timestamp timestamp = bora_perf_data_timestamp(&ping->session, bora_bench_now());
    int result = bora_write_at(ping->session.partner.data_writer, &ping->large, timestamp);
    return result != -ETIMEDOUT && result != -ENOBUFS && check(result) == 0;
}

static bool replace_visitor(void *context, uint64_t done)
{
    (void)done;
    struct ping *ping = context;
    bora_topic *topic;
    check(bora_participant_delete(ping->visitor));
    check(bora_participant_create(ping->session.engine, (uint32_t)ping->session.options->domain,
                                  NULL, &ping->visitor));
    check(bora_topic_create(ping->visitor, "Visits", &KeyedSeq_type, NULL, &topic));
    check(bora_writer_create(topic, NULL, &(bora_writer *){0}));
    check(bora_reader_create(topic, NULL, &(bora_reader *){0}));
    return true;
}

/* It runs over its duration until it has timed a round trip, in case the peer was held up. */
static void measure(struct ping *ping, uint64_t size)
{
    struct bora_perf_session *session = &ping->session;
    KeyedSeq sample = bora_perf_new_sample(size);
    int64_t now = bora_bench_now(), end = session->end;
    if (session->options->duration > 0)
        session->end += LONGEST_OVERTIME;
    for (int64_t due = now;
         session->period && ping->has_peer ? pace(ping, &due) : bora_perf_goes_on(session, now);
         sample.seq++) {
        now = round_trip(ping, &sample);
        if (ping->all.count)
            session->end = end;
    }
    KeyedSeq_free(&sample);
}

static json_t *take_summary(struct ping *ping, uint64_t size)
{
    FILE *histogram = ping->session.options->histogram;
    if (histogram)
        bora_histogram_write_hdr(&ping->all, BORA_ROUND_TRIP_NS_PER_US, histogram);
    json_t *summary = json_pack("{sI}", "size", (json_int_t)size);
    json_object_update_new(summary, bora_report_latency(&ping->all));
    json_object_update_new(summary, json_pack("{sI sI}", "timeouts", (json_int_t)ping->timeouts,
                                              "late_cycles", (json_int_t)ping->late_cycles));
    memset(&ping->all, 0, sizeof ping->all);
    memset(&ping->recent, 0, sizeof ping->recent);
    ping->timeouts = ping->late_cycles = 0;
    ping->has_peer = false;
    return summary;
}

void bora_perf_ping(const struct bora_perf_options *options)
{
    static struct ping ping = {.session = {.drives_worker = true,
                                           .listeners = {.on_pong = on_pong, .context = &ping},
                                           .report = report}};
    struct bora_perf_session *session = &ping.session;
    sem_init(&ping.woken, 0, 0);
    ping.large = bora_perf_new_sample(BORA_LOAD_SAMPLE_SIZE);
    bora_perf_open(session, options);
    json_t *summaries[BORA_PERF_MAX_SIZES];
    unsigned count = 0;
    bool ready = options->load == 0 || bora_perf_begin(session, session->partner.data_writer);
    while (ready && count < options->size_count &&
           bora_perf_begin(session, session->partner.ping_writer)) {
        struct bora_load load = {.stream = {bora_load_stream_hz(options->load), write_large, &ping},
                                 .joins = {options->joins, replace_visitor, &ping}};
        bora_load_start(&load);
        measure(&ping, options->sizes[count]);
        bora_load_stop(&load);
        summaries[count] = take_summary(&ping, options->sizes[count]);
        bora_load_report(&load, summaries[count++]);
    }
    bora_perf_close(session);
    KeyedSeq_free(&ping.large);

    json_t *stalls = json_object();
    bora_report_stalls(stalls);
    for (unsigned i = 0; i < count; i++) {
        json_object_update(summaries[i], stalls);
        bora_perf_summarise(options, summaries[i]);
    }
    json_decref(stalls);
}
