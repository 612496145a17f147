/* bora info: what a recording holds. */
#include "api/tools/cli/base/command.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/recording/bag_reader.h"
#include "engine/base/util.h"

#include <inttypes.h>

struct totals {
    uint64_t counts[CLI_EVENT_END], bytes, first_sequence;
    bora_timestamp first, last; /* of its samples */
};

static bool add_event(const struct cli_event *event, void *context)
{
    struct totals *totals = (struct totals *)context + event->writer;
    if (event->kind <= CLI_EVENT_UNREGISTERED && !totals->first_sequence)
        totals->first_sequence = event->count;
    if (event->kind == CLI_EVENT_DATA) {
        totals->first = totals->counts[CLI_EVENT_DATA] ? totals->first : event->timestamp;
        totals->last = event->timestamp;
        totals->bytes += event->size;
    }
    totals->counts[event->kind] += event->kind >= CLI_EVENT_LOST ? event->count : 1;
    return !cli_stopping();
}

static double seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / (double)BORA_SECOND;
}

static json_t *describe_writer(const struct cli_recorded_writer *writer,
                               const struct totals *totals)
{
    static const char *const durabilities[] = {"VOLATILE", "TRANSIENT_LOCAL", "TRANSIENT",
                                               "PERSISTENT"};
    const struct cli_profile *profile = &writer->profile;
    const uint64_t *counts = totals->counts;
    json_t *partitions = json_array();
    for (const char *const *name = profile->qos.partitions; *name; name++)
        json_array_append_new(partitions, cli_json_text(*name));
    double span = seconds(totals->last - totals->first);
    return json_pack(
        "{so so so sb sb ss ss so sI sI sf sI sI sI sI sI}", "topic", cli_json_text(profile->topic),
        "writer", cli_json_text(writer->name), "type", cli_json_text(profile->type->name), "keyed",
        profile->type->keyed, "type_known", profile->saved_type.size > 0, "reliability",
        profile->qos.reliability == BORA_BEST_EFFORT ? "BEST_EFFORT" : "RELIABLE", "durability",
        durabilities[bora_min(profile->qos.durability, BORA_PERSISTENT)], "partitions", partitions,
        "samples", (json_int_t)counts[CLI_EVENT_DATA], "bytes", (json_int_t)totals->bytes, "rate",
        span > 0 ? (double)(counts[CLI_EVENT_DATA] - 1) / span : 0, "disposed",
        (json_int_t)counts[CLI_EVENT_DISPOSED], "unregistered",
        (json_int_t)counts[CLI_EVENT_UNREGISTERED], "lost", (json_int_t)counts[CLI_EVENT_LOST],
        "dropped", (json_int_t)counts[CLI_EVENT_DROPPED], "first_sequence",
        (json_int_t)totals->first_sequence);
}

static int by_topic(const void *one, const void *other, void *context)
{
    const struct cli_recorded_writer *writers = context;
    size_t a = *(const size_t *)one, b = *(const size_t *)other;
    int order = strcmp(writers[a].profile.topic, writers[b].profile.topic);
    return order ? order : (a > b) - (a < b);
}

static json_t *describe_bag(const struct cli_bag *bag, const struct totals *totals)
{
    size_t *order = cli_need(calloc(bag->writer_count + 1, sizeof *order));
    for (size_t i = 0; i < bag->writer_count; i++)
        order[i] = i;
    qsort_r(order, bag->writer_count, sizeof *order, by_topic, bag->writers);
    json_t *writers = json_array();
    uint64_t samples = 0;
    bora_timestamp first = INT64_MAX, last = 0;
    for (size_t i = 0; i < bag->writer_count; i++) {
        json_array_append_new(writers, describe_writer(&bag->writers[order[i]], &totals[order[i]]));
        samples += totals[i].counts[CLI_EVENT_DATA];
        first = totals[i].counts[CLI_EVENT_DATA] ? bora_shorter(first, totals[i].first) : first;
        last = bora_longer(last, totals[i].last);
    }
    free(order);
    return json_pack(
        "{so so sf sI so}", "format", bag->version ? json_integer(bag->version) : json_null(),
        "start", samples ? json_real(seconds(first)) : json_null(), "duration",
        samples ? seconds(last - first) : 0, "samples", (json_int_t)samples, "writers", writers);
}

