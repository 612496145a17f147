#include "api/dcps/topic.h"

#include "api/dcps/discovered.h"
#include "api/dcps/endpoint_qos.h"
#include "api/dcps/entity_tree.h"
#include "api/dcps/qos_fields.h"
#include "engine/discovery/listener.h"

#include <arpa/inet.h>

struct topic_arguments {
    const char *name;
    const bora_type *type;
    const bora_topic_options *options;
    enum bora_topic_origin origin;
};

int bora_check_name(const char *what, const char *name)
{
    if (!name || !*name)
        return BORA_FAIL(-EINVAL, "the %s name is empty", what);
    if (strnlen(name, BORA_MAX_NAME + 1) > BORA_MAX_NAME)
        return BORA_FAIL(-EINVAL, "the %s name is over %d bytes long", what, BORA_MAX_NAME);
    return 0;
}

static int check_type(const bora_type *type)
{
    if (!type)
        return bora_refuse(-EINVAL, "a topic needs a type");
    int result = bora_check_name("type", type->name);
    if (result < 0)
        return result;
    bool any = type->measure || type->encode || type->check || type->check_key || type->decode;
    bool all = type->measure && type->encode && type->check &&
               (!type->keyed ||
                (type->check_key && type->encode_key && type->extract_key && type->decode_key)) &&
               type->decode && type->sample_size;
    if (any && !all)
        return BORA_FAIL(-EINVAL,
                         "the descriptor of type %s lacks its size or one of its functions",
                         type->name);
    return 0;
}

static int read_fan_out(const bora_topic_options *options, struct bora_dcps_topic *topic)
{
    static const enum bora_fan_out modes[] = {[BORA_FAN_OUT_DEFAULT] = BORA_FAN_OUT_AUTO,
                                              [BORA_UNICAST] = BORA_FAN_OUT_UNICAST,
                                              [BORA_MULTICAST] = BORA_FAN_OUT_MULTICAST};
    if (options->fan_out >= BORA_LENGTH(modes))
        return bora_refuse(-EINVAL, "fan_out is not a bora_fan_out_mode");
    topic->fan_out = modes[options->fan_out];
    if (!options->multicast_group) {
        if (!options->fan_out && topic->entity.engine->multicast >= BORA_ALLOW_DISCOVERY_MULTICAST)
            topic->fan_out = BORA_FAN_OUT_UNICAST;
        return 0;
    }
    if (options->fan_out == BORA_UNICAST)
        return bora_refuse(-EINVAL, "a topic with BORA_UNICAST has no multicast_group");
    struct in_addr group;
    if (inet_pton(AF_INET, options->multicast_group, &group) != 1 ||
        !bora_ip_is_multicast(ntohl(group.s_addr)))
        return BORA_FAIL(-EINVAL, "'%s' is not a multicast group, such as 239.255.7.1",
                         options->multicast_group);
    topic->group = ntohl(group.s_addr);
    return 0;
}

static bora_type *copy_untyped(const bora_type *type)
{
    size_t size = strlen(type->name) + 1;
    bora_type *copy = malloc(sizeof *copy + size);
    if (copy) {
        *copy = *type;
        copy->name = memcpy(copy + 1, type->name, size);
    }
    return copy;
}

static int init(struct bora_dcps_entity *entity, const void *given)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    const struct topic_arguments *arguments = given;
    unsigned home = arguments->options->home_worker, count = entity->engine->runtime.worker_count;
    if (home >= count)
        return BORA_FAIL(-EINVAL, "home_worker is %u, but the last worker is %u", home, count - 1);
    topic->type = arguments->type;
    if (arguments->origin == BORA_FOUND_TOPIC && !topic->type->decode &&
        !topic->type->interpreter &&
        !(topic->type = topic->own_type = copy_untyped(arguments->type)))
        return bora_out_of_memory();
    topic->builtin = arguments->origin >= BORA_BUILTIN_TOPIC;
    topic->converter = topic->builtin ? NULL : bora_converter_open(&topic->conversion, topic->type);
    return read_fan_out(arguments->options, topic);
}

/* Whether `other` is a topic of the same name in the same participant, and so shares its QoS. */
static bool shares_qos(const struct bora_dcps_topic *topic, const struct bora_dcps_topic *other)
{
    return other->entity.parent == topic->entity.parent && !topic->builtin && !other->builtin;
}

