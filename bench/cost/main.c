/* Takes samples through each step of their life many times, for callgrind to count: scripts/cost
 * runs it. One thread runs all the engines, on a clock that only it moves, so the counts repeat.
 * Each `cost_` function is one step of one case. usage: bora-cost SOCKET INSTANCES */
#include "bench/common/check.h"
#include "keyed_seq.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CYCLE BORA_MS(2)
#define WARM_UP 10
#define REPEATS 200
#define BURST 64
#define FIXED_SIZE 12      /* of a sample, before its baggage */
#define LARGE_SIZE 2088    /* a humanoid robot's state */
#define EVICTION (1 << 17) /* bytes: more than any first-level cache */

static bora_engine *sender, *receiver;
static bora_participant *participants[2];
static bora_writer *writer;
static bora_reader *reader;
static uint8_t baggage[LARGE_SIZE];
static KeyedSeq sample = {.baggage._buffer = baggage}, burst[BURST], taken;
static unsigned long called;

/* What the clocks say. They follow the system's while the first is 0. */
static _Atomic int64_t held_time;
static int64_t wall_lead;

static int64_t system_time(clockid_t clock)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return BORA_SECONDS(time.tv_sec) + time.tv_nsec;
}

/* It stands in for the C library's, and takes about as many instructions. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int64_t now = atomic_load_explicit(&held_time, memory_order_relaxed);
    now = (now ? now : system_time(CLOCK_MONOTONIC)) + (clock == CLOCK_REALTIME ? wall_lead : 0);
    *time = (struct timespec){now / BORA_SECONDS(1), now % BORA_SECONDS(1)};
    return 0;
}

static void pass(bora_duration time)
{
    held_time = (held_time ? held_time : system_time(CLOCK_MONOTONIC)) + time;
}

static void on_sample(bora_reader *from, const bora_loan *loan, void *context)
{
    (void)from;
    (void)loan;
    (void)context;
    called++;
}

static void settle(void)
{
    do
        if (held_time)
            pass(BORA_US(1));
    while (bora_engine_step(sender, 0) + bora_engine_step(receiver, 0) > 0);
}

/* Valgrind runs one thread at a time. */
static void let_control_run(void)
{
    usleep(100);
    if (held_time)
        pass(BORA_US(100));
    settle();
}

static bora_engine *open_side(int side, const char *port)
{
    bora_engine *engine;
    bora_engine_options options = {
        .port = port, .workers = {{.mode = BORA_WORKER_CALLER}}, .log_level = BORA_LOG_OFF};
    check(bora_engine_open(&options, &engine));
    check(bora_participant_create(engine, 0, &(bora_participant_options){.lease = BORA_FOREVER},
                                  &participants[side]));
    return engine;
}

static void open_engines(const char *first_port, const char *second_port)
{
    held_time = 0;
    sender = open_side(0, first_port);
    receiver = open_side(1, second_port);
}

static void close_engines(void)
{
    held_time = 0;
    check(bora_engine_close(receiver));
    check(bora_engine_close(sender));
}

static void flush(void)
{
    while (bora_writer_wait_acknowledged(writer, BORA_NO_WAIT) < 0)
        let_control_run();
}

static void connect_topic(const char *name, bora_reader_options options, uint32_t size)
{
    bora_topic *topics[2];
    for (int side = 0; side < 2; side++)
        check(bora_topic_create(participants[side], name, &KeyedSeq_type, NULL, &topics[side]));
    check(bora_reader_create(topics[1], &options, &reader));
    bora_writer_options offered = {.qos.no_autodispose = true, .linger = BORA_NO_WAIT};
    check(bora_writer_create(topics[0], &offered, &writer));
    for (int64_t until = system_time(CLOCK_MONOTONIC) + BORA_SECONDS(60);
         !bora_writer_match_status(writer).matched; let_control_run())
        if (system_time(CLOCK_MONOTONIC) > until)
            errx(EXIT_FAILURE, "the engines did not match");
    sample.baggage._length = size - FIXED_SIZE;
    sample.keyval = 0;
    called = 0;
    /* Paths are probed, and clocks compared, in the first moments. */
    pass(0);
    for (int i = 0; i < 300; i++) {
        pass(CYCLE);
        let_control_run();
    }
}

/* So that every line of data that the next step touches counts as a miss. */
static void chill(void)
{
    static volatile uint8_t memory[EVICTION];
    for (size_t i = 0; i < sizeof memory; i += 64)
        memory[i]++;
}

static inline void take_one(void)
{
    bora_sample_info info;
    if (KeyedSeq_take(reader, &taken, &info, 1) != 1)
        errx(EXIT_FAILURE, "a sample is missing");
}

