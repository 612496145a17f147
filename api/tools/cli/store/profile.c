#include "api/tools/cli/store/profile.h"

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/partitions.h"

#include <errno.h>

/* The numbers of a saved QoS. Each has the same name in bora_AnnouncedQos and in bora_qos, and is
 * left out if it is zero, so that a policy can be added without changing any file's format. */
#define NUMBERS(X)        \
    X(reliability)        \
    X(durability)         \
    X(history)            \
    X(depth)              \
    X(durability_depth)   \
    X(liveliness)         \
    X(liveliness_lease)   \
    X(ownership)          \
    X(ownership_strength) \
    X(destination_order)  \
    X(access_scope)       \
    X(coherent_access)    \
    X(ordered_access)     \
    X(transport_priority) \
    X(deadline)           \
    X(latency_budget)     \
    X(lifespan)

/* The same, of bora_EndpointDetails. */
#define SERVICE_NUMBERS(X)   \
    X(service_cleanup_delay) \
    X(service_max_samples) X(service_max_instances) X(service_max_samples_per_instance)

#define OCTETS(X) X(user_data) X(topic_data) X(group_data)

/* JSON strings are UTF-8, and a peer's names need not be. So each byte is saved as the character of
 * that number, which leaves ASCII as it is. */
static json_t *save_octets(const void *octets, size_t size)
{
    char *text = cli_need(malloc(2 * size + 1)), *end = text;
    for (const uint8_t *at = octets; size--; at++) {
        if (*at >= 0x80)
            *end++ = (char)(0xc0 | *at >> 6);
        *end++ = (char)(*at >= 0x80 ? *at & 0xbf : *at);
    }
    json_t *string = json_stringn(text, (size_t)(end - text));
    free(text);
    return string;
}

/* Turns such a string back into its bytes, which it then owns. */
static bora_bytes restore_octets(json_t *string)
{
    if (!json_is_string(string))
        return (bora_bytes){"", 0};
    const uint8_t *text = (const uint8_t *)json_string_value(string);
    size_t length = json_string_length(string), size = 0;
    char *octets = cli_need(malloc(length + 1));
    for (size_t i = 0; i < length; i += 1 + (text[i] >= 0x80))
        octets[size++] = (char)(text[i] >= 0x80 ? text[i] << 6 | (text[i + 1] & 0x3f) : text[i]);
    json_string_setn_nocheck(string, octets, size);
    free(octets);
    return (bora_bytes){json_string_value(string), size};
}

static void save_number(json_t *saved, const char *name, int64_t number)
{
    if (number)
        json_object_set_new(saved, name, json_integer(number));
}

