/* bora hz: the rate, jitter, bandwidth and loss of each writer on a topic. */
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/topic/subscription.h"

#include <inttypes.h>
#include <math.h>

/* Since the last report. A gap is the time from one sample to the next, in seconds, and belongs to
 * the report of the later one. */
struct statistics {
    uint64_t samples, lost, gaps;
    uint64_t bytes;       /* of the samples that ended a gap */
    double mean, squares; /* of the gaps, by Welford's algorithm */
    double shortest, longest;
};

struct meter {
    const struct cli_source *source;
    struct meter *next;
    bool listed;
    int64_t last_at;
    struct statistics statistics;
};

static void count(struct meter *meter, const struct cli_arrival *arrival)
{
    struct statistics *statistics = &meter->statistics;
    statistics->samples++;
    statistics->lost += arrival->info.lost;
    if (meter->last_at) {
        double gap = (double)(arrival->info.receive_time - meter->last_at) / 1e9;
        double deviation = gap - statistics->mean;
        statistics->shortest = statistics->gaps ? fmin(statistics->shortest, gap) : gap;
        statistics->longest = fmax(statistics->longest, gap);
        statistics->mean += deviation / (double)++statistics->gaps;
        statistics->squares += deviation * (gap - statistics->mean);
        statistics->bytes += arrival->size;
    }
    meter->last_at = arrival->info.receive_time;
}

static double bytes_per_second(const struct statistics *statistics)
{
    return (double)statistics->bytes / (statistics->mean * (double)statistics->gaps);
}

static double jitter(const struct statistics *statistics)
{
    return sqrt(statistics->squares / (double)statistics->gaps);
}

static void report_as_json(const struct meter *meter, double silence)
{
    const struct statistics *statistics = &meter->statistics;
    const struct {
        const char *name;
        double value;
    } timings[] = {
        {"rate", 1 / statistics->mean},   {"period", statistics->mean},
        {"jitter", jitter(statistics)},   {"shortest", statistics->shortest},
        {"longest", statistics->longest}, {"bytes_per_second", bytes_per_second(statistics)}};
    json_t *report =
        json_pack("{ss so sO sI sI sf}", "writer", meter->source->guid, "program",
                  cli_json_text(meter->source->program.text), "partitions",
                  meter->source->partitions, "samples", (json_int_t)statistics->samples, "lost",
                  (json_int_t)statistics->lost, "silence", silence);
    for (size_t i = 0; i < BORA_LENGTH(timings); i++)
        json_object_set_new(report, timings[i].name,
                            statistics->mean > 0 ? json_real(timings[i].value) : json_null());
    cli_print_json(report);
}

static void report_as_text(const struct meter *meter, double silence)
{
    const struct statistics *statistics = &meter->statistics;
    cli_print(CLI_FAINT, "%s  ", meter->source->name.text);
    if (json_array_size(meter->source->partitions))
        cli_print(CLI_PLAIN, "in %s  ", meter->source->where);
    if (!statistics->samples) {
        cli_print(CLI_WARNING, "no sample for %.1f s\n", silence);
        return;
    }
    if (statistics->mean > 0) {
        double bandwidth = bytes_per_second(statistics);
        cli_print(CLI_BOLD, "%.2f Hz", 1 / statistics->mean);
        printf("  period %.3f to %.3f ms  jitter %.3f ms  %.2f %cB/s", 1e3 * statistics->shortest,
               1e3 * statistics->longest, 1e3 * jitter(statistics),
               bandwidth / (bandwidth < 1e6 ? 1e3 : 1e6), bandwidth < 1e6 ? 'k' : 'M');
    } else {
        printf("%" PRIu64 " sample%s", statistics->samples, cli_plural(statistics->samples));
    }
    cli_print(statistics->lost ? CLI_BAD : CLI_PLAIN, "  lost %" PRIu64 " (%.1f%%)\n",
              statistics->lost,
              100 * (double)statistics->lost / (double)(statistics->samples + statistics->lost));
}

/* A writer that has gone leaves the list. Returns whether anything was printed. */
static bool report(struct meter **meters, bool as_json)
{
    bool printed = false;
    for (struct meter **link = meters, *meter; (meter = *link);) {
        if (meter->source->present || meter->statistics.samples) {
            double silence = (double)bora_elapsed(meter->last_at ? (bora_time){meter->last_at}
                                                                 : meter->source->seen_at,
                                                  bora_now()) /
                             1e9;
            (as_json ? report_as_json : report_as_text)(meter, silence);
            printed = true;
        }
        meter->statistics = (struct statistics){0};
        if ((meter->listed = meter->source->present)) {
            link = &meter->next;
        } else {
            cli_note("writer %s has gone", meter->source->name.text);
            *link = meter->next;
        }
    }
    return printed;
}

static struct meter *meter_for(struct meter **meters, struct cli_source *source)
{
    if (!source->state)
        source->state = cli_need(calloc(1, sizeof(struct meter)));
    struct meter *meter = source->state;
    if (!meter->listed) {
        *meter = (struct meter){.source = source, .next = *meters, .listed = true};
        *meters = meter;
    }
    return meter;
}

static int run(const struct cli_arguments *arguments)
{
    struct cli_subscription *subscription;
    int status = cli_subscribe(arguments, CLI_TIMING, true, &subscription);
    if (status)
        return status;
    bora_duration interval = cli_duration(arguments, "interval", BORA_SECONDS(1));
    uint64_t wanted = (uint64_t)cli_number(arguments, "count", 0), reports = 0;
    struct meter *meters = NULL;
    bora_time due = BORA_NEVER; /* the first sample starts the clock */
    while ((!wanted || reports < wanted) && !cli_subscription_is_over(subscription)) {
        struct cli_arrival arrival;
        if (cli_next_arrival(subscription, due, &arrival)) {
            count(meter_for(&meters, arrival.source), &arrival);
            due = bora_is_never(due) ? bora_after(bora_now(), interval) : due;
        } else {
            for (struct cli_source *source = NULL;
                 (source = cli_next_source(subscription, source));)
                if (source->present) /* one that has yet to write is listed too */
                    meter_for(&meters, source);
            reports += report(&meters, arguments->json);
            due = meters ? bora_after(bora_now(), interval) : BORA_NEVER;
        }
    }
    return cli_unsubscribe(subscription);
}

const struct cli_command cli_hz = {
    .name = "hz",
    .summary = "measure a topic's rate, jitter, bandwidth and loss",
    .description =
        "Reports on each writer of a topic, with its partitions, from the times at which its "
        "samples arrive here. "
        "Jitter is the standard deviation of the period, and bandwidth counts serialised samples "
        "without their headers. A reliable writer repairs its losses; --best-effort shows them.",
    .operands = "TOPIC",
    .lists = true,
    .options =
        (const struct cli_option[]){
            {"interval", CLI_REAL, "SECONDS", "the time between reports (default: 1)", 0.01, 86400},
            {"count", CLI_INTEGER, "N", "stop after this many reports", 1, 1e15, 'n'},
            CLI_SUBSCRIPTION_OPTIONS,
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora hz Demo/SensorData", "A report each second."},
            {"bora hz Demo/SensorData --interval 10 --count 1 --json", "One, over ten seconds."},
            {0},
        },
    .run = run,
};
