/* bora-perf: latency and throughput through the public API, against itself or Cyclone's ddsperf. */
#include "bench/common/option.h"
#include "bench/common/report.h"
#include "bench/perf/session.h"

#include <err.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_USAGE 2
#define ENCAPSULATION_SIZE 4

static const char usage[] =
    "usage: bora-perf ping|pong|pub|sub [OPTION]...\n"
    "ping measures half the round trip to a pong; sub measures the rate from a pub.\n"
    "The other end may be Cyclone DDS's ddsperf.\n"
    "  --port SPEC     the wire to use (default: BORA_PORT, or else shm+udp:lo)\n"
    "  --domain N      the DDS domain (default 0)\n"
    "  --size BYTES    of each sample that ping or pub writes, at least 12 (default 64)\n"
    "  --rate HZ       pace ping or pub (default: back to back)\n"
    "  --duration S    end this long after the first match, and fail if there is none\n"
    "                  in 10 s (default: run until interrupted)\n"
    "  --best-effort   at both ends (default: reliable)\n"
    "  --cpu N         spin the worker on this CPU (default: it sleeps when idle)\n"
    "  --json          print the summary as JSON\n"
    "  --verbose       log peers and matches as they come and go\n";

static const struct role {
    const char *name;
    json_t *(*run)(const struct bora_perf_options *options);
} roles[] = {
    {"ping", bora_perf_ping},
    {"pong", bora_perf_pong},
    {"pub", bora_perf_pub},
    {"sub", bora_perf_sub},
};

static const struct option known[] = {
    {"port", required_argument, NULL, 'p'},
    {"domain", required_argument, NULL, 'D'},
    {"size", required_argument, NULL, 's'},
    {"rate", required_argument, NULL, 'r'},
    {"duration", required_argument, NULL, 'd'},
    {"best-effort", no_argument, NULL, 'b'},
    {"cpu", required_argument, NULL, 'c'},
    {"json", no_argument, NULL, 'j'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool parse_option(struct bora_perf_options *options, int letter)
{
    switch (letter) {
    case 'p':
        options->port = optarg;
        return true;
    case 'D':
        return bora_option_integer("--domain", optarg, 0, BORA_MAX_DOMAIN, &options->domain);
    case 's':
        return bora_option_integer("--size", optarg, BORA_PERF_FIXED_SIZE,
                                   BORA_MAX_PAYLOAD_SIZE - ENCAPSULATION_SIZE, &options->size);
    case 'r':
        return bora_option_real("--rate", optarg, 0.001, 1e9, &options->rate);
    case 'd':
        return bora_option_real("--duration", optarg, 0.001, 1e9, &options->duration);
    case 'b':
        return options->best_effort = true;
    case 'c':
        options->pinned = true;
        return bora_option_integer("--cpu", optarg, 0, CPU_SETSIZE - 1, &options->cpu);
    case 'j':
        return options->json = true;
    case 'v':
        return options->verbose = true;
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    default:
        return false;
    }
}

static const struct role *find_role(const char *name)
{
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (!strcmp(name, roles[i].name))
            return &roles[i];
    errx(EXIT_USAGE, "the role must be ping, pong, pub or sub, not '%s'", name);
}

int main(int argc, char **argv)
{
    struct bora_perf_options options = {.size = 64};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (!parse_option(&options, letter))
            return EXIT_USAGE;
    if (optind != argc - 1) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    json_t *summary = find_role(argv[optind])->run(&options);
    return bora_report_print(summary, options.json) ? EXIT_SUCCESS : EXIT_FAILURE;
}
