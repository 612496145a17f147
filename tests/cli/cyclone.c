/* A Cyclone DDS program with any endpoints. Usage: cli-cyclone DOMAIN ENDPOINT...
 *
 * An ENDPOINT is writer|reader,TOPIC,TYPE[,WORD]..., with a TYPE from types.idl. Writers of Command
 * write one every 10 ms, or only one if they are durable, and dispose it on SIGUSR1. It prints:
 *   ready | matched TOPIC N | incompatible TOPIC | sample TOPIC JOINT SERIAL SPEED NOTE GAIT BYTES
 *   | ended TOPIC KEY disposed|unregistered
 */
#include "types.h"

#include <dds/dds.h>
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ENDPOINTS 64

struct endpoint {
    const char *topic;
    dds_topic_descriptor_t type;
    dds_entity_t entity;
    bool writes, of_commands, durable;
    int matched;
    uint32_t blob_size;
    uint64_t written;
};

static dds_return_t check(dds_return_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

static dds_topic_descriptor_t type_named(const char *name)
{
    const dds_topic_descriptor_t *types[] = {
        &robot_Command_desc, &robot_Level_desc, &robot_RealLevel_desc, &robot_KeyedLevel_desc,
        &robot_Open_desc,    &robot_Wider_desc, &robot_OpenKeyed_desc};
    for (size_t i = 0; name && i < sizeof types / sizeof(void *); i++)
        if (strcmp(types[i]->m_typename + strlen("robot::"), name) == 0)
            return *types[i];
    errx(EXIT_FAILURE, "no such type");
}

static void strip_information(dds_topic_descriptor_t *type, const char *name)
{
    dds_topic_descriptor_t plain = {.m_size = type->m_size,
                                    .m_align = type->m_align,
                                    .m_flagset = type->m_flagset & ~DDS_TOPIC_XTYPES_METADATA,
                                    .m_nkeys = type->m_nkeys,
                                    .m_typename = name,
                                    .m_keys = type->m_keys,
                                    .m_nops = type->m_nops,
                                    .m_ops = type->m_ops,
                                    .m_meta = ""};
    memcpy(type, &plain, sizeof plain);
}

static void obey(struct endpoint *endpoint, dds_qos_t *qos, char *word)
{
    const char *name = strsep(&word, "="), *value = word ? word : "";
    long number = strtol(value, NULL, 10);
#define IS(text) (strcmp(name, text) == 0)
    if (IS("reliable") || IS("best_effort"))
        dds_qset_reliability(
            qos, IS("reliable") ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT,
            DDS_SECS(30));
    else if (IS("durable"))
        dds_qset_durability(qos, DDS_DURABILITY_TRANSIENT_LOCAL);
    else if (IS("deadline"))
        dds_qset_deadline(qos, DDS_MSECS(number));
    else if (IS("budget"))
        dds_qset_latency_budget(qos, DDS_MSECS(number));
    else if (IS("exclusive"))
        dds_qset_ownership(qos, DDS_OWNERSHIP_EXCLUSIVE);
    else if (IS("manual"))
        dds_qset_liveliness(qos, DDS_LIVELINESS_MANUAL_BY_TOPIC, DDS_MSECS(number));
    else if (IS("by_source"))
        dds_qset_destination_order(qos, DDS_DESTINATIONORDER_BY_SOURCE_TIMESTAMP);
    else if (IS("coherent"))
        dds_qset_presentation(qos, DDS_PRESENTATION_TOPIC, true, false);
    else if (IS("group"))
        dds_qset_presentation(qos, DDS_PRESENTATION_GROUP, true, true);
    else if (IS("partition"))
        dds_qset_partition1(qos, value);
    else if (IS("xcdr"))
        dds_qset_data_representation(
            qos, 1,
            &(dds_data_representation_id_t){number == 1 ? DDS_DATA_REPRESENTATION_XCDR1
                                                        : DDS_DATA_REPRESENTATION_XCDR2});
    else if (IS("validate"))
        dds_qset_type_consistency(qos, DDS_TYPE_CONSISTENCY_ALLOW_TYPE_COERCION, true, true, false,
                                  false, true);
    else if (IS("only_name"))
        strip_information(&endpoint->type, value);
    else if (IS("blob"))
        endpoint->blob_size = (uint32_t)number;
    else
        errx(EXIT_FAILURE, "unknown word '%s'", name);
    endpoint->durable |= IS("durable");
}

static void open_endpoint(struct endpoint *endpoint, dds_entity_t participant, char *words)
{
    endpoint->writes = strcmp(strsep(&words, ","), "writer") == 0;
    endpoint->topic = strsep(&words, ",");
    dds_topic_descriptor_t type = type_named(strsep(&words, ","));
    memcpy(&endpoint->type, &type, sizeof type);
    endpoint->of_commands = type.m_ops == robot_Command_desc.m_ops;
    dds_qos_t *qos = dds_create_qos();
    dds_qset_history(qos, DDS_HISTORY_KEEP_ALL, 0);
    if (endpoint->writes)
        obey(endpoint, qos, (char[]){"reliable"});
    while (words)
        obey(endpoint, qos, strsep(&words, ","));
    dds_entity_t topic =
        check(dds_create_topic(participant, &endpoint->type, endpoint->topic, NULL, NULL));
    dds_entity_t group = check(
        (endpoint->writes ? dds_create_publisher : dds_create_subscriber)(participant, qos, NULL));
    endpoint->entity =
        check((endpoint->writes ? dds_create_writer : dds_create_reader)(group, topic, qos, NULL));
    dds_delete_qos(qos);
}

static void write_command(struct endpoint *endpoint, bool disposes)
{
    static uint8_t blob[1 << 20] = {1, 2, 255};
    robot_Command command = {.joint = 7,
                             .serial = endpoint->written,
                             .speed = -0.25,
                             .note = "é \"\033[2J\"",
                             .gait = robot_WALK,
                             .blob = {0, endpoint->blob_size ? endpoint->blob_size : 3, blob}};
    if (disposes)
        check(dds_dispose(endpoint->entity, &command));
    else if (!endpoint->durable || !endpoint->written)
        check(dds_write(endpoint->entity, &command));
    endpoint->written++;
}

static void take_samples(const struct endpoint *endpoint)
{
    dds_sample_info_t info;
    for (void *loan = NULL; check(dds_take(endpoint->entity, &loan, &info, 1, 1)); loan = NULL) {
        const robot_Command *command = loan;
        if (info.instance_state != DDS_IST_ALIVE) /* each keyed type starts with its key */
            printf("ended %s %" PRId32 " %s\n", endpoint->topic, *(int32_t *)loan,
                   info.instance_state == DDS_IST_NOT_ALIVE_DISPOSED ? "disposed" : "unregistered");
        if (info.valid_data && endpoint->of_commands)
            printf("sample %s %" PRId32 " %" PRIu64 " %g '%s' %d %" PRIu32 "\n", endpoint->topic,
                   command->joint, command->serial, command->speed, command->note, command->gait,
                   command->blob._length);
        check(dds_return_loan(endpoint->entity, &loan, 1));
    }
}

static void report_writer(struct endpoint *writer)
{
    dds_offered_incompatible_qos_status_t refused;
    check(dds_get_offered_incompatible_qos_status(writer->entity, &refused));
    if (refused.total_count_change)
        printf("incompatible %s\n", writer->topic);
}

static void report_reader(struct endpoint *reader)
{
    dds_requested_incompatible_qos_status_t refused;
    check(dds_get_requested_incompatible_qos_status(reader->entity, &refused));
    int matched = check(dds_get_matched_publications(reader->entity, NULL, 0));
    if (matched != reader->matched)
        printf("matched %s %d\n", reader->topic, reader->matched = matched);
    if (refused.total_count_change)
        printf("incompatible %s\n", reader->topic);
    if (reader->type.m_nkeys)
        take_samples(reader);
}

int main(int argc, char **argv)
{
    static struct endpoint endpoints[MOST_ENDPOINTS];
    if (argc < 2 || argc - 2 > MOST_ENDPOINTS)
        errx(EXIT_FAILURE, "usage: cli-cyclone DOMAIN ENDPOINT...");
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setlinebuf(stdout);
    dds_entity_t participant =
        check(dds_create_participant((dds_domainid_t)strtoul(argv[1], NULL, 10), NULL, NULL));
    for (int i = 2; i < argc; i++)
        open_endpoint(&endpoints[i - 2], participant, argv[i]);
    puts("ready");
    for (int signal;
         (signal = sigtimedwait(&signals, NULL, &(struct timespec){0, DDS_MSECS(10)})) != SIGINT;) {
        for (struct endpoint *endpoint = endpoints; endpoint < endpoints + argc - 2; endpoint++) {
            (endpoint->writes ? report_writer : report_reader)(endpoint);
            if (endpoint->writes && endpoint->of_commands)
                write_command(endpoint, signal == SIGUSR1);
        }
    }
    check(dds_delete(DDS_CYCLONEDDS_HANDLE));
    return EXIT_SUCCESS;
}
