/* Runs seeded random networks: hosts, QoS, sizes and faults, with entities coming and going under
 * traffic. `chaos FIRST COUNT` checks those seeds, and SIM_TRACE=1 shows what happens. With a third
 * argument it breaks the protocol in that way, and succeeds only if the checks notice. */
#include "tests/sim/chaos.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOPICS 3
#define OPERATIONS 250
#define LONGEST_LEASE BORA_SECONDS(4)
#define IDLE_PATH_CHECK BORA_SECONDS(10) /* how often a path without traffic is probed */

struct chaos chaos;
static struct sim *sim;
static struct sim_host_options host_options[CHAOS_HOSTS];
static bora_topic *topics[CHAOS_HOSTS][TOPICS];
static const char *sabotage;

#define TRACE(...)                                                                           \
    (getenv("SIM_TRACE") ? (void)(fprintf(stderr, "%.6f ", (double)sim->clock.now.ns / 1e9), \
                                  fprintf(stderr, __VA_ARGS__))                              \
                         : (void)0)

static unsigned below(uint64_t bound)
{
    return (unsigned)sim_below(sim, bound);
}

static struct sim_host *any_host(void)
{
    return sim->hosts[below(sim->host_count)];
}

static void create_topics(struct sim_host *host)
{
    for (unsigned i = 0; i < TOPICS; i++) {
        bora_topic_options options = {.home_worker = below(host->engine->runtime.worker_count),
                                      .fan_out = below(4) ? BORA_FAN_OUT_DEFAULT : BORA_UNICAST};
        MUST(bora_topic_create(host->participant, (const char[]){(char)('a' + i), 0}, &Probe_type,
                               &options, &topics[host->index][i]));
    }
    chaos_groups_start_host(host);
}

static struct chaos_endpoint random_endpoint(bool writer)
{
    static const char *const elsewhere[] = {"elsewhere", NULL};
    struct chaos_endpoint endpoint = {.host = any_host(), .alive = true};
    endpoint.topic = below(3) ? 0 : below(TOPICS);
    endpoint.partition = below(12) == 0;
    endpoint.qos.partitions = endpoint.partition ? elsewhere : NULL;
    endpoint.qos.reliability = below(writer ? 6 : 4) ? BORA_RELIABLE : BORA_BEST_EFFORT;
    endpoint.qos.durability = below(writer ? 2 : 4) ? BORA_VOLATILE : BORA_TRANSIENT_LOCAL;
    endpoint.qos.history = below(3) ? BORA_KEEP_ALL : BORA_KEEP_LAST;
    endpoint.qos.depth = endpoint.qos.history == BORA_KEEP_ALL ? 0 : 1 + below(5);
    TRACE("%s %u: host %u, topic %u, partition %u, reliability %u, durability %u, depth %u\n",
          writer ? "writer" : "reader", writer ? chaos.writer_count : chaos.reader_count,
          endpoint.host->index, endpoint.topic, endpoint.partition, endpoint.qos.reliability,
          endpoint.qos.durability, endpoint.qos.depth);
    return endpoint;
}

static void create_writer(void)
{
    if (chaos.writer_count == CHAOS_ENDPOINTS)
        return;
    struct chaos_writer *writer = &chaos.writers[chaos.writer_count];
    *writer = (struct chaos_writer){.endpoint = random_endpoint(true), .large_from = UINT32_MAX};
    bora_writer_options options = {.qos = writer->endpoint.qos, .linger = BORA_MS(5)};
    options.qos.max_blocking_time = BORA_MS(2);
    options.qos.transport_priority = (int32_t)below(3);
    options.window = below(2) ? 0 : 4096;
    options.rate_limit = below(6) ? 0 : 20000000;
    MUST(bora_writer_create(topics[writer->endpoint.host->index][writer->endpoint.topic], &options,
                            &writer->handle));
    writer->guid = bora_writer_guid(writer->handle);
    chaos.writer_count++;
}

