/* bora-perf: latency and throughput through the public API, against itself or Cyclone's ddsperf. */
#include "bench/common/option.h"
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
    "  --size BYTES    of each sample that ping or pub writes, at least 12 (default 64);\n"
    "                  a list, as in 64,1024,65536, runs each for the duration\n"
    "  --rate HZ       pace ping or pub (default: back to back)\n"
    "  --duration S    end this long after the first match, and fail if there is none\n"
    "                  in 10 s (default: run until interrupted)\n"
    "  --best-effort   at both ends (default: reliable)\n"
    "  --cpu N         spin the worker on this CPU (default: it sleeps when idle)\n"
    "  --app-thread    take samples on a thread that waits, not in inline callbacks\n"
    "  --listener      take them in listeners, on the dispatcher\n"
    "  --fan-out N     ping or pub waits for N readers; a ping ends with the last pong\n"
    "  --unpacked      pub sends each sample in a datagram of its own\n"
    "  --loan          at both ends: write in place, and only each sample's header\n"
    "  --load MBITS    ping also sends 1 MiB samples at this rate, to a sub\n"
    "  --joins HZ      ping also replaces a participant this often\n"
    "  --histogram F   ping writes its percentiles there, in HdrHistogram's format\n"
    "  --json          print the summary as JSON\n"
    "  --verbose       log peers and matches as they come and go\n";

static const struct role {
    const char *name;
    void (*run)(const struct bora_perf_options *options);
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
    {"app-thread", no_argument, NULL, 'a'},
    {"listener", no_argument, NULL, 'A'},
    {"fan-out", required_argument, NULL, 'f'},
    {"unpacked", no_argument, NULL, 'u'},
    {"loan", no_argument, NULL, 'L'},
    {"load", required_argument, NULL, 'l'},
    {"joins", required_argument, NULL, 'J'},
    {"histogram", required_argument, NULL, 'H'},
    {"json", no_argument, NULL, 'j'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool parse_sizes(struct bora_perf_options *options, char *list)
{
    for (options->size_count = 0; list; options->size_count++) {
        if (options->size_count == BORA_PERF_MAX_SIZES)
            errx(EXIT_USAGE, "--size takes at most %d sizes", BORA_PERF_MAX_SIZES);
        if (!bora_option_integer("--size", strsep(&list, ","), BORA_PERF_FIXED_SIZE,
                                 BORA_MAX_PAYLOAD_SIZE - ENCAPSULATION_SIZE,
                                 &options->sizes[options->size_count]))
            return false;
    }
    return true;
}

static const char *histogram_path;

static bool parse_option(struct bora_perf_options *options, int letter)
{
    switch (letter) {
    case 'p':
        options->port = optarg;
        return true;
    case 'D':
        return bora_option_integer("--domain", optarg, 0, BORA_MAX_DOMAIN, &options->domain);
    case 's':
        return parse_sizes(options, optarg);
    case 'r':
        return bora_option_real("--rate", optarg, 0.001, 1e9, &options->rate);
    case 'd':
        return bora_option_real("--duration", optarg, 0.001, 1e9, &options->duration);
    case 'b':
        return options->best_effort = true;
    case 'c':
        options->pinned = true;
        return bora_option_integer("--cpu", optarg, 0, CPU_SETSIZE - 1, &options->cpu);
    case 'a':
        return options->app_thread = true;
    case 'A':
        return options->listener = true;
    case 'f':
        return bora_option_integer("--fan-out", optarg, 1, UINT32_MAX, &options->fan_out);
    case 'u':
        return options->unpacked = true;
    case 'L':
        return options->loan = true;
    case 'l':
        return bora_option_real("--load", optarg, 1, 1e6, &options->load);
    case 'J':
        return bora_option_real("--joins", optarg, 0.001, 1000, &options->joins);
    case 'H':
        histogram_path = optarg;
        return true;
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

static void check_combination(const struct bora_perf_options *options, const struct role *role)
{
    if (options->app_thread && options->listener)
        errx(EXIT_USAGE, "give --app-thread or --listener, not both");
    if (options->size_count > 1 && options->duration == 0)
        errx(EXIT_USAGE, "a list of sizes needs a --duration for each");
    if (options->size_count > 1 && histogram_path)
        errx(EXIT_USAGE, "--histogram holds one distribution, so it takes one --size");
    if (role->run != bora_perf_ping && (histogram_path || options->load > 0 || options->joins > 0))
        errx(EXIT_USAGE, "--histogram, --load and --joins are for ping");
}

int main(int argc, char **argv)
{
    struct bora_perf_options options = {.sizes = {64}, .size_count = 1, .fan_out = 1};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (!parse_option(&options, letter))
            return EXIT_USAGE;
    if (optind != argc - 1) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    const struct role *role = find_role(argv[optind]);
    check_combination(&options, role);
    if (histogram_path && !(options.histogram = fopen(histogram_path, "we")))
        err(EXIT_FAILURE, "%s", histogram_path);
    role->run(&options);
    if (options.histogram && fclose(options.histogram) != 0)
        err(EXIT_FAILURE, "%s", histogram_path);
    return EXIT_SUCCESS;
}
