/* The two ends of the recording benchmark; see run.sh.
 *
 * `write SECONDS` writes a 500 Hz topic of 64 bytes and a 30 Hz one of 1 MB. Each sample holds the
 * time at which it was written, and its other bytes follow from its number. `check SECONDS` reads
 * the playback, and prints a line of JSON for each topic. A sample's timing error is how far its
 * delay, from that time to its arrival, is from the median delay of all samples of both topics. */
#include "bench/common/check.h"
#include "bench/common/clock.h"
#include "bench/common/option.h"
#include "bench/common/process.h"
#include "bench/common/report.h"

#include <bora/bora.h>

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define TIMEOUT BORA_SECONDS(20)
#define MAX_SECONDS 600
#define MAX_SAMPLES (MAX_SECONDS * (500 + 30))
#define STREAMS 2

struct sample {
    uint8_t encapsulation[8];
    int64_t written_at;
    uint64_t words[];
};

static struct stream {
    const char *name;
    int64_t rate;
    size_t size;
    int64_t count, done, wrong;
    bora_writer *writer;
    bora_reader *reader;
    struct sample *next;
    int64_t delays[MAX_SAMPLES];
} streams[STREAMS];

static void fill(const struct stream *stream, struct sample *sample)
{
    *sample = (struct sample){.encapsulation = {0, 1}};
    uint64_t word = (uint64_t)stream->done << 32;
    for (size_t i = 0; i < (stream->size - sizeof *sample) / sizeof word; i++)
        sample->words[i] = word++;
}

static void prepare(struct stream *stream)
{
    check(bora_writer_loan(stream->writer, stream->size, (void **)&stream->next));
    fill(stream, stream->next);
}

/* After the start. The streams' samples never fall due together. */
static int64_t due(const struct stream *stream)
{
    if (stream->done == stream->count)
        return INT64_MAX;
    return stream->done * BORA_SECOND / stream->rate + (stream - streams) * BORA_US(300);
}

static bool write_streams(void)
{
    for (struct stream *stream = streams; stream < streams + STREAMS; stream++) {
        check(bora_writer_wait_matched(stream->writer, 1, TIMEOUT));
        prepare(stream);
    }
    prctl(PR_SET_TIMERSLACK, 1);
    int64_t start = bora_bench_now();
    for (struct stream *stream;
         due(stream = &streams[due(&streams[1]) < due(&streams[0])]) != INT64_MAX;) {
        bora_bench_sleep_until(start + due(stream));
        stream->next->written_at = bora_bench_now();
        check(bora_writer_commit(stream->writer, stream->next, stream->size, BORA_TIMESTAMP_NOW));
        if (++stream->done < stream->count)
            prepare(stream);
    }
    return true;
}

static void check_sample(struct stream *stream, const bora_loan *loan)
{
    fill(stream, stream->next);
    if (loan->size == stream->size)
        memcpy(&stream->next->written_at,
               (const char *)loan->payload + offsetof(struct sample, written_at), sizeof(int64_t));
    stream->wrong +=
        loan->size != stream->size || memcmp(loan->payload, stream->next, loan->size) != 0;
    stream->delays[stream->done++] = loan->info.receive_time - stream->next->written_at;
}

static int ascending(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static int64_t median_delay(void)
{
    static int64_t all[MAX_SAMPLES];
    size_t count = 0;
    for (const struct stream *stream = streams; stream < streams + STREAMS; stream++)
        for (int64_t i = 0; i < stream->done; i++)
            all[count++] = stream->delays[i];
    qsort(all, count, sizeof *all, ascending);
    return all[count / 2];
}

static bool report(struct stream *stream, int64_t median)
{
    for (int64_t i = 0; i < stream->done; i++)
        stream->delays[i] = llabs(stream->delays[i] - median);
    qsort(stream->delays, (size_t)stream->done, sizeof(int64_t), ascending);
    int64_t p50 = stream->delays[stream->done / 2], p99 = stream->delays[stream->done * 99 / 100];
    return bora_report_print(
               json_pack("{sI sI sI sI sI sf sf}", "hz", (json_int_t)stream->rate, "bytes",
                         (json_int_t)stream->size, "written", (json_int_t)stream->count, "played",
                         (json_int_t)stream->done, "wrong", (json_int_t)stream->wrong,
                         "error_p50_us", (double)p50 / 1000, "error_p99_us", (double)p99 / 1000),
               true) &&
           stream->done == stream->count && !stream->wrong;
}

/* It takes samples only now and then, since each has the time of its arrival. */
static bool check_streams(void)
{
    puts("ready");
    fflush(stdout);
    int64_t left = streams[0].count + streams[1].count;
    for (int64_t heard_at = bora_bench_now(); left && bora_bench_now() < heard_at + TIMEOUT;) {
        bora_bench_sleep_until(bora_bench_now() + BORA_MS(25));
        for (struct stream *stream = streams; stream < streams + STREAMS; stream++) {
            bora_loan loan;
            while (stream->done < stream->count &&
                   check(bora_take_loans(stream->reader, &loan, 1))) {
                check_sample(stream, &loan);
                bora_return_loans(stream->reader, &loan, 1);
                heard_at = bora_bench_now();
                left--;
            }
        }
    }
    int64_t median = median_delay();
    bool whole = report(&streams[0], median);
    return report(&streams[1], median) && whole;
}

static void open_stream(struct stream *stream, bora_participant *participant, bool writes)
{
    static const bora_type type = {.name = "Bytes"};
    const bora_qos qos = {
        .reliability = BORA_RELIABLE, .history = BORA_KEEP_ALL, .max_blocking_time = TIMEOUT};
    bora_topic *topic;
    check(bora_topic_create(participant, stream->name, &type, NULL, &topic));
    if (writes) {
        check(bora_writer_create(topic, &(bora_writer_options){.qos = qos}, &stream->writer));
    } else {
        stream->next = bora_bench_need(malloc(stream->size));
        check(bora_reader_create(topic, &(bora_reader_options){.qos = qos}, &stream->reader));
    }
}

int main(int argc, char **argv)
{
    uint64_t seconds;
    bool writes = argc == 3 && strcmp(argv[1], "write") == 0;
    if (argc != 3 || (!writes && strcmp(argv[1], "check") != 0) ||
        !bora_option_integer("SECONDS", argv[2], 1, MAX_SECONDS, &seconds))
        errx(2, "usage: bora-recording-bench write|check SECONDS");
    bora_engine *engine;
    bora_participant *participant;
    check(bora_engine_open(NULL, &engine));
    check(bora_participant_create(engine, 0, NULL, &participant));
    for (struct stream *stream = streams; stream < streams + STREAMS; stream++) {
        bool small = stream == streams;
        stream->name = small ? "State" : "Camera";
        stream->rate = small ? 500 : 30;
        stream->size = small ? 64 : 1000000;
        stream->count = stream->rate * (int64_t)seconds;
        open_stream(stream, participant, writes);
    }
    bool passed = writes ? write_streams() : check_streams();
    check(bora_engine_close(engine));
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
