#include "api/dcps/discovered.h"

#include "api/dcps/endpoint_qos.h"
#include "api/dcps/qos_fields.h"
#include "engine/discovery/ignoring.h"
#include "engine/discovery/match_setup.h"

/* In a bora_qos a duration of 0 means the default. */
static bora_duration spelt_out(bora_duration duration)
{
    return duration ? duration : BORA_NO_WAIT;
}

static bora_bytes attached(const struct bora_endpoint_qos *qos, enum bora_attachment which)
{
    return (bora_bytes){qos->attachments[which].bytes, qos->attachments[which].size};
}

static bora_representation representation_of(const struct bora_endpoint_qos *qos)
{
    if (qos->representations == BORA_REPRESENTS_XCDR1)
        return BORA_XCDR1;
    return qos->representations == BORA_REPRESENTS_XCDR2 ? BORA_XCDR2 : BORA_REPRESENTATION_DEFAULT;
}

/* The policies that this kind of entity has, but for partitions. */
static bora_qos public_qos(const struct bora_endpoint_qos *from, enum bora_dcps_kind kind)
{
    bora_qos all = {
        .reliability = from->reliable ? BORA_RELIABLE : BORA_BEST_EFFORT,
        .max_blocking_time = spelt_out(from->max_blocking_time),
        .durability = from->durability,
        .history = from->keep_all ? BORA_KEEP_ALL : BORA_KEEP_LAST,
        .depth = from->keep_all ? 0 : from->depth,
        .durability_depth = from->durable_depth && from->durable_depth < INT32_MAX
                                ? from->durable_depth
                                : BORA_DEPTH_ALL,
        .service_cleanup_delay = from->service.cleanup_delay,
        .service_max_samples = from->service.max_samples,
        .service_max_instances = from->service.max_instances,
        .service_max_samples_per_instance = from->service.max_samples_per_instance,
        .representation = representation_of(from),
        .type_consistency = from->type_consistency,
        .liveliness = from->liveliness,
        .liveliness_lease = spelt_out(from->liveliness_lease),
        .ownership = from->ownership,
        .destination_order = from->destination_order,
        .access_scope = from->access_scope,
        .coherent_access = from->coherent_access,
        .ordered_access = from->ordered_access,
        .deadline = spelt_out(from->deadline),
        .latency_budget = from->latency_budget,
        .user_data = attached(from, BORA_USER_DATA),
        .topic_data = attached(from, BORA_TOPIC_DATA),
        .group_data = attached(from, BORA_GROUP_DATA),
        .ownership_strength = from->strength,
        .transport_priority = from->transport_priority,
        .lifespan = spelt_out(from->lifespan),
        .minimum_separation = from->separation,
    };
    bora_qos qos = {0};
    bora_copy_shared_policies(&qos, kind, &all, kind);
    return bora_fill_defaults(qos, kind);
}

bora_qos bora_qos_of_topic(const struct bora_topic_facts *facts)
{
    bora_qos qos = public_qos(facts->qos, BORA_DCPS_TOPIC);
    qos.max_samples = facts->limits.samples;
    qos.max_instances = facts->limits.instances;
    qos.max_samples_per_instance = facts->limits.samples_per_instance;
    return qos;
}

struct bora_endpoint_qos bora_read_topic_qos(const bora_qos *qos)
{
    bora_qos filled = bora_fill_defaults(*qos, BORA_DCPS_WRITER);
    uint32_t durable_depth = filled.durability_depth ? filled.durability_depth : 1;
    return (struct bora_endpoint_qos){
        .reliable = qos->reliability == BORA_RELIABLE,
        .max_blocking_time = bora_longer(filled.max_blocking_time, 0),
        .durability = qos->durability,
        .keep_all = qos->history == BORA_KEEP_ALL,
        .depth = filled.depth,
        .durable_depth = durable_depth == BORA_DEPTH_ALL ? 0 : durable_depth,
        .service = {bora_longer(qos->service_cleanup_delay, 0), qos->service_max_samples,
                    qos->service_max_instances, qos->service_max_samples_per_instance},
        .representations = bora_representations_for(qos->representation),
        .liveliness = qos->liveliness,
        .liveliness_lease = filled.liveliness_lease,
        .ownership = qos->ownership,
        .destination_order = qos->destination_order,
        .deadline = filled.deadline,
        .latency_budget = bora_longer(qos->latency_budget, 0),
        .attachments[BORA_TOPIC_DATA] = {qos->topic_data.data, qos->topic_data.size},
        .transport_priority = qos->transport_priority,
        .lifespan = filled.lifespan,
    };
}

