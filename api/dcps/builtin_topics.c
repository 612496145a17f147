#include "api/dcps/builtin_topics.h"

#include "api/dcps/discovered.h"
#include "api/dcps/group.h"
#include "api/dcps/writer.h"
#include "engine/discovery/encodings.h"
#include "engine/discovery/listener.h"

#include <bora/builtin.h>

#define TOPICS 4
#define RETRY_DELAY BORA_MILLISECOND

/* A sample, or the GUID of an entity that has gone, which is waiting for room in its writer. */
struct item {
    struct item *next;
    bora_builtin_kind kind;
    bool present;
    size_t size;
    uint8_t payload[];
};

struct bora_builtin_topics {
    bora_writer *writers[TOPICS];
    struct bora_discovery_listener listener;
    struct bora_context *context; /* control's; its lock guards all of this */
    struct item *first;
    struct item **end;
    struct bora_job flush;
    struct bora_timer retry;
};

static const struct {
    const char *name;
    const bora_type *type;
    const bora_type *written_as; /* if that is another, which starts with `type` */
} topics[TOPICS] = {
    [BORA_DCPS_PARTICIPANTS] = {"DCPSParticipant", &bora_ParticipantData_type},
    [BORA_DCPS_PUBLICATIONS] = {"DCPSPublication", &bora_EndpointData_type,
                                &bora_EndpointDetails_type},
    [BORA_DCPS_SUBSCRIPTIONS] = {"DCPSSubscription", &bora_EndpointData_type,
                                 &bora_EndpointDetails_type},
    [BORA_DCPS_TOPICS] = {"DCPSTopic", &bora_TopicData_type},
};

static int write_item(bora_writer *writer, const struct item *item)
{
    if (item->present)
        return bora_write_payload(writer, item->payload, item->size, BORA_TIMESTAMP_NOW);
    bora_EndpointData key = {0}; /* all the types have just the GUID as their key, at their start */
    memcpy(key.guid, item->payload, sizeof key.guid);
    return bora_unregister(writer, &key);
}

static void drop_first(struct bora_builtin_topics *builtin)
{
    struct item *item = builtin->first;
    if (!(builtin->first = item->next))
        builtin->end = &builtin->first;
    free(item);
}

/* Whoever holds control's lock runs this, so the thread's own last error must survive. */
static void flush(struct bora_job *job, struct bora_context *context)
{
    struct bora_builtin_topics *builtin = BORA_CONTAINER(job, struct bora_builtin_topics, flush);
    struct bora_error last_error = *bora_thread_error();
    while (builtin->first &&
           write_item(builtin->writers[builtin->first->kind], builtin->first) != -ENOBUFS)
        drop_first(builtin);
    *bora_thread_error() = last_error;
    if (builtin->first)
        bora_timer_reduce(&context->timers, &builtin->retry, bora_after(context->now, RETRY_DELAY));
}

static void retry(struct bora_timer *timer, struct bora_context *context)
{
    bora_schedule(context, &BORA_CONTAINER(timer, struct bora_builtin_topics, retry)->flush);
}

/* `sample` is NULL if the entity has gone. */
static void add_item(struct bora_builtin_topics *builtin, bora_builtin_kind kind,
                     const uint8_t *guid, const void *sample)
{
    const bora_type *type = topics[kind].written_as ? topics[kind].written_as : topics[kind].type;
    size_t size = sample ? type->measure(sample, BORA_XCDR1) : BORA_GUID_SIZE;
    struct item *item = size ? malloc(sizeof *item + size) : NULL;
    if (!item) {
        bora_count(builtin->context, BORA_COUNT_OVER_LIMIT);
        return;
    }
    *item = (struct item){.kind = kind, .present = sample, .size = size};
    if (sample)
        type->encode(sample, BORA_XCDR1, item->payload, size, (uint8_t[BORA_KEY_HASH_SIZE]){0});
    else
        memcpy(item->payload, guid, size);
    *builtin->end = item;
    builtin->end = &item->next;
    bora_schedule(builtin->context, &builtin->flush);
}

#define LEND_OCTETS(sequence, octets) \
    ((sequence)._length = (uint32_t)(octets).size, (sequence)._buffer = (uint8_t *)(octets).bytes)

static void on_participant(struct bora_discovery_listener *listener,
                           const struct bora_participant_facts *facts, bool present)
{
    bora_ParticipantData data = {.vendor = {(uint8_t)(facts->vendor >> 8), (uint8_t)facts->vendor}};
    bora_guid_store(data.guid, &(struct bora_rtps_guid){*facts->prefix, BORA_ENTITY_PARTICIPANT});
    LEND_OCTETS(data.user_data, facts->user_data);
    add_item(BORA_CONTAINER(listener, struct bora_builtin_topics, listener), BORA_DCPS_PARTICIPANTS,
             data.guid, present ? &data : NULL);
}

