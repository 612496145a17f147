/* bora hz: the rate, jitter, bandwidth and loss of each writer on a topic. */
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/topic/subscription.h"

#include <inttypes.h>
#include <math.h>

/* Since the last report. A gap is the time from one sample to the next, in seconds, and belongs to
 * the report of the later one. */
struct tally {
    uint64_t samples, lost, gaps;
    uint64_t bytes;       /* of the samples that ended a gap */
    double mean, squares; /* Welford's */
    double shortest, longest;
};

struct meter {
    const struct cli_source *source;
    struct meter *next;
    bool listed;
    int64_t last_at;
    struct tally tally;
};

static void count(struct meter *meter, const struct cli_arrival *arrival)
{
    struct tally *tally = &meter->tally;
    tally->samples++;
    tally->lost += arrival->info.lost;
    if (meter->last_at) {
        double gap = (double)(arrival->info.receive_time - meter->last_at) / 1e9;
        double deviation = gap - tally->mean;
        tally->shortest = tally->gaps ? fmin(tally->shortest, gap) : gap;
        tally->longest = fmax(tally->longest, gap);
        tally->mean += deviation / (double)++tally->gaps;
        tally->squares += deviation * (gap - tally->mean);
        tally->bytes += arrival->size;
    }
    meter->last_at = arrival->info.receive_time;
}

static double bytes_per_second(const struct tally *tally)
{
    return (double)tally->bytes / (tally->mean * (double)tally->gaps);
}

static double jitter(const struct tally *tally)
{
    return sqrt(tally->squares / (double)tally->gaps);
}

static void report_as_json(const struct meter *meter, double silence)
{
    const struct tally *tally = &meter->tally;
    const struct {
        const char *name;
        double value;
    } timings[] = {{"rate", 1 / tally->mean},   {"period", tally->mean},
                   {"jitter", jitter(tally)},   {"shortest", tally->shortest},
                   {"longest", tally->longest}, {"bytes_per_second", bytes_per_second(tally)}};
    json_t *report = json_pack("{ss so sO sI sI sf}", "writer", meter->source->guid, "program",
                               cli_json_text(meter->source->program.text), "partitions",
                               meter->source->partitions, "samples", (json_int_t)tally->samples,
                               "lost", (json_int_t)tally->lost, "silence", silence);
    for (size_t i = 0; i < BORA_LENGTH(timings); i++)
        json_object_set_new(report, timings[i].name,
                            tally->mean > 0 ? json_real(timings[i].value) : json_null());
    cli_print_json(report);
}

static void report_as_text(const struct meter *meter, double silence)
{
    const struct tally *tally = &meter->tally;
    cli_print(CLI_FAINT, "%s  ", meter->source->name.text);
    if (json_array_size(meter->source->partitions))
        cli_print(CLI_PLAIN, "in %s  ", meter->source->where);
    if (!tally->samples) {
        cli_print(CLI_WARNING, "no sample for %.1f s\n", silence);
        return;
    }
    if (tally->mean > 0) {
        double bandwidth = bytes_per_second(tally);
        cli_print(CLI_BOLD, "%.2f Hz", 1 / tally->mean);
        printf("  period %.3f to %.3f ms  jitter %.3f ms  %.2f %cB/s", 1e3 * tally->shortest,
               1e3 * tally->longest, 1e3 * jitter(tally), bandwidth / (bandwidth < 1e6 ? 1e3 : 1e6),
               bandwidth < 1e6 ? 'k' : 'M');
    } else {
        printf("%" PRIu64 " sample%s", tally->samples, cli_plural(tally->samples));
    }
    cli_print(tally->lost ? CLI_BAD : CLI_PLAIN, "  lost %" PRIu64 " (%.1f%%)\n", tally->lost,
              100 * (double)tally->lost / (double)(tally->samples + tally->lost));
}

/* A writer that has gone leaves the list. Returns whether anything was printed. */
static bool report(struct meter **meters, bool as_json)
{
    bool printed = false;
    for (struct meter **link = meters, *meter; (meter = *link);) {
        if (meter->source->present || meter->tally.samples) {
            double silence = (double)bora_elapsed(meter->last_at ? (bora_time){meter->last_at}
                                                                 : meter->source->seen_at,
                                                  bora_now()) /
                             1e9;
            (as_json ? report_as_json : report_as_text)(meter, silence);
            printed = true;
        }
        meter->tally = (struct tally){0};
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
    .least_operands = 1,
    .most_operands = 1,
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
