/* bora-perf: latency and throughput through the public API, against itself or Cyclone's ddsperf. */
#include "bench/common/option.h"
#include "bench/perf/session.h"

#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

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

static void parse_sizes(struct bora_perf_options *options, char *list)
{
    for (options->size_count = 0; list; options->size_count++) {
        if (options->size_count == BORA_PERF_MAX_SIZES)
            errx(BORA_EXIT_USAGE, "--size takes at most %d sizes", BORA_PERF_MAX_SIZES);
        if (!bora_option_integer("--size", strsep(&list, ","), BORA_PERF_FIXED_SIZE,
                                 BORA_MAX_PAYLOAD_SIZE - ENCAPSULATION_SIZE,
                                 &options->sizes[options->size_count]))
            exit(BORA_EXIT_USAGE);
    }
}

static char *histogram_path;

static const struct role *find_role(const char *name)
{
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (!strcmp(name, roles[i].name))
            return &roles[i];
    errx(BORA_EXIT_USAGE, "the role must be ping, pong, pub or sub, not '%s'", name);
}

static void check_combination(const struct bora_perf_options *options, const struct role *role)
{
    if (options->app_thread && options->listener)
        errx(BORA_EXIT_USAGE, "give --app-thread or --listener, not both");
    if (options->size_count > 1 && options->duration == 0)
        errx(BORA_EXIT_USAGE, "a list of sizes needs a --duration for each");
    if (options->size_count > 1 && histogram_path)
        errx(BORA_EXIT_USAGE, "--histogram holds one distribution, so it takes one --size");
    if (role->run != bora_perf_ping && (histogram_path || options->load > 0 || options->joins > 0))
        errx(BORA_EXIT_USAGE, "--histogram, --load and --joins are for ping");
}

int main(int argc, char **argv)
{
    struct bora_perf_options options = {.fan_out = 1, .cpu = CPU_SETSIZE};
    char *sizes = (char[]){"64"};
    const struct bora_option known[] = {
        {"--port", .text = &options.port},
        {"--domain", 0, BORA_MAX_DOMAIN, .integer = &options.domain},
        {"--size", .text = &sizes},
        {"--rate", 0.001, 1e9, .real = &options.rate},
        {"--duration", 0.001, 1e9, .real = &options.duration},
        {"--best-effort", .flag = &options.best_effort},
        {"--cpu", 0, CPU_SETSIZE - 1, .integer = &options.cpu},
        {"--app-thread", .flag = &options.app_thread},
        {"--listener", .flag = &options.listener},
        {"--fan-out", 1, UINT32_MAX, .integer = &options.fan_out},
        {"--unpacked", .flag = &options.unpacked},
        {"--loan", .flag = &options.loan},
        {"--load", 1, 1e6, .real = &options.load},
        {"--joins", 0.001, 1000, .real = &options.joins},
        {"--histogram", .text = &histogram_path},
        {"--json", .flag = &options.json},
        {"--verbose", .flag = &options.verbose},
        {0},
    };
    const struct role *role = find_role(bora_options_parse(argc, argv, known, usage));
    parse_sizes(&options, sizes);
    options.pinned = options.cpu != CPU_SETSIZE;
    check_combination(&options, role);
    if (histogram_path && !(options.histogram = fopen(histogram_path, "we")))
        err(EXIT_FAILURE, "%s", histogram_path);
    role->run(&options);
    if (options.histogram && fclose(options.histogram) != 0)
        err(EXIT_FAILURE, "%s", histogram_path);
    return EXIT_SUCCESS;
}
