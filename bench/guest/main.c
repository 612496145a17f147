/* What being a guest costs: the same ping-pong over memif, answered by a shared port's owner and by
 * its guests in turn.
 *
 * A far end, an owner and a guest would need three cores. So one thread steps the far end and the
 * owner, and the wire between them costs every responder the same. One guest spins on the other
 * core, as it would in use. A second is stepped by the first thread, which shows the work alone. */
#include "bench/common/check.h"
#include "bench/common/histogram.h"
#include "bench/common/option.h"
#include "keyed_seq.h"

#include <errno.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define FIXED_SIZE 12 /* of a KeyedSeq without its baggage */
#define MOST_SIZE 8192
#define BATCH 50 /* pings to one responder before the next has its turn */
#define PATIENCE BORA_SECONDS(10)

static const char usage[] = "usage: bora-guest-bench SECONDS HZ BYTES\n"
                            "0 HZ is back to back. It takes the first two CPUs that it may use.\n";

enum {
    OWNER,
    GUEST,
    GUEST_ON_SAME_CORE,
    RESPONDERS,
};

/* Each is in a domain of its own, so that it alone gets its pings. */
static struct responder {
    const char *name;
    bora_engine *engine;
    bora_writer *ping; /* at the far end */
    bora_writer *pong;
    KeyedSeq echo;
    struct bora_histogram round_trips;
} responders[RESPONDERS] = {{"owner"}, {"guest"}, {"guest_on_same_core"}};

static bora_engine *far;
static alignas(64) unsigned long pongs;
static alignas(64) atomic_bool stopping;

static void on_ping(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader, (void)sample;
    struct responder *responder = context;
    check(KeyedSeq_write(responder->pong, &responder->echo));
}

static void on_pong(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader, (void)sample, (void)context;
    pongs++;
}

static bora_engine *open_engine(const char *port)
{
    bora_engine *engine;
    bora_engine_options options = {
        .port = port, .workers = {{.mode = BORA_WORKER_CALLER}}, .config = ""};
    check(bora_engine_open(&options, &engine));
    return engine;
}

static bora_writer *add_endpoints(bora_engine *engine, uint32_t domain, const char *writes,
                                  const char *reads, bora_sample_callback *callback)
{
    bora_participant *participant;
    bora_topic *topics[2];
    bora_writer *writer;
    check(bora_participant_create(engine, domain, NULL, &participant));
    check(bora_topic_create(participant, writes, &KeyedSeq_type, NULL, &topics[0]));
    check(bora_topic_create(participant, reads, &KeyedSeq_type, NULL, &topics[1]));
    check(bora_writer_create(topics[0], &(bora_writer_options){.linger = BORA_NO_WAIT}, &writer));
    bora_reader_options options = {
        .qos.reliability = BORA_RELIABLE, .on_sample = callback, .context = &responders[domain]};
    check(bora_reader_create(topics[1], &options, &(bora_reader *){0}));
    return writer;
}

static void step(unsigned responder)
{
    bora_engine_step(responders[OWNER].engine, 0);
    if (responder == GUEST_ON_SAME_CORE && bora_engine_step(responders[responder].engine, 0))
        bora_engine_step(responders[OWNER].engine, 0);
    bora_engine_step(far, 0);
}

static void *spin_guest(void *unused)
{
    (void)unused;
    while (!atomic_load_explicit(&stopping, memory_order_relaxed))
        bora_engine_step(responders[GUEST].engine, 0);
    return NULL;
}

static pthread_t take_two_cpus(void)
{
    cpu_set_t allowed;
    pthread_t threads[2] = {pthread_self()};
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 || CPU_COUNT(&allowed) < 2 ||
        pthread_create(&threads[1], NULL, spin_guest, NULL))
        errx(EXIT_FAILURE, "cannot run on two CPUs");
    for (int cpu = 0, taken = 0; taken < 2; cpu++) {
        cpu_set_t only = {0};
        CPU_SET(cpu, &only);
        if (CPU_ISSET(cpu, &allowed) &&
            (errno = pthread_setaffinity_np(threads[taken++], sizeof only, &only)))
            err(EXIT_FAILURE, "cannot run on CPU %d", cpu);
    }
    return threads[1];
}