static char *save_qos(const bora_EndpointDetails *writer)
{
    const bora_AnnouncedQos *qos = &writer->endpoint.qos;
    json_t *saved = json_object(), *partitions = json_array();
#define SAVE_NUMBER(name) save_number(saved, #name, qos->name);
    NUMBERS(SAVE_NUMBER)
#define SAVE_DETAIL(name) save_number(saved, #name, writer->name);
    SERVICE_NUMBERS(SAVE_DETAIL)
    save_number(saved, "representation", qos->xcdr2 ? BORA_XCDR2 : BORA_XCDR1);
    save_number(saved, "encoding", writer->encoding);
#define SAVE_OCTETS(name)  \
    if (qos->name._length) \
        json_object_set_new(saved, #name, save_octets(qos->name._buffer, qos->name._length));
    OCTETS(SAVE_OCTETS)
    for (uint32_t i = 0; i < qos->partitions._length; i++) {
        const char *name = qos->partitions._buffer[i];
        json_array_append_new(partitions, save_octets(name, strlen(name)));
    }
    json_object_set_new(saved, "partitions", partitions);
    char *text = cli_need(json_dumps(saved, JSON_COMPACT | JSON_SORT_KEYS));
    json_decref(saved);
    return text;
}

static void restore_qos(struct cli_profile *profile, json_t *saved)
{
    bora_qos *qos = &profile->qos;
#define RESTORE_NUMBER(name) \
    qos->name = (__typeof__(qos->name))json_integer_value(json_object_get(saved, #name));
    NUMBERS(RESTORE_NUMBER)
    SERVICE_NUMBERS(RESTORE_NUMBER)
    RESTORE_NUMBER(representation)
    profile->encoding = (uint32_t)json_integer_value(json_object_get(saved, "encoding"));
#define RESTORE_OCTETS(name) qos->name = restore_octets(json_object_get(saved, #name));
    OCTETS(RESTORE_OCTETS)
    json_t *names = json_object_get(saved, "partitions");
    const char **partitions = cli_need(calloc(json_array_size(names) + 1, sizeof(char *)));
    for (size_t i = 0; i < json_array_size(names); i++)
        partitions[i] = restore_octets(json_array_get(names, i)).data;
    qos->partitions = partitions;
}

bool cli_profile_restore(struct cli_profile *profile, const char *topic, const char *type_name,
                         bool keyed, bora_bytes saved_type, const char *saved_qos)
{
    *profile = (struct cli_profile){.json = json_loads(saved_qos, JSON_ALLOW_NUL, NULL)};
    if (!json_is_object(profile->json) ||
        bora_type_restore(type_name, keyed, saved_type, &profile->type) < 0) {
        cli_profile_free(profile);
        return false;
    }
    restore_qos(profile, profile->json);
    profile->topic = cli_format("%s", topic);
    profile->saved_qos = cli_format("%s", saved_qos);
    void *copy = cli_need(malloc(saved_type.size + 1));
    if (saved_type.size)
        memcpy(copy, saved_type.data, saved_type.size);
    profile->saved_type = (bora_bytes){copy, saved_type.size};
    return true;
}

bool cli_take_publication(bora_reader *reader, bora_EndpointDetails *writer, bool *present)
{
    bora_loan loan;
    if (bora_take_loans(reader, &loan, 1) <= 0)
        return false;
    *present = loan.info.kind == BORA_SAMPLE_DATA;
    if (*present && bora_EndpointDetails_from_loan(&loan, writer) < 0)
        cli_need(NULL);
    /* A key of 16 bytes is its own hash. */
    memcpy(writer->endpoint.guid, loan.info.key_hash, sizeof writer->endpoint.guid);
    bora_return_loans(reader, &loan, 1);
    return true;
}

int cli_profile_learn(struct cli_profile *profile, bora_participant *participant,
                      const bora_EndpointDetails *writer)
{
    const bora_EndpointData *data = &writer->endpoint;
    bora_guid guid;
    memcpy(guid.bytes, data->guid, sizeof guid.bytes);
    bora_bytes type;
    int result;
    do
        result = bora_type_learn(participant, guid, BORA_MS(100), &type);
    while (result == -ETIMEDOUT && !cli_stopping());
    char *qos = save_qos(writer);
    /* What has just been saved can fail to be restored only for want of memory. */
    if (!cli_profile_restore(profile, data->topic_name, data->type_name, data->keyed, type, qos))
        cli_need(NULL);
    free(qos);
    free((void *)type.data);
    return result;
}

void cli_profile_free(struct cli_profile *profile)
{
    free(profile->topic);
    bora_type_free(profile->type);
    free((void *)profile->qos.partitions);
    free((void *)profile->saved_type.data);
    free(profile->saved_qos);
    json_decref(profile->json);
    *profile = (struct cli_profile){0};
}

bool cli_profile_equal(const struct cli_profile *one, const struct cli_profile *other)
{
    return strcmp(one->topic, other->topic) == 0 &&
           strcmp(one->type->name, other->type->name) == 0 &&
           one->type->keyed == other->type->keyed &&
           strcmp(one->saved_qos, other->saved_qos) == 0 &&
           one->saved_type.size == other->saved_type.size &&
           memcmp(one->saved_type.data, other->saved_type.data, one->saved_type.size) == 0;
}

int cli_profile_read(const struct cli_profile *profile, bora_participant *participant,
                     bora_reader_options options, bora_topic **topic, bora_reader **reader)
{
    const char *first = *profile->qos.partitions ? *profile->qos.partitions : "";
    char partition[BORA_MAX_PARTITION_BYTES];
    cli_meet_in_partition(
        (const char *[]){NULL},
        &(struct bora_endpoint_qos){.partitions = first, .partitions_size = strlen(first) + 1},
        partition);
    options.instance_events = true;
    options.qos.reliability = profile->qos.reliability;
    /* A callback needs no history, and one that keeps all would hold writers back while it waits to
     * hear of a durability service. */
    options.qos.history = options.on_sample ? BORA_KEEP_LAST : BORA_KEEP_ALL;
    options.qos.every_owner = profile->type->keyed && !profile->saved_type.size;
    options.qos.latency_budget = BORA_FOREVER;
    options.qos.ownership = profile->qos.ownership;
    options.qos.partitions = *partition ? (const char *[]){partition, NULL} : NULL;
    *reader = NULL;
    /* Joining the topic's group would change how writers send to its other readers. */
    int result = bora_topic_create(participant, profile->topic, profile->type,
                                   &(bora_topic_options){.fan_out = BORA_UNICAST}, topic);
    if (result == 0 && (result = bora_reader_create(*topic, &options, reader)) < 0) {
        bora_topic_delete(*topic);
        *topic = NULL;
    }
    return result;
}

bora_qos cli_within_limits(bora_qos qos)
{
    qos.deadline = qos.deadline ? bora_longer(qos.deadline, BORA_US(100)) : 0;
    qos.liveliness_lease = qos.liveliness_lease ? bora_longer(qos.liveliness_lease, BORA_MS(1)) : 0;
    for (bora_bytes **data =
             (bora_bytes *[]){&qos.user_data, &qos.topic_data, &qos.group_data, NULL};
         *data; data++)
        (*data)->size = (*data)->size > BORA_MAX_USER_DATA ? 0 : (*data)->size;
    return qos;
}
