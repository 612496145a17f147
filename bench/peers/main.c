/* A scriptable peer. Signals tell it what to do, and it prints a line for each event. */
#include "bench/common/option.h"
#include "bench/common/process.h"
#include "bench/peers/peer.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIXED_SIZE 12 /* of a KeyedSeq without its baggage */
#define MAX_INSTANCES 64
#define POLL_NS 2000000
/* Longer than any test waits, so that an endpoint seen to go must have been withdrawn. */
#define DEFAULT_LEASE_SECONDS 300

static const char usage[] =
    "usage: peer pub|sub [--best-effort] [--transient-local] [--depth N] [--lone-first]\n"
    "                    [--count N] [--size BYTES] [--keys N] [--on-match] [--stream]\n"
    "                    [--lease SECONDS] [--group ADDRESS] [--multicast] [--second-participant]\n"
    "                    [--topic NAME]\n"
    "pub writes --count samples on SIGUSR1, or the moment it matches, or again and again.\n"
    "Keys take turns; --lone-first gives the first sample a key of its own.\n"
    "SIGUSR2 deletes the endpoint, and SIGINT ends the program. It prints:\n"
    "  ready | matched N | incompatible POLICY | written TOTAL | deleted\n"
    "  sample SEQ key KEY instance N size BYTES intact|corrupt\n";

static struct {
    bool on_match, stream, lone_first;
    uint64_t count, size, keys;
} options = {.count = 1, .size = 64, .keys = 1};

/* Differs from sample to sample and along each, so that a misplaced fragment shows. */
static uint8_t pattern(uint32_t seq, uint32_t offset)
{
    return (uint8_t)((offset + seq * 7919) * 2654435761U >> 24);
}

/* Instances are numbered in the order of their first samples. */
static size_t number_instance(const void *instance, size_t size)
{
    static uint8_t seen[MAX_INSTANCES][PEER_INSTANCE_SIZE];
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (!memcmp(seen[i], instance, size))
            return i;
    if (count == MAX_INSTANCES)
        errx(EXIT_FAILURE, "too many instances");
    memcpy(seen[count], instance, size);
    return count++;
}

void peer_received(const struct peer_sample *sample, const void *instance, size_t instance_size)
{
    bool intact = true;
    for (uint32_t i = 0; i < sample->length; i++)
        intact &= sample->baggage[i] == pattern(sample->seq, i);
    printf("sample %u key %u instance %zu size %u %s\n", sample->seq, sample->key,
           number_instance(instance, instance_size), FIXED_SIZE + sample->length,
           intact ? "intact" : "corrupt");
}

static void write_samples(void)
{
    static uint32_t seq;
    struct peer_sample sample = {.baggage = bora_bench_need(malloc(options.size)),
                                 .length = (uint32_t)options.size - FIXED_SIZE};
    for (uint64_t n = 0; n < options.count; n++, seq++) {
        sample.seq = seq;
        sample.key = (uint32_t)(options.lone_first && !seq ? options.keys : seq % options.keys);
        for (uint32_t i = 0; i < sample.length; i++)
            sample.baggage[i] = pattern(seq, i);
        peer_write(&sample);
    }
    free(sample.baggage);
    printf("written %u\n", seq);
}

/* Returns whether the endpoint is matched. */
static bool watch_status(void)
{
    static struct peer_status last;
    struct peer_status status = peer_get_status();
    if (status.matched && options.on_match) {
        write_samples();
        options.on_match = false;
    }
    if (status.matched != last.matched)
        printf("matched %u\n", status.matched);
    if (status.refused_policy != last.refused_policy)
        printf("incompatible %u\n", status.refused_policy);
    last = status;
    return status.matched;
}

static struct peer_config parse_arguments(int argc, char **argv)
{
    struct peer_config config = {.topic = "Interop"};
    uint64_t depth = 0, lease = DEFAULT_LEASE_SECONDS;
    const struct bora_option known[] = {
        {"--best-effort", .flag = &config.best_effort},
        {"--transient-local", .flag = &config.transient_local},
        {"--on-match", .flag = &options.on_match},
        {"--stream", .flag = &options.stream},
        {"--lone-first", .flag = &options.lone_first},
        {"--depth", 1, 1000, .integer = &depth},
        {"--count", 1, UINT32_MAX, .integer = &options.count},
        {"--size", FIXED_SIZE, 1 << 24, .integer = &options.size},
        {"--keys", 1, MAX_INSTANCES, .integer = &options.keys},
        {"--lease", 1, 3600, .integer = &lease},
        {"--topic", .text = &config.topic},
        {"--group", .text = &config.group},
        {"--second-participant", .flag = &config.second_participant},
        {"--multicast", .flag = &config.always_multicast},
        {0},
    };
    const char *role = bora_options_parse(argc, argv, known, usage);
    config.writes = !strcmp(role, "pub");
    if (!config.writes && strcmp(role, "sub") != 0)
        bora_misuse(usage);
    config.depth = (uint32_t)depth;
    config.lease_seconds = (uint32_t)lease;
    return config;
}

int main(int argc, char **argv)
{
    struct peer_config config = parse_arguments(argc, argv);
    sigset_t commands;
    sigemptyset(&commands);
    sigaddset(&commands, SIGINT);
    sigaddset(&commands, SIGUSR1);
    sigaddset(&commands, SIGUSR2);
    sigprocmask(SIG_BLOCK, &commands, NULL);
    setlinebuf(stdout);

    peer_open(&config);
    puts("ready");
    int command = 0;
    while (command != SIGINT && command != SIGUSR2) {
        bool matched = watch_status();
        if (!config.writes)
            peer_take();
        else if (command == SIGUSR1 || (matched && options.stream))
            write_samples();
        struct timespec wait = {.tv_nsec = options.on_match ? 0 : POLL_NS};
        command = sigtimedwait(&commands, NULL, &wait);
    }
    if (command == SIGUSR2) {
        peer_delete_endpoint();
        puts("deleted");
        while (sigwaitinfo(&commands, NULL) != SIGINT) {
        }
    }
    peer_close();
    return EXIT_SUCCESS;
}
