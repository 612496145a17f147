/* bora echo: a topic's samples, as lines of JSON. */
#include "api/cli/sample/sample.h"
#include "api/cli/topic/subscription.h"

#include <inttypes.h>

static void print_data(const struct cli_arrival *arrival)
{
    struct cli_source *source = arrival->source;
    if (source->type &&
        cli_print_sample(stdout, source->type, arrival->bytes, arrival->size, false))
        return;
    cli_print_hex(stdout, arrival->bytes, arrival->size);
    if (source->type && !source->state) {
        source->state = cli_need(malloc(1)); /* to say it once */
        cli_note("writer %s sends what cannot be read as %s; that is shown in hexadecimal",
                 source->guid, source->type->name);
    }
}

/* Cyclone DDS 0.10 leaves the headers out of a key, and that could pass for another. */
static void print_key(const struct cli_arrival *arrival)
{
    const struct bora_model_type *type = arrival->source->type;
    bool decodable = type && type->keyed && (type->flat_key || !arrival->source->old_cyclone);
    if (!arrival->size)
        fputs("null", stdout);
    else if (!decodable || !cli_print_sample(stdout, type, arrival->bytes, arrival->size, true))
        cli_print_hex(stdout, arrival->bytes, arrival->size);
}

static void print_with_info(const struct cli_arrival *arrival)
{
    static const char *const events[] = {[BORA_SAMPLE_DATA] = "data",
                                         [BORA_SAMPLE_DISPOSED] = "disposed",
                                         [BORA_SAMPLE_UNREGISTERED] = "unregistered"};
    const bora_sample_info *info = &arrival->info;
    printf("{\"event\":\"%s\",\"writer\":\"%s\",\"sequence\":%" PRIu64 ",\"lost\":%" PRIu32
           ",\"time\":",
           events[info->kind], arrival->source->guid, info->sequence, info->lost);
    if (info->source_time < 0)
        fputs("null", stdout);
    else
        printf("%" PRId64 ".%09" PRId64, info->source_time / BORA_SECONDS(1),
               info->source_time % BORA_SECONDS(1));
    fputs(info->kind == BORA_SAMPLE_DATA ? ",\"data\":" : ",\"key\":", stdout);
    (info->kind == BORA_SAMPLE_DATA ? print_data : print_key)(arrival);
    putchar('}');
}

static int run(const struct cli_arguments *arguments)
{
    struct cli_subscription *subscription;
    int status = cli_subscribe(arguments, CLI_CONTENT, &subscription);
    if (status)
        return status;
    bool with_info = cli_flag(arguments, "info");
    uint64_t wanted = (uint64_t)cli_number(arguments, "count", 0), shown = 0, lost = 0;
    struct cli_arrival arrival;
    while ((!wanted || shown < wanted) && cli_next_arrival(subscription, BORA_FOREVER, &arrival)) {
        bool has_data = arrival.info.kind == BORA_SAMPLE_DATA;
        lost += arrival.info.lost;
        shown += has_data;
        if (!has_data && !with_info)
            continue;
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
        "writers, and suits its QoS and partition to each. The type comes from the writer, or from "
        "--idl; with neither, a sample is a string of hexadecimal digits.\n"
        "It never holds a writer up: samples that the output cannot take in time are left out, and "
        "counted on stderr.",
    .operands = "TOPIC",
    .least_operands = 1,
    .most_operands = 1,
    .lists = true,
    .options =
        (const struct cli_option[]){
            {"count", CLI_INTEGER, "N", "stop after this many samples", 1, 1e15, 'n'},
            {"info", CLI_FLAG, NULL,
             "add each sample's writer, number and time, and show instances being disposed"},
            CLI_SUBSCRIPTION_OPTIONS,
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora echo Demo/SensorData --count 1", "One sample."},
            {"bora echo Demo/SensorData | jq .temperature", "One member of each."},
            {"bora echo /imu --port udp:eth0 --idl /opt/ros/jazzy/share/sensor_msgs/msg/Imu.msg",
             "A ROS 2 topic whose writer does not tell its type."},
            {0},
        },
    .run = run,
};