struct steps {
    void (*write)(void);
    void (*send)(void);
    void (*receive)(void);
    void (*take)(void);
    void (*rest)(void); /* whatever else the two ends do before they are idle */
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define STEP(name, body)                          \
    __attribute__((noipa)) static void name(void) \
    {                                             \
        body;                                     \
    }
#define CASE(prefix, name)                                                         \
    STEP(prefix##name##_write, check(KeyedSeq_write(writer, &sample)))             \
    STEP(prefix##name##_send, bora_engine_step(sender, 0))                         \
    STEP(prefix##name##_receive, bora_engine_step(receiver, 0))                    \
    STEP(prefix##name##_take, take_one())                                          \
    STEP(prefix##name##_rest, settle())                                            \
    static const struct steps name = {prefix##name##_write, prefix##name##_send,   \
                                      prefix##name##_receive, prefix##name##_take, \
                                      prefix##name##_rest};
// NOLINTEND(bugprone-macro-parentheses)

CASE(uncounted_, warm_up)
CASE(cost_, callback)
CASE(cost_, history)
CASE(cost_, large)
CASE(cost_, best_effort)
CASE(cost_, shm)
STEP(cost_idle_step, bora_engine_step(receiver, 0))
STEP(cost_burst_write, check(KeyedSeq_write_many(writer, burst, BURST, BORA_TIMESTAMP_NOW)))
STEP(cost_burst_send, bora_engine_step(sender, 0))
STEP(cost_burst_receive, bora_engine_step(receiver, 0))

static void run_cold(void (*step)(void))
{
    chill();
    pass(BORA_US(1));
    step();
}

/* A control loop. Heartbeats and acknowledgements count in whichever step they fall. */
static void run_cycles(const struct steps *counted, unsigned instances)
{
    for (unsigned round = 0; round < WARM_UP + REPEATS; round++) {
        const struct steps *steps = round < WARM_UP ? &warm_up : counted;
        pass(CYCLE);
        if (instances) {
            run_cold(steps->take);
            sample.keyval = round % instances;
        }
        run_cold(steps->write);
        run_cold(steps->send);
        run_cold(steps->receive);
        run_cold(steps->rest);
    }
    if (!instances && called != WARM_UP + REPEATS)
        errx(EXIT_FAILURE, "%lu samples arrived", called);
}

static void run_bursts(void)
{
    for (size_t i = 0; i < BURST; i++)
        burst[i].baggage = sample.baggage;
    called = 0;
    for (unsigned round = 0; round < REPEATS; round++) {
        pass(BORA_US(10));
        cost_burst_write();
        cost_burst_send();
        cost_burst_receive();
        settle();
    }
    if (called != (unsigned long)REPEATS * BURST)
        errx(EXIT_FAILURE, "%lu samples arrived", called);
}

static void run_idle(void)
{
    settle();
    for (unsigned round = 0; round < REPEATS; round++)
        run_cold(cost_idle_step);
}

/* Every instance has a sample waiting whenever one is taken. */
static void run_history(unsigned instances)
{
    connect_topic("history", (bora_reader_options){.qos.reliability = BORA_RELIABLE}, 64);
    for (sample.keyval = 0; sample.keyval < instances; sample.keyval++) {
        check(KeyedSeq_write(writer, &sample));
        if (sample.keyval % BURST == 0)
            flush();
    }
    flush();
    run_cycles(&history, instances);
    KeyedSeq_free(&taken);
}

int main(int argc, char **argv)
{
    unsigned instances = argc == 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    if (!instances)
        errx(2, "usage: bora-cost SOCKET INSTANCES");
    wall_lead = system_time(CLOCK_REALTIME) - system_time(CLOCK_MONOTONIC);
    const bora_reader_options inline_reader = {.qos.reliability = BORA_RELIABLE,
                                               .on_sample = on_sample};
    char server[256], client[256];
    snprintf(server, sizeof server, "memif:%s,role=server,ip=192.0.2.1/24", argv[1]);
    snprintf(client, sizeof client, "memif:%s,role=client,ip=192.0.2.2/24", argv[1]);

    open_engines(server, client);
    connect_topic("callback", inline_reader, 64);
    run_cycles(&callback, 0);
    run_idle();
    run_bursts();
    connect_topic("large", inline_reader, LARGE_SIZE);
    run_cycles(&large, 0);
    connect_topic("best effort", (bora_reader_options){.on_sample = on_sample}, 64);
    run_cycles(&best_effort, 0);
    run_history(instances);
    close_engines();

    open_engines("shm+udp:lo", "shm+udp:lo");
    connect_topic("shm", inline_reader, 64);
    run_cycles(&shm, 0);
    close_engines();
    printf("%d %d\n", REPEATS, BURST);
    return EXIT_SUCCESS;
}