size_t bora_split_partitions(const struct bora_endpoint_qos *qos, const char **names)
{
    size_t count = 0;
    for (size_t at = 0; at < qos->partitions_size; at += strlen(qos->partitions + at) + 1)
        names[count++] = qos->partitions + at;
    return count;
}

void bora_entity_data_free(bora_entity_data *data)
{
    if (!data)
        return;
    free((void *)data->topic_name);
    free((void *)data->type_name);
    free((void *)data->qos);
    free(data);
}

static int hand_out(const bora_entity_data *lent, bora_entity_data **data)
{
    bora_entity_data *copy = malloc(sizeof *copy);
    if (!copy)
        return bora_out_of_memory();
    *copy = *lent;
    copy->topic_name = lent->topic_name ? strdup(lent->topic_name) : NULL;
    copy->type_name = lent->type_name ? strdup(lent->type_name) : NULL;
    copy->qos = bora_clone_qos(lent->qos);
    if (!copy->qos || (lent->topic_name && !(copy->topic_name && copy->type_name))) {
        bora_entity_data_free(copy);
        return bora_out_of_memory();
    }
    *data = copy;
    return 0;
}

static bora_guid guid_in(const struct bora_prefix *prefix, uint32_t entity)
{
    return bora_public_guid(&(struct bora_rtps_guid){*prefix, entity});
}

static int describe_endpoint(const struct bora_endpoint *endpoint, bora_entity_data **data)
{
    bool writer = bora_is_writer(endpoint);
    bora_qos qos = public_qos(&endpoint->qos, writer ? BORA_DCPS_WRITER : BORA_DCPS_READER);
    const char **names = (const char **)calloc(endpoint->qos.partitions_size + 1, sizeof *names);
    if (!names)
        return bora_out_of_memory();
    bora_split_partitions(&endpoint->qos, names);
    qos.partitions = names;
    const struct bora_prefix *prefix = &endpoint->guid.prefix;
    bora_entity_data lent = {.type = writer ? BORA_WRITER : BORA_READER,
                             .guid = bora_public_guid(&endpoint->guid),
                             .participant = guid_in(prefix, BORA_ENTITY_PARTICIPANT),
                             .keyed = bora_entity_is_keyed(endpoint->guid.entity),
                             .topic_name = endpoint->topic->name,
                             .type_name = endpoint->type_name,
                             .qos = &qos};
    if (endpoint->group_entity)
        lent.group = guid_in(prefix, endpoint->group_entity);
    int result = hand_out(&lent, data);
    free((void *)names);
    return result;
}

static int not_known(void)
{
    return bora_refuse(-ENOENT, "no entity with that GUID is known");
}

static int describe_topic(struct bora_local_participant *local, struct bora_topic_entry *topic,
                          bora_entity_data **data)
{
    struct bora_topic_facts facts = bora_topic_facts_for(local, topic, NULL);
    if (!facts.type_name)
        return not_known();
    bora_qos qos = bora_qos_of_topic(&facts);
    return hand_out(&(bora_entity_data){.type = BORA_TOPIC,
                                        .guid = bora_topic_guid(topic),
                                        .keyed = facts.keyed,
                                        .topic_name = topic->name,
                                        .type_name = facts.type_name,
                                        .qos = &qos},
                    data);
}

