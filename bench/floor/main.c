/* bora-floor: what a port can do with raw frames, as the yardstick for the engine's own cost. */
#include "bench/common/option.h"
#include "bench/common/report.h"
#include "bench/floor/roles.h"
#include "pmd/open.h"

#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_USAGE 2

static const char usage[] =
    "usage: bora-floor ping|pong|pub|sub --port SPEC [OPTION]...\n"
    "  --size BYTES    of each Ethernet frame that ping or pub sends (default 64)\n"
    "  --sample BYTES  pub and sub, on a DPDK port: also copy and checksum samples of this\n"
    "                  size as a DDS must, and count only their bytes\n"
    "  --rate HZ       pace ping or pub (default: back to back)\n"
    "  --duration S    end this long after the first frame (default: on SIGINT)\n"
    "  --cpu N         run on this CPU\n"
    "  --peer ADDRESS  where ping or pub sends on a udp: port other than udp:lo\n"
    "  --json          print the summary as JSON\n";

static const struct role {
    const char *name;
    json_t *(*run)(const struct bora_floor_run *run);
    bool listens;
} roles[] = {
    {"ping", bora_floor_ping, false},
    {"pong", bora_floor_pong, true},
    {"pub", bora_floor_pub, false},
    {"sub", bora_floor_sub, true},
};

struct options {
    const struct role *role;
    const char *port;
    uint64_t size;
    uint64_t sample_size;
    double rate;
    double duration;
    uint64_t cpu; /* CPU_SETSIZE for any */
    struct in_addr peer;
    bool json;
};

static volatile sig_atomic_t interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

static bool parse_option(struct options *options, int letter)
{
    switch (letter) {
    case 'p':
        options->port = optarg;
        return true;
    case 's':
        return bora_option_integer("--size", optarg, 60, UINT16_MAX, &options->size);
    case 'S':
        return bora_option_integer("--sample", optarg, 1, 64 << 20, &options->sample_size);
    case 'r':
        return bora_option_real("--rate", optarg, 0.001, 1e9, &options->rate);
    case 'd':
        return bora_option_real("--duration", optarg, 0.001, 1e9, &options->duration);
    case 'c':
        return bora_option_integer("--cpu", optarg, 0, CPU_SETSIZE - 1, &options->cpu);
    case 'a':
        if (inet_pton(AF_INET, optarg, &options->peer) == 1)
            return true;
        warnx("--peer must be an IPv4 address, not '%s'", optarg);
        return false;
    case 'j':
        options->json = true;
        return true;
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    default:
        return false;
    }
}

static struct options parse_arguments(int argc, char **argv)
{
    static const struct option known[] = {
        {"port", required_argument, NULL, 'p'},     {"size", required_argument, NULL, 's'},
        {"sample", required_argument, NULL, 'S'},   {"rate", required_argument, NULL, 'r'},
        {"duration", required_argument, NULL, 'd'}, {"cpu", required_argument, NULL, 'c'},
        {"peer", required_argument, NULL, 'a'},     {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    struct options options = {.size = 64, .cpu = CPU_SETSIZE};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (!parse_option(&options, letter))
            exit(EXIT_USAGE);
    for (size_t i = 0; optind == argc - 1 && i < sizeof roles / sizeof *roles; i++)
        if (!strcmp(argv[optind], roles[i].name))
            options.role = &roles[i];
    if (!options.role || !options.port) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    return options;
}

static cpu_set_t choose_cpus(uint64_t cpu)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        err(EXIT_FAILURE, "cannot read the affinity mask");
    if (cpu == CPU_SETSIZE)
        return cpus;
    if (!CPU_ISSET(cpu, &cpus))
        errx(EXIT_FAILURE, "CPU %u is outside this process's affinity mask", (unsigned)cpu);
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    return cpus;
}

static struct bora_floor_wire *open_wire(const struct options *options)
{
    struct bora_floor_config config = {.size = (uint32_t)options->size,
                                       .listens = options->role->listens,
                                       .sample_size = options->sample_size,
                                       .peer = ntohl(options->peer.s_addr)};
    struct bora_error error;
    if (bora_spec_parse(options->port, &config.spec, &error) < 0)
        errx(EXIT_USAGE, "%s", error.text);
    bool is_shm = config.spec.kind == BORA_SPEC_SHM, is_udp = config.spec.kind == BORA_SPEC_UDP;
    if (is_shm && options->role->run != bora_floor_ping && options->role->run != bora_floor_pong)
        errx(EXIT_USAGE, "shm's floor is one cache line, which only ping and pong can use");
    if (config.sample_size &&
        (is_shm || is_udp || (!config.listens && config.size <= BORA_FLOOR_FRAGMENT_OVERHEAD)))
        errx(EXIT_USAGE, "--sample needs a DPDK port, and a --size of over %d",
             BORA_FLOOR_FRAGMENT_OVERHEAD);
    struct bora_floor_wire *wire = is_shm   ? bora_floor_open_shm(&config, &error)
                                   : is_udp ? bora_floor_open_udp(&config, &error)
                                            : bora_floor_open_dpdk(&config, &error);
    if (!wire)
        errx(EXIT_FAILURE, "%s: %s", config.spec.name, error.text);
    return wire;
}

int main(int argc, char **argv)
{
    struct options options = parse_arguments(argc, argv);
    cpu_set_t cpus = choose_cpus(options.cpu);
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    struct bora_floor_run run = {
        .wire = open_wire(&options),
        .period_ns = options.rate > 0 ? (uint64_t)(1e9 / options.rate) : 0,
        .duration_ns = (uint64_t)(options.duration * 1e9),
        .interrupted = &interrupted,
    };
    /* After opening, so that DPDK's own thread is not confined to the spinning CPU. */
    if (sched_setaffinity(0, sizeof cpus, &cpus) < 0)
        err(EXIT_FAILURE, "cannot set the affinity mask");
    json_t *summary = options.role->run(&run);
    run.wire->close(run.wire);
    if (!summary)
        errx(EXIT_FAILURE, "no frame was exchanged with a peer in 10 s");
    return bora_report_print(summary, options.json) ? EXIT_SUCCESS : EXIT_FAILURE;
}