static double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_writer(const json_t *writer)
{
    const json_t *name;
    size_t i;
    if (*cli_text_of(writer, "writer"))
        cli_print(CLI_FAINT, "  writer %s\n", cli_text_of(writer, "writer"));
    cli_print(CLI_PLAIN, "    %s, %s, %s", cli_text_of(writer, "type"),
              cli_text_of(writer, "reliability"), cli_text_of(writer, "durability"));
    json_array_foreach(json_object_get(writer, "partitions"), i, name) {
        cli_print(CLI_PLAIN, ", partition '%s'", json_string_value(name));
    }
    double samples = number_of(writer, "samples");
    printf("\n    %.0f sample%s, %.0f bytes", samples, cli_plural((size_t)samples),
           number_of(writer, "bytes"));
    if (number_of(writer, "rate") > 0)
        printf(", %.1f Hz", number_of(writer, "rate"));
    static const char *const counts[] = {"disposed", "unregistered", "lost", "dropped"};
    for (i = 0; i < BORA_LENGTH(counts); i++)
        if (number_of(writer, counts[i]) > 0)
            printf(", %.0f %s", number_of(writer, counts[i]), counts[i]);
    if (number_of(writer, "first_sequence") > 1)
        printf("; it had written %.0f before", number_of(writer, "first_sequence") - 1);
    putchar('\n');
}

static void print_bag(const json_t *bag)
{
    double samples = number_of(bag, "samples");
    time_t start = (time_t)number_of(bag, "start");
    char date[64];
    strftime(date, sizeof date, " from %F %T %Z", localtime_r(&start, &(struct tm){0}));
    printf("%s of %.0f sample%s over %.3f s%s\n",
           number_of(bag, "format") > 0 ? "A recording" : "A ROS 2 bag", samples,
           cli_plural((size_t)samples), number_of(bag, "duration"), samples > 0 ? date : "");
    const json_t *writer;
    const char *topic = NULL;
    size_t i;
    json_array_foreach(json_object_get(bag, "writers"), i, writer) {
        if (!topic || strcmp(topic, cli_text_of(writer, "topic")) != 0)
            cli_print(CLI_BOLD, "%s\n", topic = cli_text_of(writer, "topic"));
        print_writer(writer);
    }
}

static int run(const struct cli_arguments *arguments)
{
    struct cli_bag bag;
    bool sound = cli_bag_open(&bag, arguments->operands[0]);
    struct totals *totals = cli_need(calloc(bag.writer_count + 1, sizeof *totals));
    sound = sound && cli_bag_read(&bag, NULL, CLI_SIZES_ONLY, add_event, totals) && !cli_stopping();
    json_t *description = sound ? describe_bag(&bag, totals) : NULL;
    if (sound && arguments->json)
        cli_print_json(json_incref(description));
    else if (sound)
        print_bag(description);
    json_decref(description);
    free(totals);
    cli_bag_close(&bag);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command cli_info = {
    .name = "info",
    .summary = "show what a recording holds",
    .description = "Lists the topics and writers of a file from bora record, or of a ROS 2 bag, "
                   "with how many samples each has and how many the recorder missed. It works on "
                   "a file that is still being recorded, and uses no network.",
    .operands = "FILE",
    .lists = true,
    .examples =
        (const struct cli_example[]){
            {"bora info run.db3", "Its topics, rates and losses."},
            {"bora info run.db3 --json | jq -e 'all(.writers[]; .lost + .dropped == 0)'",
             "Fails if anything was missed."},
            {0},
        },
    .run = run,
};