static bora_AnnouncedQos describe_qos(const struct bora_endpoint_qos *qos, char **partitions)
{
    bora_AnnouncedQos data = {.reliability = qos->reliable ? BORA_RELIABLE : BORA_BEST_EFFORT,
                              .durability = qos->durability,
                              .history = qos->keep_all ? BORA_KEEP_ALL : BORA_KEEP_LAST,
                              .depth = qos->keep_all ? 0 : qos->depth,
                              .durability_depth =
                                  qos->durable_depth ? qos->durable_depth : BORA_DEPTH_ALL,
                              .liveliness = qos->liveliness,
                              .ownership = qos->ownership,
                              .ownership_strength = qos->strength,
                              .destination_order = qos->destination_order,
                              .access_scope = qos->access_scope,
                              .coherent_access = qos->coherent_access,
                              .ordered_access = qos->ordered_access,
                              .xcdr1 = qos->representations & BORA_REPRESENTS_XCDR1,
                              .xcdr2 = qos->representations & BORA_REPRESENTS_XCDR2,
                              .transport_priority = qos->transport_priority,
                              .deadline = qos->deadline,
                              .latency_budget = qos->latency_budget,
                              .liveliness_lease = qos->liveliness_lease,
                              .lifespan = qos->lifespan,
                              .minimum_separation = qos->separation,
                              .partitions._buffer = partitions};
    data.partitions._length = (uint32_t)bora_split_partitions(qos, (const char **)partitions);
    LEND_OCTETS(data.user_data, qos->attachments[BORA_USER_DATA]);
    LEND_OCTETS(data.topic_data, qos->attachments[BORA_TOPIC_DATA]);
    LEND_OCTETS(data.group_data, qos->attachments[BORA_GROUP_DATA]);
    return data;
}

static void on_endpoint(struct bora_discovery_listener *listener,
                        const struct bora_endpoint *endpoint, bool present)
{
    char *partitions[BORA_MAX_PARTITION_BYTES];
    bora_EndpointData data = {.topic_name = endpoint->topic->name,
                              .type_name = endpoint->type_name,
                              .keyed = bora_entity_is_keyed(endpoint->guid.entity),
                              .qos = describe_qos(&endpoint->qos, partitions)};
    bora_guid_store(data.guid, &endpoint->guid);
    bora_guid_store(data.participant,
                    &(struct bora_rtps_guid){endpoint->guid.prefix, BORA_ENTITY_PARTICIPANT});
    const struct bora_service_policy *service = &endpoint->qos.service;
    bora_EndpointDetails details = {.endpoint = data,
                                    .of_service = endpoint->qos.of_service,
                                    .encoding = bora_payload_encoding(endpoint),
                                    .service_cleanup_delay = service->cleanup_delay,
                                    .service_max_samples = service->max_samples,
                                    .service_max_instances = service->max_instances,
                                    .service_max_samples_per_instance =
                                        service->max_samples_per_instance};
    add_item(BORA_CONTAINER(listener, struct bora_builtin_topics, listener),
             bora_is_writer(endpoint) ? BORA_DCPS_PUBLICATIONS : BORA_DCPS_SUBSCRIPTIONS, data.guid,
             present ? &details : NULL);
}

static void on_topic(struct bora_discovery_listener *listener, struct bora_topic_entry *topic,
                     const struct bora_topic_facts *facts)
{
    struct bora_builtin_topics *builtin =
        BORA_CONTAINER(listener, struct bora_builtin_topics, listener);
    bora_guid guid = bora_topic_guid(topic);
    if (!facts->type_name) {
        add_item(builtin, BORA_DCPS_TOPICS, guid.bytes, NULL);
        return;
    }
    /* An endpoint's description also has what is its own or its group's. */
    bora_qos qos = bora_qos_of_topic(facts);
    struct bora_endpoint_qos of_topic = bora_read_topic_qos(&qos);
    bora_TopicData data = {.name = topic->name,
                           .type_name = (char *)facts->type_name,
                           .keyed = facts->keyed,
                           .qos = describe_qos(&of_topic, NULL),
                           .max_blocking_time = of_topic.max_blocking_time,
                           .max_samples = qos.max_samples,
                           .max_instances = qos.max_instances,
                           .max_samples_per_instance = qos.max_samples_per_instance,
                           .service_cleanup_delay = qos.service_cleanup_delay,
                           .service_max_samples = qos.service_max_samples,
                           .service_max_instances = qos.service_max_instances,
                           .service_max_samples_per_instance =
                               qos.service_max_samples_per_instance};
    memcpy(data.guid, guid.bytes, sizeof data.guid);
    add_item(builtin, BORA_DCPS_TOPICS, data.guid, &data);
}

