/* A scriptable peer. Signals tell it what to do, and it prints a line for each event. */
#include "bench/common/option.h"
#include "bench/peers/peer.h"

#include <err.h>
#include <getopt.h>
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
    int best_effort, transient_local, on_match, stream, lone_first, second_participant, multicast;
    uint64_t depth, count, size, keys, lease;
    const char *group, *topic;
} options = {.topic = "Interop", .count = 1, .size = 64, .keys = 1, .lease = DEFAULT_LEASE_SECONDS};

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
    struct peer_sample sample = {.baggage = malloc(options.size),
                                 .length = (uint32_t)options.size - FIXED_SIZE};
    if (!sample.baggage)
        errx(EXIT_FAILURE, "out of memory");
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

static bool parse_option(int letter)
{
    switch (letter) {
    case 't':
        options.topic = optarg;
        return true;
    case 'd':
        return bora_option_integer("--depth", optarg, 1, 1000, &options.depth);
    case 'c':
        return bora_option_integer("--count", optarg, 1, UINT32_MAX, &options.count);
    case 's':
        return bora_option_integer("--size", optarg, FIXED_SIZE, 1 << 24, &options.size);
    case 'k':
        return bora_option_integer("--keys", optarg, 1, MAX_INSTANCES, &options.keys);
    case 'l':
        return bora_option_integer("--lease", optarg, 1, 3600, &options.lease);
    case 'g':
        options.group = optarg;
        return true;
    default:
        return letter == 0;
    }
}

static struct peer_config parse_arguments(int argc, char **argv)
{
    static const struct option known[] = {
        {"best-effort", no_argument, &options.best_effort, true},
        {"transient-local", no_argument, &options.transient_local, true},
        {"on-match", no_argument, &options.on_match, true},
        {"stream", no_argument, &options.stream, true},
        {"lone-first", no_argument, &options.lone_first, true},
        {"depth", required_argument, NULL, 'd'},
        {"count", required_argument, NULL, 'c'},
        {"size", required_argument, NULL, 's'},
        {"keys", required_argument, NULL, 'k'},
        {"lease", required_argument, NULL, 'l'},
        {"topic", required_argument, NULL, 't'},
        {"group", required_argument, NULL, 'g'},
        {"second-participant", no_argument, &options.second_participant, true},
        {"multicast", no_argument, &options.multicast, true},
        {0},
    };
    bool valid = true;
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
        valid &= parse_option(letter);
    const char *role = optind == argc - 1 ? argv[optind] : "";
    bool writes = !strcmp(role, "pub");
    if (!valid || (!writes && strcmp(role, "sub") != 0)) {
        fputs(usage, stderr);
        exit(2);
    }
    return (struct peer_config){.writes = writes,
                                .best_effort = options.best_effort,
                                .transient_local = options.transient_local,
                                .depth = (uint32_t)options.depth,
                                .lease_seconds = (uint32_t)options.lease,
                                .topic = options.topic,
                                .group = options.group,
                                .always_multicast = options.multicast,
                                .second_participant = options.second_participant};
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
