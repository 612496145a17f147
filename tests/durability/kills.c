/* Kills the durability service at random moments, while it starts or while it stores. The writer of
 * that round is then deleted, so that the store alone must have all that was acknowledged.
 * Usage: durability-kills ROUNDS SEED */
#include "engine/base/util.h"
#include "tests/durability/service.h"
#include "tests/support/probe.h"
#include "tests/unit/pmd/sandbox.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define PATIENCE BORA_SECONDS(60)
#define KEYS 16

static const bora_qos kept = {
    .reliability = BORA_RELIABLE, .durability = BORA_PERSISTENT, .history = BORA_KEEP_ALL};

static bora_participant *node;

/* "Log" keeps all, under a key for each round. "State" keeps the last, so its rows are replaced. */
struct round {
    uint32_t number;
    uint64_t seed;
    bora_writer *log, *state;
    _Atomic uint32_t acknowledged; /* samples of the log */
    _Atomic bool over;
};

static uint32_t state_written, state_acknowledged[KEYS];

static void *write_until_over(void *argument)
{
    struct round *round = argument;
    uint32_t newest[KEYS] = {0}; /* by this round's writer */
    for (uint32_t written = 0; !round->over;) {
        for (uint64_t burst = 1 + bora_random(&round->seed) % 8; burst--;) {
            uint32_t key = bora_random(&round->seed) % KEYS;
            uint32_t size = bora_random(&round->seed) % 64 ? 48 : 20000;
            written += probe_write(round->log, round->number, written, size) == 0;
            if (probe_write(round->state, key, ++state_written, size) == 0)
                newest[key] = state_written;
        }
        while (!round->over && bora_writer_wait_stored(round->log, BORA_MS(5)) < 0) {
        }
        if (bora_writer_wait_stored(round->log, BORA_NO_WAIT) == 0)
            round->acknowledged = written;
        bool stored = bora_writer_wait_stored(round->state, BORA_MS(2)) == 0;
        for (int key = 0; stored && key < KEYS; key++)
            state_acknowledged[key] = (uint32_t)bora_max(state_acknowledged[key], newest[key]);
    }
    return NULL;
}

static bora_writer *open_writer(const char *topic, uint32_t depth)
{
    bora_writer_options options = {kept, .linger = BORA_NO_WAIT};
    options.qos.durability_depth = depth;
    bora_writer *writer;
    MUST(bora_writer_create(make_topic(node, topic, &Probe_type), &options, &writer));
    return writer;
}

/* Returns how many of the log's samples were acknowledged. */
static uint32_t run_round(uint32_t number, uint64_t *seed)
{
    struct round round = {number, bora_random(seed), open_writer("Log", 0),
                          open_writer("State", 1)};
    alarm(120);
    pid_t service = service_spawn("store");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, write_until_over, &round) == 0);
    for (int polls = 0; number % 4 != 3 && !round.acknowledged; usleep(1000))
        CHECK(++polls < 60000, "nothing is stored");
    usleep(bora_random(seed) % 30000);
    CHECK(service_end(service, SIGKILL) == -1);
    round.over = true;
    pthread_join(thread, NULL);
    MUST(bora_writer_delete(round.log));
    MUST(bora_writer_delete(round.state));
    return round.acknowledged;
}

static bora_reader *read_history(const char *topic)
{
    bora_reader *reader = probe_reader(node, topic, kept);
    MUST(bora_reader_wait_matched(reader, 1, PATIENCE));
    MUST(bora_reader_wait_history(reader, PATIENCE));
    return reader;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    uint32_t rounds = (uint32_t)strtoul(argv[1], NULL, 10), total = 0;
    uint64_t seed = strtoull(argv[2], NULL, 10);
    uint32_t *acknowledged = calloc(2 * (size_t)rounds, sizeof *acknowledged);
    CHECK(acknowledged);
    uint32_t *found = acknowledged + rounds, state_found[KEYS] = {0};
    sandbox_prepare();
    sandbox_enter();
    bora_engine *engine;
    MUST(bora_engine_open(&(bora_engine_options){.log_level = BORA_LOG_OFF}, &engine));
    MUST(bora_participant_create(engine, 0, NULL, &node));
    for (uint32_t round = 0; round < rounds; round++)
        total += acknowledged[round] = run_round(round, &seed);

    for (int polls = 0; bora_participant_peers(node, NULL, 0); usleep(1000))
        CHECK(++polls < 60000);
    pid_t service = service_start("store");
    struct probe probe;
    for (bora_reader *reader = read_history("Log"); probe_take(reader, &probe);)
        CHECK(probe.key < rounds && probe.number == found[probe.key]++, "round %u", probe.key);
    for (uint32_t round = 0; round < rounds; round++)
        CHECK(found[round] >= acknowledged[round], "round %u lost samples", round);
    for (bora_reader *reader = read_history("State"); probe_take(reader, &probe);) {
        CHECK(probe.key < KEYS && !state_found[probe.key]);
        state_found[probe.key] = probe.number;
    }
    for (int key = 0; key < KEYS; key++)
        CHECK(state_found[key] >= state_acknowledged[key], "key %d has %u, and not %u", key,
              state_found[key], state_acknowledged[key]);
    printf("%u kills lost none of %u acknowledged samples\n", rounds, total);
    CHECK(service_end(service, SIGTERM) == 0);
    MUST(bora_engine_close(engine));
    free(acknowledged);
    sandbox_leave();
    return EXIT_SUCCESS;
}
