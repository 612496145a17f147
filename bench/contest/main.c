/* The same benchmarks for every implementation, with the same sizes and QoS. */
#include "bench/common/clock.h"
#include "bench/common/option.h"
#include "bench/common/report.h"
#include "bench/contest/roles.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MATCH_WAIT (10 * BORA_SECOND)
#define STARTED_AT "CONTEST_STARTED_AT"

static const char usage[] =
    "usage: contest-NAME ping|pong|pub|sub|first [--tuning NAME] [--waitset] [--size BYTES]\n"
    "                    [--duration S] [--rate HZ] [--load MBITS] [--joins HZ]\n"
    "The options are bora-perf's. pong and sub run until interrupted; pong takes the load.\n"
    "first reports the time from its start to a pub's sample, and its resident memory.\n";

const char *const side_topic_names[SIDE_TOPICS] = {"Ping", "Pong", "Data"};

static const struct role {
    const char *name;
    json_t *(*run)(const struct contest_options *options);
} roles[] = {{"ping", contest_ping},
             {"pong", contest_pong},
             {"pub", contest_pub},
             {"sub", contest_sub},
             {"first", contest_first}};

uint8_t *side_baggage(uint32_t size)
{
    return memset(bora_bench_need(malloc(size)), SIDE_BAGGAGE_FILL, size);
}

void side_heard(enum side_topic topic, uint32_t seq, uint32_t size)
{
    if (topic == SIDE_PING)
        contest_on_ping(seq);
    else if (topic == SIDE_PONG)
        contest_on_pong(seq);
    else
        contest_on_data(seq, size);
}

void contest_idle(const struct contest_options *options, int64_t until)
{
    int64_t left = until - bora_bench_now();
    if (!options->waits)
        bora_bench_sleep_until(until);
    else if (left > 0)
        side_wait(left);
}

void contest_await_reader(enum side_topic topic)
{
    for (int64_t limit = bora_bench_now() + MATCH_WAIT; !side_is_matched(topic); usleep(1000))
        if (bora_bench_now() > limit)
            errx(EXIT_FAILURE, "no reader of %s came", side_topic_names[topic]);
}

/* The program notes the time and starts itself again, so that loading its libraries counts. */
static int64_t time_of_start(char **argv)
{
    const char *noted = getenv(STARTED_AT);
    if (noted)
        return strtoll(noted, NULL, 10);
    char now[24];
    snprintf(now, sizeof now, "%" PRId64, bora_bench_now());
    setenv(STARTED_AT, now, 1);
    execv("/proc/self/exe", argv);
    err(EXIT_FAILURE, "cannot start again");
}

int main(int argc, char **argv)
{
    struct contest_options options = {.size = 64, .duration = 1};
    const struct bora_option known[] = {
        {"--tuning", .text = &options.tuning},
        {"--waitset", .flag = &options.waits},
        {"--size", SIDE_FIXED_SIZE, 1 << 24, .integer = &options.size},
        {"--duration", 0.001, 1e6, .real = &options.duration},
        {"--rate", 10, 1e5, .real = &options.rate},
        {"--load", 1, 1e6, .real = &options.load},
        {"--joins", 0.001, 1000, .real = &options.joins},
        {0},
    };
    const char *role = bora_options_parse(argc, argv, known, usage);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (strcmp(role, roles[i].name) != 0)
            continue;
        if (roles[i].run == contest_first)
            options.started_at = time_of_start(argv);
        bora_bench_catch_signals();
        return bora_report_print(roles[i].run(&options), true) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    bora_misuse(usage);
}