static void create_reader(void)
{
    if (chaos.reader_count == CHAOS_ENDPOINTS)
        return;
    struct chaos_reader *reader = &chaos.readers[chaos.reader_count];
    *reader = (struct chaos_reader){.endpoint = random_endpoint(false), .is_inline = below(4) == 0};
    for (unsigned i = 0; !reader->endpoint.qos.durability && i < chaos.writer_count; i++)
        reader->streams[i].too_old = chaos.writers[i].stale;
    bora_reader_options options = {.qos = reader->endpoint.qos, .context = reader};
    if (reader->is_inline)
        options.on_sample = chaos_check_sample;
    else if (options.qos.reliability == BORA_RELIABLE && below(3) == 0)
        options.qos.max_samples = 5 + below(50);
    MUST(bora_reader_create(topics[reader->endpoint.host->index][reader->endpoint.topic], &options,
                            &reader->handle));
    chaos.reader_count++;
}

static struct chaos_writer *any_writer(void)
{
    struct chaos_writer *writer = &chaos.writers[below(chaos.writer_count)];
    return writer->endpoint.alive ? writer : NULL;
}

static struct chaos_reader *any_reader(void)
{
    struct chaos_reader *reader = &chaos.readers[below(chaos.reader_count)];
    return reader->endpoint.alive ? reader : NULL;
}

/* False if the writer was full. */
static bool write_one(struct chaos_writer *writer)
{
    uint32_t number = writer->written;
    int result = probe_write(writer->handle, below(CHAOS_KEYS), number, chaos_size(writer, number));
    CHECK(result == 0 || result == -ETIMEDOUT || result == -ENOBUFS, "%s", bora_last_error());
    writer->written += result == 0;
    return result == 0;
}

static void write_burst(void)
{
    struct chaos_writer *writer = any_writer();
    for (unsigned count = 1 + below(below(10) ? 8 : 150); writer && count > 0 && write_one(writer);)
        count--;
}

static void take(void)
{
    struct chaos_reader *reader = any_reader();
    if (reader)
        chaos_take_all(reader);
}

static void delete_endpoint(void)
{
    struct chaos_writer *writer = below(2) ? any_writer() : NULL;
    struct chaos_reader *reader = writer ? NULL : any_reader();
    if (writer) {
        TRACE("delete writer %td\n", writer - chaos.writers);
        MUST(bora_writer_delete(writer->handle));
        writer->endpoint.alive = false;
    } else if (reader) {
        TRACE("delete reader %td\n", reader - chaos.readers);
        MUST(bora_reader_delete(reader->handle));
        reader->endpoint.alive = false;
    }
}

static void restart_host(void)
{
    struct sim_host *host = any_host();
    TRACE("restart host %u\n", host->index);
    (below(2) ? sim_crash_host : sim_close_host)(host);
    for (unsigned i = 0; i < CHAOS_ENDPOINTS; i++) {
        if (chaos.writers[i].endpoint.host == host) {
            chaos.writers[i].endpoint.alive = false;
            /* What it had lost is forgotten with its counters. */
            for (unsigned r = 0; r < chaos.reader_count; r++)
                chaos.readers[r].streams[i].broken = true;
        }
        chaos.readers[i].endpoint.alive &= chaos.readers[i].endpoint.host != host;
    }
    sim_start_host(host, &host_options[host->index]);
    create_topics(host);
}

static void change_faults(void)
{
    sim->faults.loss = below(3) ? below(31) / 100.0 : 0;
    sim->faults.duplication = below(3) ? 0 : below(20) / 100.0;
    sim->faults.jitter = below(2) ? 0 : below(3 * BORA_MILLISECOND);
    TRACE("loss %.2f\n", sim->faults.loss);
}

static struct sim_host *any_port(void)
{
    struct sim_host *host = any_host();
    return host->spare && below(3) == 0 ? host->spare : host;
}

static void toggle_path(void)
{
    struct sim_host *from = any_port(), *to = any_host();
    from->unreachable[to->index] ^= true;
    TRACE("host %u to %u %s on %s\n", from->index, to->index,
          from->unreachable[to->index] ? "cut" : "mended", from->port.name);
}

static void change_path_mtu(void)
{
    static const uint32_t usual[] = {0, 0, 548, 1252, 1372, 1472};
    struct sim_host *from = any_port(), *to = any_host();
    from->path_mtu[to->index] = below(3) ? usual[below(BORA_LENGTH(usual))] : 548 + below(3000);
    TRACE("host %u to %u carries %u on %s\n", from->index, to->index, from->path_mtu[to->index],
          from->port.name);
}

