/* bora-floor: what a port can do with raw frames, as the yardstick for the engine's own cost. */
#include "bench/common/option.h"
#include "bench/common/process.h"
#include "bench/common/report.h"
#include "bench/floor/roles.h"
#include "pmd/open.h"

#include <arpa/inet.h>
#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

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
    char *port;
    uint64_t size;
    uint64_t sample_size;
    double rate;
    double duration;
    uint64_t cpu; /* CPU_SETSIZE for any */
    struct in_addr peer;
    bool json;
};

static struct options parse_arguments(int argc, char **argv)
{
    struct options options = {.size = 64, .cpu = CPU_SETSIZE};
    char *peer = NULL;
    const struct bora_option known[] = {
        {"--port", .text = &options.port},
        {"--size", 60, UINT16_MAX, .integer = &options.size},
        {"--sample", 1, 64 << 20, .integer = &options.sample_size},
        {"--rate", 0.001, 1e9, .real = &options.rate},
        {"--duration", 0.001, 1e9, .real = &options.duration},
        {"--cpu", 0, CPU_SETSIZE - 1, .integer = &options.cpu},
        {"--peer", .text = &peer},
        {"--json", .flag = &options.json},
        {0},
    };
    const char *role = bora_options_parse(argc, argv, known, usage);
    if (peer && inet_pton(AF_INET, peer, &options.peer) != 1)
        errx(BORA_EXIT_USAGE, "--peer must be an IPv4 address, not '%s'", peer);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (!strcmp(role, roles[i].name))
            options.role = &roles[i];
    if (!options.role || !options.port)
        bora_misuse(usage);
    return options;
}

static struct bora_floor_wire *open_wire(const struct options *options)
{
    struct bora_floor_config config = {.size = (uint32_t)options->size,
                                       .listens = options->role->listens,
                                       .sample_size = options->sample_size,
                                       .peer = ntohl(options->peer.s_addr)};
    struct bora_error error;
    if (bora_spec_parse(options->port, &config.spec, &error) < 0)
        errx(BORA_EXIT_USAGE, "%s", error.text);
    bool is_shm = config.spec.kind == BORA_SPEC_SHM, is_udp = config.spec.kind == BORA_SPEC_UDP;
    if (is_shm && options->role->run != bora_floor_ping && options->role->run != bora_floor_pong)
        errx(BORA_EXIT_USAGE, "shm's floor is one cache line, which only ping and pong can use");
    if (config.sample_size &&
        (is_shm || is_udp || (!config.listens && config.size <= BORA_FLOOR_FRAGMENT_OVERHEAD)))
        errx(BORA_EXIT_USAGE, "--sample needs a DPDK port, and a --size of over %d",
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
    if (options.cpu != CPU_SETSIZE)
        bora_bench_require_cpu(options.cpu);
    bora_bench_catch_signals();
    struct bora_floor_run run = {
        .wire = open_wire(&options),
        .period_ns = options.rate > 0 ? (bora_duration)(1e9 / options.rate) : 0,
        .duration_ns = (bora_duration)(options.duration * 1e9),
    };
    /* After opening, so that DPDK's own thread is not confined to the spinning CPU. */
    if (options.cpu != CPU_SETSIZE)
        bora_bench_pin(options.cpu);
    json_t *summary = options.role->run(&run);
    run.wire->close();
    if (!summary)
        errx(EXIT_FAILURE, "no frame was exchanged with a peer in 10 s");
    return bora_report_print(summary, options.json) ? EXIT_SUCCESS : EXIT_FAILURE;
}