/* With either lock. The oldest that shares its QoS and, if `enabled` is set, is enabled; or NULL.
 */
static struct bora_dcps_entity *find_sharer(const struct bora_dcps_topic *topic,
                                            struct bora_topic_entry *entry, bool enabled)
{
    BORA_LIST_EACH(struct bora_dcps_topic, other, &entry->local_topics, local.link) {
        if (shares_qos(topic, other) && (other->entity.enabled || !enabled))
            return &other->entity;
    }
    return NULL;
}

static void adjust_inherited_qos(struct bora_dcps_entity *entity, const void *given, bora_qos *qos)
{
    const struct topic_arguments *arguments = given;
    if (arguments->options->qos && arguments->origin != BORA_FOUND_TOPIC)
        return;
    struct bora_control *control = bora_control_in(entity);
    bora_control_lock(control);
    struct bora_topic_entry *entry = bora_topic_entry_find(
        &control->discovery, bora_participant_of(entity)->domain, arguments->name);
    const struct bora_dcps_entity *first =
        entry ? find_sharer((struct bora_dcps_topic *)entity, entry, false) : NULL;
    bora_control_unlock(control);
    if (first || arguments->options->qos)
        *qos = first ? *first->qos : *arguments->options->qos;
}

/* Topics of one name share a worker. A built-in topic accepts whichever its name already has. */
static int attach(struct bora_dcps_entity *entity, const void *given)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    const struct topic_arguments *arguments = given;
    const char *name = arguments->name;
    unsigned home = arguments->options->home_worker;
    struct bora_topic_entry *entry = bora_topic_entry_get(
        &bora_control_in(entity)->discovery, bora_participant_of(entity)->domain, name);
    if (!entry)
        return bora_out_of_memory();
    bool is_first = bora_list_empty(&entry->local_topics);
    if (!is_first && entry->home != home && !topic->builtin)
        return BORA_FAIL(-EINVAL, "topic '%s' is already at home on worker %u", name, entry->home);
    const struct bora_dcps_entity *first = find_sharer(topic, entry, false);
    const char *policy = first ? bora_qos_difference(first->qos, entity->qos, entity->kind) : NULL;
    if (policy)
        return BORA_FAIL(-EEXIST, "the participant has topic '%s' already, with another %s", name,
                         policy);
    topic->entry = entry;
    if (is_first)
        entry->home = home;
    topic->local.participant = &bora_participant_of(entity)->local;
    bora_list_append(&entry->local_topics, &topic->local.link);
    return 0;
}

/* Tells the engine's participants of the topic, with the QoS that it keeps. */
static int describe(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    if (topic->builtin)
        return 0;
    bora_control_lock(bora_control_in(entity));
    topic->described_qos = bora_read_topic_qos(qos);
    topic->local.facts = (struct bora_topic_facts){
        topic->type->name,
        topic->type->keyed,
        &topic->described_qos,
        {qos->max_samples, qos->max_instances, qos->max_samples_per_instance}};
    bora_report_local_topic(topic->entry, &topic->local, true);
    bora_control_unlock(bora_control_in(entity));
    return 0;
}

static int enable(struct bora_dcps_entity *entity)
{
    entity->guid = bora_topic_guid(((struct bora_dcps_topic *)entity)->entry);
    return describe(entity, entity->qos);
}

static int check_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    const struct bora_dcps_entity *enabled = entity->enabled ? entity
                                             : topic->entry ? find_sharer(topic, topic->entry, true)
                                                            : NULL;
    bora_qos checked = *qos;
    checked.exact |= entity->inherited_qos != NULL; /* which may have fields that are idle */
    int result = bora_check_policies(&checked);
    return result < 0 || !enabled ? result
                                  : bora_check_fixed_policies(enabled->qos, qos, entity->kind);
}

static int refresh_if_of_topic(struct bora_dcps_entity *endpoint, void *entry)
{
    return endpoint->topic->entry == entry ? bora_entity_refresh_qos(endpoint, NULL) : 0;
}

static int pass_on_qos(struct bora_dcps_entity *entity)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    bora_qos qos = *entity->qos;
    qos.exact = true;
    int result = 0;
    BORA_LIST_EACH(struct bora_dcps_topic, other, &topic->entry->local_topics, local.link) {
        if (result == 0 && other != topic && shares_qos(topic, other))
            result = bora_entity_replace_qos(&other->entity, &qos);
    }
    for (enum bora_dcps_kind kind = BORA_DCPS_READER; result == 0 && kind <= BORA_DCPS_WRITER;
         kind++)
        result = bora_visit_descendants(entity->parent, kind, refresh_if_of_topic, topic->entry);
    return result;
}