/* Each host has addresses of its own in the subnet, and may come back to an earlier one. */
static void change_address(void)
{
    struct sim_host *host = any_port();
    host->next_ip = (host->port.ip & ~0xffu) + 1 + host->index + CHAOS_HOSTS * below(8);
    TRACE("host %u moves to .%u on %s\n", host->index, host->next_ip & 0xff, host->port.name);
}

static void pause_a_while(void)
{
    sim_run(sim, below(100) ? BORA_US(below(3000)) : BORA_MS(below(2000)));
}

static void stall_a_host(void)
{
    struct sim_host *host = any_host();
    *(below(2) ? &host->workers_frozen : &host->control_frozen) = true;
    sim_run(sim, BORA_MS(below(50)));
    host->workers_frozen = host->control_frozen = false;
}

static void operate(void)
{
    static const struct {
        unsigned weight;
        void (*run)(void);
    } operations[] = {{280, pause_a_while}, {350, write_burst},    {220, take},
                      {30, create_writer},  {35, create_reader},   {25, delete_endpoint},
                      {15, change_faults},  {12, toggle_path},     {10, stall_a_host},
                      {3, restart_host},    {12, change_path_mtu}, {8, change_address}};
    size_t choice = 0;
    for (unsigned dice = below(1000); dice >= operations[choice].weight; choice++)
        dice -= operations[choice].weight;
    operations[choice].run();
    if (chaos.has_groups && below(2))
        chaos_groups_operate();
    chaos_observe();
}

static bool break_protocol(const struct sim_crossing *crossing, void *unused)
{
    (void)unused;
    const struct bora_submessage *submessage = crossing->submessage;
    /* Padded heartbeats are lost, so a path seems narrower than it is. */
    if (bora_entity_is_builtin(submessage->writer))
        return strcmp(sabotage, "unpadded") == 0 && submessage->kind == BORA_HEARTBEAT &&
               crossing->datagram_size > 1400;
    /* Samples are lost where probes are not: when they are large, or one way on the first link. */
    if (strcmp(sabotage, "narrow") == 0 && crossing->datagram_size > 1400)
        return true;
    if (strcmp(sabotage, "one-way") == 0 && crossing->from->spare &&
        crossing->from->index < crossing->to->index)
        return true;
    if (submessage->kind == BORA_ACKNACK && strcmp(sabotage, "acknowledge") == 0 &&
        !bora_set_empty(&submessage->acknack.missing)) /* what it has not got */
        bora_emit_sequence(crossing->bytes + 12, submessage->acknack.missing.base + 1);
    if (submessage->kind == BORA_DATA_FRAG && strcmp(sabotage, "corrupt") == 0)
        crossing->bytes[BORA_DATA_FRAG_HEADER_SIZE + submessage->data.size / 2] ^= 1;
    if (submessage->kind == BORA_DATA && strcmp(sabotage, "renumber") == 0 && below(50) == 0)
        bora_emit_sequence(crossing->bytes + 16, submessage->data.sequence + 1);
    /* A change says that its writer has had no member of any set. That parameter comes last. */
    if (submessage->kind == BORA_DATA && strcmp(sabotage, "memberless") == 0 &&
        (submessage->data.traits & BORA_IN_GROUP))
        memset(crossing->bytes + bora_data_size(&submessage->data) - submessage->data.size - 12, 0,
               8);
    return submessage->kind == BORA_GAP && strcmp(sabotage, "silence") == 0;
}

