/* Bora's end: sends every sample back, configured by the BORA_* variables. With --reopen it first
 * opens and closes the engine once; any other arguments go to rte_eal_init(). SIGUSR1 asks for a
 * report, and SIGTERM ends it. */
#include "api/dcps/entity.h"
#include "keyed_seq.h"
#include "tests/nic/streams.h"

#include <err.h>
#include <inttypes.h>
#include <numaif.h>
#include <rte_eal.h>
#include <signal.h>
#include <stdio.h>

static bora_engine *engine;

static struct stream {
    bora_reader *reader;
    bora_writer *writer;
    pthread_t thread;
    _Atomic(const void *) frame; /* where a small sample once lay */
} streams[STREAMS];

static int check(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", bora_last_error());
    return result;
}

static void *reflect(void *argument)
{
    struct stream *stream = argument;
    while (bora_reader_wait(stream->reader, BORA_FOREVER) >= 0) {
        for (bora_loan loan; bora_take_loans(stream->reader, &loan, 1) > 0;) {
            if (loan.info.kind == BORA_SAMPLE_DATA) {
                check(bora_write_payload(stream->writer, loan.payload, loan.size,
                                         BORA_TIMESTAMP_NOW));
                if (!stream->frame)
                    stream->frame = loan.payload;
            }
            bora_return_loans(stream->reader, &loan, 1);
        }
    }
    return NULL;
}

static bora_topic *make_topic(bora_participant *participant, const char *kind, unsigned stream)
{
    char name[32];
    bora_topic *topic;
    snprintf(name, sizeof name, "%s/%u", kind, stream);
    check(bora_topic_create(participant, name, &KeyedSeq_type, NULL, &topic));
    return topic;
}

static void open_streams(void)
{
    bora_participant *participant;
    check(bora_participant_create(engine, 0, NULL, &participant));
    for (unsigned i = 0; i < STREAMS; i++) {
        bora_qos qos = {.reliability = BORA_RELIABLE, .history = BORA_KEEP_ALL};
        check(bora_reader_create(make_topic(participant, "ping", i),
                                 &(bora_reader_options){.qos = qos}, &streams[i].reader));
        qos.max_blocking_time = BORA_FOREVER;
        qos.transport_priority = i == URGENT_STREAM ? URGENT_PRIORITY : 0;
        check(bora_writer_create(make_topic(participant, "pong", i),
                                 &(bora_writer_options){.qos = qos}, &streams[i].writer));
        if (pthread_create(&streams[i].thread, NULL, reflect, &streams[i]))
            errx(EXIT_FAILURE, "cannot start a thread");
    }
}

static int node_of(const void *memory)
{
    int node = -1;
    get_mempolicy(&node, NULL, 0, (void *)memory, MPOL_F_NODE | MPOL_F_ADDR);
    return node;
}

static void report_worker(const struct bora_worker *worker)
{
    cpu_set_t cpus;
    char text[100];
    pthread_getaffinity_np(worker->thread.id, sizeof cpus, &cpus);
    bora_cpus_print(text, sizeof text, &cpus);
    printf("worker %u cpus %s\n", worker->index, text);
    struct bora_port *port = engine->runtime.port;
    const struct bora_port *wire = bora_port_member(port, bora_port_members(port) - 1);
    printf("worker %u received %" PRIu64 "\n", worker->index,
           bora_queue_counter(wire->queues[worker->index], BORA_PORT_RX_DATAGRAMS));
    printf("worker %u is %s\n", worker->index,
           worker->queue->fd >= 0 && !worker->queue->partly_polled ? "woken" : "polling");
    printf("node %d has queue %u\n", node_of(worker->queue), worker->index);
    printf("node %d has ring %u\n", node_of((const char *)worker->parked + 8192), worker->index);
    printf("node %d has heap %u\n", node_of(worker->heap.uncarved), worker->index);
}

static void report(void)
{
    static bora_counter_value counters[256];
    size_t count = bora_engine_counters(engine, counters, BORA_LENGTH(counters));
    for (size_t i = 0; i < count && i < BORA_LENGTH(counters); i++)
        if (counters[i].value)
            printf("%s %" PRIu64 "\n", counters[i].name, counters[i].value);
    for (unsigned i = 0; i < engine->runtime.worker_count; i++)
        report_worker(engine->runtime.workers[i]);
    for (unsigned i = 0; i < STREAMS; i++)
        printf("node %d has frame %u\n", node_of(streams[i].frame), i);
    int policy = -1;
    get_mempolicy(&policy, NULL, 0, NULL, 0);
    printf("own policy %d, own stack on node %d\nend of report\n", policy, node_of(&policy));
}

int main(int argc, char **argv)
{
    sigset_t commands;
    sigemptyset(&commands);
    sigaddset(&commands, SIGTERM);
    sigaddset(&commands, SIGUSR1);
    sigprocmask(SIG_BLOCK, &commands, NULL);
    setlinebuf(stdout);

    bora_engine_options options = {.log_level = BORA_LOG_INFO};
    if (argc > 1 && !strcmp(argv[1], "--reopen")) {
        check(bora_engine_open(&(bora_engine_options){0}, &engine));
        check(bora_engine_close(engine));
    } else if (argc > 1) {
        options.attach_eal = rte_eal_init(argc, argv) >= 0;
        if (!options.attach_eal)
            errx(EXIT_FAILURE, "DPDK did not start");
    }
    check(bora_engine_open(&options, &engine));
    open_streams();
    puts("ready");
    for (int command; (command = sigwaitinfo(&commands, NULL)) != SIGTERM;)
        if (command == SIGUSR1)
            report();
    for (unsigned i = 0; i < STREAMS; i++) {
        check(bora_reader_delete(streams[i].reader));
        pthread_join(streams[i].thread, NULL);
    }
    return check(bora_engine_close(engine));
}