static void set_up(const char *directory, uint32_t size)
{
    static uint8_t baggage[MOST_SIZE];
    char spec[256];
    snprintf(spec, sizeof spec, "memif:%s/link,role=server,ip=192.0.2.1/24,share=bench%d",
             directory, getpid());
    responders[OWNER].engine = open_engine(spec);
    snprintf(spec, sizeof spec, "memif:%s/link,role=client,ip=192.0.2.2/24", directory);
    far = open_engine(spec);
    snprintf(spec, sizeof spec, "via:bench%d", getpid());
    for (uint32_t i = 0; i < RESPONDERS; i++) {
        struct responder *responder = &responders[i];
        if (i != OWNER)
            responder->engine = open_engine(spec);
        responder->echo = (KeyedSeq){.baggage = {._length = size - FIXED_SIZE, ._buffer = baggage}};
        responder->pong = add_endpoints(responder->engine, i, "pong", "ping", on_ping);
        responder->ping = add_endpoints(far, i, "ping", "pong", on_pong);
    }
}

static void await_matches(void)
{
    int64_t limit = bora_engine_now(far) + PATIENCE;
    for (struct responder *responder = responders; responder < responders + RESPONDERS;) {
        step(GUEST_ON_SAME_CORE);
        responder += bora_writer_match_status(responder->ping).matched &&
                     bora_writer_match_status(responder->pong).matched;
        if (bora_engine_now(far) > limit)
            errx(EXIT_FAILURE, "the engines did not match");
    }
}

/* The pause comes whole before each, so that a late one is not made up for back to back. */
static void ping(unsigned index, int64_t pause)
{
    struct responder *responder = &responders[index];
    unsigned long before = pongs;
    int64_t start = bora_engine_now(far);
    for (int64_t at = start + pause; start < at; start = bora_engine_now(far))
        step(index);
    check(KeyedSeq_write(responder->ping, &responder->echo));
    bora_engine_step(far, 0);
    for (unsigned steps = 1; pongs == before; steps++) {
        step(index);
        if (steps % 4096 == 0 && bora_engine_now(far) > start + PATIENCE)
            errx(EXIT_FAILURE, "no answer from the %s", responder->name);
    }
    bora_histogram_add(&responder->round_trips, (uint64_t)(bora_engine_now(far) - start));
}

static void measure(uint64_t seconds, uint64_t hz)
{
    int64_t end = bora_engine_now(far) + BORA_SECONDS(seconds);
    while (bora_engine_now(far) < end)
        for (unsigned i = 0; i < RESPONDERS * BATCH; i++)
            ping(i / BATCH, hz ? BORA_SECONDS(1) / (int64_t)hz : 0);
}

static double latency_us(const struct responder *responder, double fraction)
{
    return (double)bora_histogram_percentile(&responder->round_trips, fraction) / 2000;
}

static void report(void)
{
    printf("%-20s%10s%10s%10s%12s\n", "half round trip", "pings", "p50_us", "p99_us", "p50_extra");
    for (const struct responder *responder = responders; responder < responders + RESPONDERS;
         responder++)
        printf("%-20s%10llu%10.2f%10.2f%12.2f\n", responder->name,
               (unsigned long long)responder->round_trips.count, latency_us(responder, 0.5),
               latency_us(responder, 0.99),
               latency_us(responder, 0.5) - latency_us(&responders[OWNER], 0.5));
}

int main(int argc, char **argv)
{
    uint64_t seconds, hz, size;
    if (argc != 4 || !bora_option_integer("SECONDS", argv[1], 1, 3600, &seconds) ||
        !bora_option_integer("HZ", argv[2], 0, 1000000, &hz) ||
        !bora_option_integer("BYTES", argv[3], FIXED_SIZE, MOST_SIZE, &size))
        bora_misuse(usage);
    char directory[] = "/tmp/bora-guest-XXXXXX";
    if (!mkdtemp(directory))
        err(EXIT_FAILURE, "cannot make a directory");
    set_up(directory, (uint32_t)size);
    pthread_t spinner = take_two_cpus();
    await_matches();
    measure(seconds, hz);
    atomic_store_explicit(&stopping, true, memory_order_relaxed);
    pthread_join(spinner, NULL);
    report();
    check(bora_engine_close(far));
    for (unsigned i = RESPONDERS; i-- > 0;)
        check(bora_engine_close(responders[i].engine));
    return rmdir(directory) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