static void build_network(uint64_t seed)
{
    memset(&chaos, 0, sizeof chaos);
    chaos.sim = sim = sim_create(seed);
    chaos.has_groups = seed % 3 == 0;
    chaos_groups_reset();
    sim->delay = 5000 + below(500000);
    sim->only_discovery_multicast = below(8) == 0;
    sim->filter = sabotage ? break_protocol : NULL;
    change_faults();
    bool spare = below(4) == 0;
    for (unsigned count = 2 + below(CHAOS_HOSTS - 1), i = 0; i < count; i++) {
        static const uint32_t datagrams[] = {1472, 1472, 548, 8972};
        host_options[i] = (struct sim_host_options){.workers = below(2) ? 1 : 1 + below(3)};
        host_options[i].lease = below(3) ? LONGEST_LEASE : BORA_MS(300 + below(1000));
        host_options[i].max_datagram = datagrams[below(4)];
        host_options[i].spare = spare;
        struct sim_host *host = sim_add_host(sim, &host_options[i]);
        host->buffers = below(3) ? 4096 : 256;
        host->bytes_per_second = below(3) ? 0 : 12500000u << below(5);
        host->hides_speed = below(2);
        create_topics(host);
    }
    for (unsigned count = below(2) * below(6); count > 0; count--)
        change_path_mtu();
    for (unsigned count = spare * below(3); count > 0; count--)
        toggle_path();
    for (int i = 0; i < 3; i++) {
        create_writer();
        create_reader();
    }
    sim_run(sim, BORA_MS(below(2) * below(400)));
}

static void take_everywhere(void)
{
    for (unsigned i = 0; i < chaos.reader_count; i++)
        if (chaos.readers[i].endpoint.alive)
            chaos_take_all(&chaos.readers[i]);
}

static void drain(void)
{
    for (unsigned i = 0; i < chaos.writer_count; i++) {
        const struct chaos_writer *writer = &chaos.writers[i];
        CHECK(!writer->endpoint.alive ||
                  SIM_UNTIL(
                      sim,
                      (take_everywhere(), bora_writer_wait_acknowledged(writer->handle, 0) == 0),
                      BORA_SECONDS(20)),
              "writer %u never finished: %s", i, bora_last_error());
    }
    for (int i = 0; i < 10; i++) {
        sim_run(sim, BORA_MS(20));
        take_everywhere();
    }
}

/* With loss gone, everything matches, and one more large sample from each writer reaches every
 * reader. Paths stay as narrow as they are, and a link that has a spare stays cut. */
static void converge(void)
{
    TRACE("faults stop\n");
    sim->faults = (struct sim_faults){0};
    for (unsigned i = 0; i < sim->host_count; i++) {
        struct sim_host *mended = sim->hosts[i]->spare ? sim->hosts[i]->spare : sim->hosts[i];
        memset(mended->unreachable, 0, sizeof mended->unreachable);
    }
    sim_run(sim, LONGEST_LEASE + BORA_SECONDS(1));
    CHECK(chaos_is_converged());
    chaos_observe();
    drain();
    sim_run(sim, IDLE_PATH_CHECK);
    chaos_check_paths();
    for (unsigned i = 0; i < chaos.writer_count; i++) {
        if (!chaos.writers[i].endpoint.alive)
            continue;
        chaos.writers[i].large_from = chaos.writers[i].written;
        CHECK(write_one(&chaos.writers[i]));
        for (int round = 0; round < 3; round++) { /* alone, since another writer's could evict it */
            sim_run(sim, BORA_MS(20));
            take_everywhere();
        }
    }
    drain();
    chaos_check_complete();
    if (chaos.has_groups)
        chaos_groups_check_complete();
}

static void run_seeds(uint64_t first, uint64_t count)
{
    static char replay[64];
    uint64_t samples = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        snprintf(replay, sizeof replay, "replay with: chaos %ju 1", (uintmax_t)seed);
        check_context = replay;
        build_network(seed);
        for (int i = 0; i < OPERATIONS; i++)
            operate();
        converge();
        sim_destroy(sim);
        samples += chaos.samples_checked;
    }
    printf("%ju seeds, %ju samples checked\n", (uintmax_t)count, (uintmax_t)samples);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3 || argc == 4,
          "usage: chaos FIRST COUNT "
          "[acknowledge|corrupt|renumber|silence|narrow|unpadded|one-way|memberless]");
    mallopt(M_MMAP_THRESHOLD,
            32 << 20); /* fresh pages for every engine would take most of the time */
    mallopt(M_TRIM_THRESHOLD, 512 << 20);
    sabotage = argv[3];
    pid_t child = sabotage ? fork() : 0;
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        run_seeds(strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10));
        return EXIT_SUCCESS;
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "the checks did not notice");
    return EXIT_SUCCESS;
}
