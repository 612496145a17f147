/* Does each step of a sample's life many times, for callgrind to count: scripts/cost runs it. One
 * thread runs two engines over memif, so the counts repeat. Each `cost_` function is one step.
 * usage: bora-cost SOCKET INSTANCES */
#include "keyed_seq.h"

#include <bora/bora.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REPEATS 200
#define BURST 64
#define BAGGAGE 52         /* which makes 64 bytes */
#define EVICTION (1 << 17) /* bytes: more than any first-level cache */
#define STEP __attribute__((noipa)) void

static bora_engine *engines[2];
static bora_writer *writers[2]; /* to a reader with a history, and to an inline one */
static bora_reader *reader;
static uint8_t baggage[BAGGAGE];
static KeyedSeq sample = {.baggage = {._length = BAGGAGE, ._buffer = baggage}}, burst[BURST], taken;
static unsigned long called;

static int check(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", bora_last_error());
    return result;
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
    while (bora_engine_step(engines[0], 0) + bora_engine_step(engines[1], 0) > 0) {
    }
}

/* Valgrind runs one thread at a time. */
static void let_control_run(void)
{
    usleep(100);
    settle();
}

static bora_participant *open_side(int side, const char *socket)
{
    char port[256];
    snprintf(port, sizeof port, "memif:%s,role=%s,ip=192.0.2.%d/24", socket,
             side ? "client" : "server", side + 1);
    bora_engine_options options = {
        .port = port, .workers = {{.mode = BORA_WORKER_CALLER}}, .log_level = BORA_LOG_OFF};
    check(bora_engine_open(&options, &engines[side]));
    bora_participant *participant;
    check(bora_participant_create(
        engines[side], 0, &(bora_participant_options){.lease = BORA_FOREVER}, &participant));
    return participant;
}

static void connect_topic(bora_participant *const *participants, int inline_reader)
{
    bora_topic *topics[2];
    for (int side = 0; side < 2; side++)
        check(bora_topic_create(participants[side], inline_reader ? "inline" : "history",
                                &KeyedSeq_type, NULL, &topics[side]));
    bora_reader_options options = {.qos.reliability = BORA_RELIABLE,
                                   .on_sample = inline_reader ? on_sample : NULL};
    check(bora_reader_create(topics[1], &options, inline_reader ? &(bora_reader *){0} : &reader));
    check(bora_writer_create(topics[0], &(bora_writer_options){.linger = BORA_NO_WAIT},
                             &writers[inline_reader]));
    for (int64_t until = bora_engine_now(engines[0]) + BORA_SECONDS(60);
         !bora_writer_match_status(writers[inline_reader]).matched; let_control_run())
        if (bora_engine_now(engines[0]) > until)
            errx(EXIT_FAILURE, "the engines did not match");
}

/* So that every line of data that the next step touches counts as a miss. */
static void chill(void)
{
    static volatile uint8_t memory[EVICTION];
    for (size_t i = 0; i < sizeof memory; i += 64)
        memory[i]++;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_STEP(name, body) \
    STEP cost_##name(void);     \
    STEP cost_##name(void)      \
    {                           \
        body;                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

static void take_one(void)
{
    bora_sample_info info;
    if (KeyedSeq_take(reader, &taken, &info, 1) != 1)
        errx(EXIT_FAILURE, "a sample is missing");
}

DEFINE_STEP(idle_poll, bora_engine_step(engines[1], 0))
DEFINE_STEP(write, check(KeyedSeq_write(writers[1], &sample)))
DEFINE_STEP(send, bora_engine_step(engines[0], 0))
DEFINE_STEP(receive_inline, bora_engine_step(engines[1], 0))
DEFINE_STEP(receive_to_history, bora_engine_step(engines[1], 0))
DEFINE_STEP(take, take_one())
DEFINE_STEP(burst_write, check(KeyedSeq_write_many(writers[1], burst, BURST, BORA_TIMESTAMP_NOW)))
DEFINE_STEP(burst_send, bora_engine_step(engines[0], 0))
DEFINE_STEP(burst_receive, bora_engine_step(engines[1], 0))

static void run_cold(void (*step)(void))
{
    chill();
    step();
}

/* Every instance has a sample waiting whenever one is taken. */
static void repeat(unsigned instances, unsigned round)
{
    sample.keyval = 0;
    void (*const steps[])(void) = {cost_idle_poll, cost_write, cost_send, cost_receive_inline};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        run_cold(steps[i]);
    settle();
    cost_burst_write();
    cost_burst_send();
    cost_burst_receive();
    settle();

    run_cold(cost_take);
    sample.keyval = round % instances;
    check(KeyedSeq_write(writers[0], &sample));
    bora_engine_step(engines[0], 0);
    run_cold(cost_receive_to_history);
    settle();
}

int main(int argc, char **argv)
{
    unsigned instances = argc == 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    if (!instances)
        errx(2, "usage: bora-cost SOCKET INSTANCES");
    bora_participant *participants[] = {open_side(0, argv[1]), open_side(1, argv[1])};
    connect_topic(participants, 0);
    connect_topic(participants, 1);
    for (sample.keyval = 0; sample.keyval < instances; sample.keyval++) {
        check(KeyedSeq_write(writers[0], &sample));
        while (sample.keyval % BURST == 0 &&
               bora_writer_wait_acknowledged(writers[0], BORA_NO_WAIT) < 0)
            let_control_run();
    }
    while (bora_writer_wait_acknowledged(writers[0], BORA_NO_WAIT) < 0)
        let_control_run();
    for (size_t i = 0; i < BURST; i++)
        burst[i].baggage = sample.baggage;
    for (unsigned round = 0; round < REPEATS; round++)
        repeat(instances, round);
    if (called != (unsigned long)REPEATS * (BURST + 1))
        errx(EXIT_FAILURE, "%lu samples arrived", called);
    printf("%d %d\n", REPEATS, BURST);
    KeyedSeq_free(&taken);
    check(bora_engine_close(engines[1]));
    return check(bora_engine_close(engines[0]));
}
