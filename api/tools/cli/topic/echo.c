/* bora echo: a topic's samples, as lines of JSON. */
#include "api/tools/cli/topic/json_change.h"
#include "api/tools/cli/topic/subscription.h"

#include <inttypes.h>

static void print_data(const struct cli_arrival *arrival)
{
    struct cli_source *source = arrival->source;
    if (source->type &&
        cli_print_sample(stdout, source->type, arrival->bytes, arrival->size, false))
        return;
    cli_print_hex(stdout, arrival->bytes, arrival->size);
    if (source->type && !source->state) {
        source->state = cli_need(malloc(1)); /* marks that this has been said */
        cli_note("writer %s sends what cannot be read as %s; that is shown in hexadecimal",
                 source->name.text, source->type->name);
    }
}

/* A peer with BORA_PEER_FLATTENS_KEYS leaves the headers out of a key, so its keys could be misread
 * as other values. */
static void print_key(const struct cli_arrival *arrival)
{
    const struct bora_model_type *type = arrival->source->type;
    bool decodable = type && type->keyed && (type->flat_key || !arrival->source->old_objects);
    if (arrival->size && decodable &&
        cli_print_sample(stdout, type, arrival->bytes, arrival->size, true))
        return;
    if (arrival->size)
        cli_print_hex(stdout, arrival->bytes, arrival->size);
    else
        fputs("null", stdout);
    const uint8_t *hash = arrival->info.key_hash, zeros[BORA_KEY_HASH_SIZE] = {0};
    if (memcmp(hash, zeros, sizeof zeros) != 0 || (!arrival->size && type && type->keyed)) {
        fputs(",\"key_hash\":", stdout);
        cli_print_hex(stdout, hash, sizeof zeros);
    }
}

static void print_text(const json_t *text)
{
    cli_put_json_text(stdout, json_string_value(text), json_string_length(text));
}

static void print_origin(const struct cli_source *source)
{
    json_t *program = cli_json_text(source->program.text), *name;
    printf("\"writer\":\"%s\",\"program\":", source->guid);
    print_text(program);
    json_decref(program);
    fputs(",\"partitions\":[", stdout);
    size_t i;
    json_array_foreach(source->partitions, i, name) {
        fputs(i ? "," : "", stdout);
        print_text(name);
    }
    putchar(']');
}

static void print_with_info(const struct cli_arrival *arrival)
{
    const bora_sample_info *info = &arrival->info;
    printf("{\"event\":\"%s\",", cli_event_names[info->kind]);
    print_origin(arrival->source);
    printf(",\"sequence\":%" PRIu64 ",\"lost\":%" PRIu32 ",\"time\":", info->sequence, info->lost);
    if (info->source_time < 0)
        fputs("null", stdout);
    else
        printf("%" PRId64 ".%09" PRId64, info->source_time / BORA_SECONDS(1),
               info->source_time % BORA_SECONDS(1));
    fputs(info->kind == BORA_SAMPLE_DATA ? ",\"data\":" : ",\"key\":", stdout);
    (info->kind == BORA_SAMPLE_DATA ? print_data : print_key)(arrival);
    putchar('}');
}

static void note_mixing(const struct cli_source *one, const struct cli_source *other)
{
    cli_note("these samples are from more than one writer: %s in %s, and %s in %s; --info tells "
             "them apart",
             one->name.text, one->where, other->name.text, other->where);
}

static int run(const struct cli_arguments *arguments)
{
    bool with_info = cli_flag(arguments, "info"), mixed = false;
    struct cli_subscription *subscription;
    int status = cli_subscribe(arguments, CLI_CONTENT, with_info, &subscription);
    if (status)
        return status;
    const struct cli_source *first = NULL;
    uint64_t wanted = (uint64_t)cli_number(arguments, "count", 0), shown = 0, lost = 0;
    struct cli_arrival arrival;
    while ((!wanted || shown < wanted) && cli_next_arrival(subscription, BORA_NEVER, &arrival)) {
        bool has_data = arrival.info.kind == BORA_SAMPLE_DATA;
        lost += arrival.info.lost;
        shown += has_data;
        if (!has_data && !with_info)
            continue;
        first = first ? first : arrival.source;
        if (!with_info && !mixed && (mixed = arrival.source != first))
            note_mixing(first, arrival.source);
        (with_info ? print_with_info : print_data)(&arrival);
        putchar('\n');
    }
    cli_flush();
    if (lost)
        cli_note("%" PRIu64 " samples were lost on the way", lost);
    return cli_unsubscribe(subscription);
}

const struct cli_command cli_echo = {
    .name = "echo",
    .summary = "print a topic's samples as JSON",
    .description =
        "Prints each sample on a topic as a line of JSON, which bora pub takes back. It waits for "
        "writers, and suits its QoS to each. The type comes from the writer, or from "
        "--idl; with neither, a sample is a string of hexadecimal digits.\n"
        "Without --partition or --info it keeps to one partition: the default one if a writer is "
        "there, or else the one that all writers are in. If there is none, it fails and lists "
        "them.\n"
        "It never holds a writer up: samples that the output cannot take in time are left out, and "
        "counted on stderr.",
    .operands = "TOPIC",
    .lists = true,
    .options =
        (const struct cli_option[]){
            {"count", CLI_INTEGER, "N", "stop after this many samples", 1, 1e15, 'n'},
            {"info", CLI_FLAG, NULL,
             "add each sample's writer, partitions, number and time, and show instances being "
             "disposed"},
            CLI_SUBSCRIPTION_OPTIONS,
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora echo Demo/SensorData --count 1", "One sample."},
            {"bora echo Demo/SensorData | jq .temperature", "One member of each."},
            {"bora echo Demo/SensorData --partition robot2", "One robot's samples."},
            {"bora echo /imu --port udp:eth0 --idl /opt/ros/jazzy/share/sensor_msgs/msg/Imu.msg",
             "A ROS 2 topic whose writer does not tell its type."},
            {0},
        },
    .run = run,
};
