/* The lock-free parts under real threads. Worth most under ThreadSanitizer. */
#include "engine/match/table.h"
#include "tests/unit/engine/cases.h"
#include "tests/unit/pmd/sandbox.h"

#include <sched.h>
#include <time.h>

static _Atomic bool finished;

/* ---- Workers look up while control publishes and frees ---- */

#define ROUTES 64

struct item {
    struct bora_retired retired;
    uint64_t key;
};

static struct bora_match_table table;

static void *look_up(void *argument)
{
    unsigned worker = *(const unsigned *)argument;
    while (!finished) {
        bora_rcu_enter(&table.rcu, worker);
        for (uint64_t key = 0; key < ROUTES; key++) {
            const struct bora_route *route =
                bora_match_table_find(&table, (struct bora_key){{key}});
            CHECK(route || key % 2, "a route that was never removed went missing");
            CHECK(!route || ((struct item *)bora_route_item(route, 0))->key == key);
        }
        bora_rcu_leave(&table.rcu, worker);
    }
    return NULL;
}

static void toggle_route(struct item **item, uint64_t key)
{
    if (*item) {
        bora_match_table_remove(&table, (struct bora_key){{key}}, *item);
        bora_rcu_retire(&table.rcu, &(*item)->retired);
        *item = NULL;
        return;
    }
    CHECK(*item = malloc(sizeof **item));
    (*item)->key = key;
    CHECK(bora_match_table_add(&table, (struct bora_key){{key}}, 0, *item));
}

static void rcu(void)
{
    static struct item *items[ROUTES];
    static unsigned indices[] = {0, 1};
    CHECK(bora_match_table_init(&table, 2, 1));
    for (uint64_t key = 0; key < ROUTES; key++)
        toggle_route(&items[ROUTES - 1 - key], ROUTES - 1 - key);
    pthread_t workers[] = {start(look_up, &indices[0]), start(look_up, &indices[1])};
    for (uint64_t i = 0, seed = 1; i < 100000; i++) {
        uint64_t key = bora_random(&seed) % ROUTES | 1;
        toggle_route(&items[key], key);
        bora_rcu_reclaim(&table.rcu);
    }
    finished = true;
    pthread_join(workers[0], NULL);
    pthread_join(workers[1], NULL);
    for (uint64_t key = 0; key < ROUTES; key++)
        if (items[key])
            toggle_route(&items[key], key);
    CHECK(!bora_rcu_reclaim(&table.rcu));
    bora_match_table_destroy(&table);
}

/* ---- Whole engines, over the kernel's loopback ---- */

struct node {
    bora_engine *engine;
    bora_participant *participant;
};

static struct node open_node(bora_engine_options options)
{
    struct node node;
    options.port = "udp:lo";
    options.log_level = BORA_LOG_OFF;
    MUST(bora_engine_open(&options, &node.engine));
    MUST(bora_participant_create(node.engine, 0, NULL, &node.participant));
    return node;
}

static void echo(bora_reader *reader, const bora_loan *sample, void *writer)
{
    (void)reader;
    MUST(bora_write_payload(writer, sample->payload, sample->size, BORA_TIMESTAMP_NOW));
}

/* Best effort, so that no timer hides a lost wake-up; one sample at a time, so that none is
 * dropped. The pauses land writes on every side of the worker's going to sleep. */
static void wake_and_claim(void)
{
    struct node ping = open_node((bora_engine_options){0}),
                pong = open_node((bora_engine_options){0});
    bora_writer *out = probe_writer(ping.participant, "ping", BEST_EFFORT);
    bora_writer *back = probe_writer(pong.participant, "pong", BEST_EFFORT);
    bora_reader *in = probe_reader(ping.participant, "pong", BEST_EFFORT), *echoer;
    MUST(bora_reader_create(make_topic(pong.participant, "ping", &Probe_type),
                            &(bora_reader_options){.on_sample = echo, .context = back}, &echoer));
    MUST(bora_writer_wait_matched(out, 1, PATIENCE));
    MUST(bora_writer_wait_matched(back, 1, PATIENCE));
    uint64_t seed = 1, claims = 0;
    for (uint32_t next = 0; next < 5000 || claims == 0;) {
        for (int64_t until = bora_engine_now(ping.engine) + (int64_t)(bora_random(&seed) % 30000);
             bora_engine_now(ping.engine) < until;)
            sched_yield();
        MUST(probe_write(out, 0, next, 0));
        MUST(bora_reader_wait(in, PATIENCE));
        probe_take_in_order(in, &next);
        MUST(bora_engine_counter(ping.engine, "worker.claims", &claims));
    }
    MUST(bora_engine_close(ping.engine));
    MUST(bora_engine_close(pong.engine));
}