static void leave_entry(struct bora_dcps_topic *topic)
{
    struct bora_control *control = bora_control_in(&topic->entity);
    pthread_mutex_lock(&topic->entity.engine->qos_lock);
    bora_control_lock(control);
    if (topic->local.facts.type_name)
        bora_report_local_topic(topic->entry, &topic->local, false);
    bora_unlink(&topic->local.link);
    bora_topic_entry_free_if_unused(&control->discovery, topic->entry);
    bora_control_unlock(control);
    pthread_mutex_unlock(&topic->entity.engine->qos_lock);
}

static void destroy(struct bora_dcps_entity *entity)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    if (entity->handle)
        leave_entry(topic);
    bora_converter_close(&topic->conversion);
    free(topic->own_type);
}

static const struct bora_entity_ops topic_ops = {
    .kind = BORA_DCPS_TOPIC,
    .size = sizeof(struct bora_dcps_topic),
    .statuses_offset = offsetof(struct bora_dcps_topic, statuses),
    .statuses = {[BORA_EVENT_INCONSISTENT] = BORA_INCONSISTENT_TOPIC},
    .init = init,
    .attach = attach,
    .enable = enable,
    .adjust_inherited_qos = adjust_inherited_qos,
    .check_qos = check_qos,
    .apply_qos = describe,
    .pass_on_qos = pass_on_qos,
    .destroy = destroy,
};

int bora_topic_add(struct bora_dcps_participant *participant, const char *name,
                   const bora_type *type, const bora_topic_options *options,
                   enum bora_topic_origin origin, bora_topic **handle)
{
    struct topic_arguments arguments = {name, type, options, origin};
    struct bora_entity_request request = {
        .ops = &topic_ops,
        .parent = &participant->entity,
        .options = &arguments,
        .qos = options->qos && origin != BORA_FOUND_TOPIC ? options->qos : &(bora_qos){0},
        .listener = &options->listener,
        .builtin = origin >= BORA_BUILTIN_TOPIC,
        .internal = origin == BORA_INTERNAL_TOPIC};
    return bora_entity_create(&request, handle);
}

static int place_and_add(struct bora_dcps_participant *participant, const char *name,
                         const bora_type *type, const bora_topic_options *options,
                         enum bora_topic_origin origin, bora_topic **handle)
{
    bora_topic_options placed = *options;
    if (!placed.home_worker)
        placed.home_worker = (unsigned)bora_find_topic_worker(
            participant->entity.engine->topic_workers, BORA_MAX_WORKERS, name);
    return bora_topic_add(participant, name, type, &placed, origin, handle);
}

int bora_topic_add_found(struct bora_dcps_participant *participant, const char *name,
                         const bora_type *type, const bora_topic_options *options,
                         bora_topic **handle)
{
    int result = check_type(type);
    return result < 0 ? result
                      : place_and_add(participant, name, type, options, BORA_FOUND_TOPIC, handle);
}

int bora_topic_create(bora_participant *participant, const char *name, const bora_type *type,
                      const bora_topic_options *options, bora_topic **topic)
{
    static const bora_topic_options defaults;
    options = options ? options : &defaults;
    *topic = NULL;
    int result;
    if ((result = bora_check_name("topic", name)) < 0 || (result = check_type(type)) < 0 ||
        (result = bora_check_reserved(options->reserved, sizeof options->reserved)) < 0 ||
        (result = bora_pin_outside_callback(participant)) < 0)
        return result;
    return bora_unpin(participant, place_and_add(bora_entity_of(participant), name, type, options,
                                                 BORA_USER_TOPIC, topic));
}

int bora_topic_delete(bora_topic *topic)
{
    return bora_entity_delete(topic);
}

const char *bora_topic_name(const bora_topic *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return NULL;
    const char *name = ((struct bora_dcps_topic *)bora_entity_of(handle))->entry->name;
    bora_unpin(handle, 0);
    return name;
}

const bora_type *bora_topic_type(const bora_topic *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return NULL;
    const bora_type *type = ((struct bora_dcps_topic *)bora_entity_of(handle))->type;
    bora_unpin(handle, 0);
    return type;
}