void bora_builtin_topics_free(struct bora_builtin_topics *builtin)
{
    if (!builtin)
        return;
    bora_unlink(&builtin->flush.link);
    bora_timer_cancel(&builtin->context->timers, &builtin->retry);
    while (builtin->first)
        drop_first(builtin);
    free(builtin);
}

static int add_topic(struct bora_dcps_participant *participant, bora_builtin_kind kind,
                     enum bora_topic_origin origin, bora_topic **topic)
{
    return bora_topic_add(participant, topics[kind].name, topics[kind].type,
                          &(bora_topic_options){.fan_out = BORA_UNICAST}, origin, topic);
}

/* Writers that are left over after a failure, or a race, idle until the participant goes. */
static int create_writers(struct bora_dcps_participant *participant)
{
    struct bora_builtin_topics *builtin = calloc(1, sizeof *builtin);
    int result = builtin ? 0 : bora_out_of_memory();
    const bora_writer_options options = {.qos.durability = BORA_TRANSIENT_LOCAL,
                                         .linger = BORA_NO_WAIT};
    for (bora_builtin_kind kind = 0; builtin && result == 0 && kind < TOPICS; kind++) {
        bora_topic *topic;
        if ((result = add_topic(participant, kind, BORA_INTERNAL_TOPIC, &topic)) == 0 &&
            (result = bora_handle_pin(topic, 0)) == 0)
            result = bora_unpin(
                topic, bora_writer_add(bora_entity_of(topic), &options, &builtin->writers[kind]));
    }
    struct bora_control *control = bora_control_in(&participant->entity);
    bora_control_lock(control);
    if (builtin && result == 0 && !participant->builtin_topics) {
        builtin->listener = (struct bora_discovery_listener){on_participant, on_endpoint, on_topic};
        builtin->context = &control->context;
        builtin->end = &builtin->first;
        builtin->flush.run = flush;
        builtin->retry.fire = retry;
        participant->builtin_topics = builtin;
        bora_discovery_listen(&participant->local, &builtin->listener);
    } else {
        free(builtin);
    }
    bora_control_unlock(control);
    return result;
}

static int ensure_writers(struct bora_dcps_participant *participant)
{
    bora_control_lock(bora_control_in(&participant->entity));
    bool has_writers = participant->builtin_topics;
    bora_control_unlock(bora_control_in(&participant->entity));
    return has_writers ? 0 : create_writers(participant);
}

/* The readers use the topics of the hidden writers. */
static int create_subscriber(struct bora_dcps_participant *participant,
                             bora_subscriber **subscriber)
{
    int result = ensure_writers(participant);
    if (result == 0)
        result = bora_builtin_subscriber_add(participant, subscriber);
    for (bora_builtin_kind kind = 0; result == 0 && kind < TOPICS; kind++) {
        bora_topic *topic = bora_get_topic(BORA_ENTITY(participant->builtin_topics->writers[kind]));
        bora_reader_options options = {.instance_events = true, .subscriber = *subscriber};
        bora_reader *reader;
        result = topic ? bora_reader_create(topic, &options, &reader) : -EIDRM;
    }
    return result;
}

/* Returns the participant's subscriber, which becomes `offered` if it has none or that was deleted.
 */
static bora_subscriber *keep_subscriber(struct bora_dcps_participant *participant,
                                        bora_subscriber *offered)
{
    bora_control_lock(bora_control_in(&participant->entity));
    if (!participant->builtin_subscriber ||
        bora_is_enabled(BORA_ENTITY(participant->builtin_subscriber)) < 0)
        participant->builtin_subscriber = offered;
    bora_subscriber *kept = participant->builtin_subscriber;
    bora_control_unlock(bora_control_in(&participant->entity));
    return kept;
}

int bora_builtin_subscriber(bora_participant *handle, bora_subscriber **subscriber)
{
    *subscriber = NULL;
    int result = bora_pin_enabled_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_participant *participant = bora_entity_of(handle);
    bora_subscriber *created = NULL;
    if (!(*subscriber = keep_subscriber(participant, NULL)) &&
        (result = create_subscriber(participant, &created)) == 0)
        *subscriber = keep_subscriber(participant, created);
    if (created != *subscriber) /* it is incomplete, or another thread was first */
        bora_subscriber_delete(created);
    return bora_unpin(handle, result);
}

int bora_builtin_topic(bora_participant *handle, bora_builtin_kind kind, bora_topic **topic)
{
    *topic = NULL;
    if (kind >= TOPICS)
        return bora_refuse(-EINVAL, "that is not a bora_builtin_kind");
    int result = bora_pin_enabled_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_participant *participant = bora_entity_of(handle);
    result = ensure_writers(participant);
    return bora_unpin(handle, result < 0 ? result
                                         : add_topic(participant, kind, BORA_BUILTIN_TOPIC, topic));
}