#define STREAM_LENGTH 10000

struct stream {
    bora_writer *writer;
    uint32_t key;
};

static void *write_stream(void *argument)
{
    const struct stream *stream = argument;
    for (uint32_t number = 0; number < STREAM_LENGTH; number++)
        MUST(probe_write(stream->writer, stream->key, number, number % 1000 ? 32 : 100000));
    return NULL;
}

static void *write_stream_in_arrays(void *argument)
{
    const struct stream *stream = argument;
    Probe probes[100];
    for (uint32_t number = 0; number < STREAM_LENGTH; number += BORA_LENGTH(probes)) {
        for (uint32_t i = 0; i < BORA_LENGTH(probes); i++)
            probes[i] = probe_make(stream->key, number + i, (number + i) % 1000 ? 32 : 100000);
        CHECK(Probe_write_many(stream->writer, probes, BORA_LENGTH(probes), BORA_TIMESTAMP_NOW) ==
                  BORA_LENGTH(probes),
              "%s", bora_last_error());
        for (uint32_t i = 0; i < BORA_LENGTH(probes); i++)
            Probe_free(&probes[i]);
    }
    return NULL;
}

static void *churn(void *argument)
{
    bora_topic *topic = argument;
    while (!finished) {
        bora_reader *reader =
            make_reader(topic, (bora_qos){.reliability = BORA_RELIABLE, .depth = 3});
        bora_writer *writer = make_writer(topic, RELIABLE);
        bora_reader_wait(reader, BORA_MS(2));
        probe_take(reader, &(struct probe){0});
        MUST(bora_reader_delete(reader));
        MUST(bora_writer_delete(writer));
    }
    return NULL;
}

static void *step_until_finished(void *engine)
{
    while (!finished)
        if (bora_engine_step(engine, 1) == 0)
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    return NULL;
}

/* Two threads share a writer. The reader is small, so it pushes back, and is at home on a
 * caller-run worker that the port does not feed. Endpoints come and go on both sides all the while.
 */
static void streams(void)
{
    struct node source = open_node((bora_engine_options){0});
    struct node sink = open_node(
        (bora_engine_options){.worker_count = 2, .workers = {[1] = {.mode = BORA_WORKER_CALLER}}});
    pthread_t stepper = start(step_until_finished, sink.engine);
    bora_topic *from = make_topic(source.participant, "t", &Probe_type), *to;
    MUST(bora_topic_create(sink.participant, "t", &Probe_type,
                           &(bora_topic_options){.home_worker = 1}, &to));
    bora_qos small = RELIABLE;
    small.max_samples = 64;
    bora_reader *reader = make_reader(to, small);
    bora_writer *writer = make_writer(from, patient());
    MUST(bora_writer_wait_matched(writer, 1, PATIENCE));

    struct stream both[] = {{writer, 0}, {writer, 1}};
    pthread_t threads[] = {start(write_stream, &both[0]), start(write_stream_in_arrays, &both[1]),
                           start(churn, from), start(churn, to), stepper};
    for (uint32_t next[2] = {0}; next[0] + next[1] < 2 * STREAM_LENGTH;) {
        MUST(bora_reader_wait(reader, PATIENCE));
        for (struct probe probe; probe_take(reader, &probe);)
            CHECK(probe.number == next[probe.key]++ && probe.info.lost == 0);
    }
    finished = true;
    for (size_t i = 0; i < BORA_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    MUST(bora_engine_close(sink.engine));
    MUST(bora_engine_close(source.engine));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"rcu", rcu}, {"wake-and-claim", wake_and_claim}, {"streams", streams}, {0}};
    const struct test_case *chosen = chosen_case(cases, argc, argv);
    sandbox_prepare();
    sandbox_enter();
    chosen->run();
    sandbox_leave();
    return EXIT_SUCCESS;
}