static int describe_participant(const struct bora_prefix *prefix, uint16_t vendor,
                                bora_bytes user_data, bora_entity_data **data)
{
    return hand_out(&(bora_entity_data){.type = BORA_PARTICIPANT,
                                        .guid = guid_in(prefix, BORA_ENTITY_PARTICIPANT),
                                        .vendor = {(uint8_t)(vendor >> 8), (uint8_t)vendor},
                                        .qos = &(bora_qos){.user_data = user_data, .exact = true}},
                    data);
}

static bool sees_participant(struct bora_local_participant *local,
                             const struct bora_local_participant *other)
{
    return other->domain == local->domain &&
           !bora_ignores_participant(local, &other->metatraffic.prefix);
}

static int find_participant(struct bora_local_participant *local, const struct bora_prefix *prefix,
                            bora_entity_data **data)
{
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, prefix);
    if (peer)
        return describe_participant(prefix, peer->vendor.id,
                                    (bora_bytes){peer->user_data, peer->user_data_size}, data);
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        if (bora_prefix_equal(&other->metatraffic.prefix, prefix) && sees_participant(local, other))
            return describe_participant(prefix, BORA_VENDOR_ID,
                                        (bora_bytes){other->user_data, other->user_data_size},
                                        data);
    }
    return not_known();
}

/* An endpoint of this engine is looked for only in `topic`, unless that is NULL. */
static struct bora_endpoint *find_endpoint(struct bora_local_participant *local,
                                           struct bora_topic_entry *topic,
                                           const struct bora_rtps_guid *guid)
{
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, &guid->prefix);
    if (peer) {
        struct bora_proxy_endpoint *proxy = bora_proxy_endpoint_find(peer, guid->entity);
        return proxy ? &proxy->endpoint : NULL;
    }
    if (topic) {
        BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->local_endpoints, topic_link) {
            if (endpoint->guid.entity == guid->entity &&
                bora_prefix_equal(&endpoint->guid.prefix, &guid->prefix))
                return endpoint;
        }
        return NULL;
    }
    BORA_LIST_EACH(struct bora_topic_entry, each, &local->discovery->topics, link) {
        struct bora_endpoint *endpoint = find_endpoint(local, each, guid);
        if (endpoint)
            return endpoint;
    }
    return NULL;
}

static int describe(struct bora_local_participant *local, bora_guid wanted, bora_entity_data **data)
{
    struct bora_rtps_guid guid = bora_guid_load(wanted.bytes);
    struct bora_topic_entry *topic =
        bora_topic_entry_with_key(local->discovery, bora_guid_key(&guid.prefix, guid.entity));
    if (topic)
        return describe_topic(local, topic, data);
    if (guid.entity == BORA_ENTITY_PARTICIPANT)
        return find_participant(local, &guid.prefix, data);
    struct bora_endpoint *endpoint = find_endpoint(local, NULL, &guid);
    return endpoint && bora_sees_endpoint(local, endpoint) ? describe_endpoint(endpoint, data)
                                                           : not_known();
}

/* Pins an entity that is enabled and takes control's lock; and undoes that, returning `result`. */
static int lock(void *handle, struct bora_local_participant **local)
{
    int result = bora_pin_enabled_outside_callback(handle);
    if (result < 0)
        return result;
    *local = &bora_participant_of(bora_entity_of(handle))->local;
    bora_control_lock(bora_control_in(bora_entity_of(handle)));
    return 0;
}

static int unlock(void *handle, int result)
{
    bora_control_unlock(bora_control_in(bora_entity_of(handle)));
    return bora_unpin(handle, result);
}

int bora_discovered_data(bora_participant *handle, bora_guid guid, bora_entity_data **data)
{
    *data = NULL;
    struct bora_local_participant *local;
    int result = lock(handle, &local);
    return result < 0 ? result : unlock(handle, describe(local, guid, data));
}

struct guid_list {
    bora_guid *guids;
    size_t capacity;
    size_t count;
};

static void add(struct guid_list *list, bora_guid guid)
{
    if (list->count++ < list->capacity)
        list->guids[list->count - 1] = guid;
}

static void list_participants(struct bora_local_participant *local, struct guid_list *list)
{
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        if (other != local && sees_participant(local, other))
            add(list, guid_in(&other->metatraffic.prefix, BORA_ENTITY_PARTICIPANT));
    }
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        add(list, guid_in(&peer->prefix, BORA_ENTITY_PARTICIPANT));
    }
}

static void list_endpoints(struct bora_local_participant *local, struct bora_link *endpoints,
                           bool writers, struct guid_list *list)
{
    BORA_LIST_EACH(struct bora_endpoint, endpoint, endpoints, topic_link) {
        if (bora_is_writer(endpoint) == writers && bora_sees_endpoint(local, endpoint))
            add(list, bora_public_guid(&endpoint->guid));
    }
}

static void list_in_topics(struct bora_local_participant *local, bora_entity_type type,
                           struct guid_list *list)
{
    BORA_LIST_EACH(struct bora_topic_entry, topic, &local->discovery->topics, link) {
        if (type != BORA_TOPIC) {
            list_endpoints(local, &topic->local_endpoints, type == BORA_WRITER, list);
            list_endpoints(local, &topic->proxy_endpoints, type == BORA_WRITER, list);
        } else if (bora_topic_facts_for(local, topic, NULL).type_name) {
            add(list, bora_topic_guid(topic));
        }
    }
}

int bora_discovered(bora_participant *handle, bora_entity_type type, bora_guid *guids,
                    size_t capacity)
{
    if (type != BORA_PARTICIPANT && type != BORA_TOPIC && type != BORA_WRITER &&
        type != BORA_READER)
        return bora_refuse(-EINVAL,
                           "only participants, topics, writers and readers are discovered");
    struct bora_local_participant *local;
    int result = lock(handle, &local);
    if (result < 0)
        return result;
    struct guid_list list = {guids, capacity};
    if (type == BORA_PARTICIPANT)
        list_participants(local, &list);
    else
        list_in_topics(local, type, &list);
    return unlock(handle, (int)list.count);
}

/* lock(), for a writer or reader. */
static int lock_endpoint(void *handle, struct bora_local_endpoint **endpoint)
{
    struct bora_local_participant *local;
    int result = bora_get_entity_type(handle);
    if (result >= 0 && result != BORA_WRITER && result != BORA_READER)
        result = bora_refuse(-EINVAL, "only writers and readers have matches");
    if (result < 0 || (result = lock(handle, &local)) < 0)
        return result;
    *endpoint = &bora_endpoint_of(handle)->local;
    return 0;
}

int bora_matched(bora_entity *handle, bora_guid *guids, size_t capacity)
{
    struct bora_local_endpoint *local;
    int result = lock_endpoint(handle, &local);
    if (result < 0)
        return result;
    struct guid_list list = {guids, capacity};
    BORA_LIST_EACH(struct bora_match, match, &local->matches, local_link) {
        if (!bora_match_is_ignored(match))
            add(&list, bora_public_guid(&match->peer->guid));
    }
    BORA_LIST_EACH(struct bora_match, match, &local->endpoint.peer_matches, peer_link) {
        add(&list, bora_public_guid(&match->local->guid));
    }
    return unlock(handle, (int)list.count);
}

static bool owns_match_with(const struct bora_endpoint *owner, struct bora_endpoint *peer)
{
    BORA_LIST_EACH(struct bora_match, match, &peer->peer_matches, peer_link) {
        if (match->local == owner)
            return !bora_match_is_ignored(match);
    }
    return false;
}

int bora_matched_data(bora_entity *handle, bora_guid wanted, bora_entity_data **data)
{
    *data = NULL;
    struct bora_local_endpoint *local;
    int result = lock_endpoint(handle, &local);
    if (result < 0)
        return result;
    struct bora_rtps_guid guid = bora_guid_load(wanted.bytes);
    struct bora_endpoint *own = &local->endpoint;
    struct bora_endpoint *peer = find_endpoint(local->participant, own->topic, &guid);
    if (!peer || !(owns_match_with(own, peer) || (peer->local && owns_match_with(peer, own))))
        return unlock(handle, bora_refuse(-ENOENT, "no endpoint with that GUID is matched"));
    return unlock(handle, describe_endpoint(peer, data));
}
