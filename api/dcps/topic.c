#include "api/dcps/topic.h"

#include "api/dcps/endpoint_qos.h"
#include "api/dcps/entity_tree.h"
#include "api/dcps/qos_fields.h"
#include "engine/discovery/topic.h"

#include <arpa/inet.h>

struct topic_arguments {
    const char *name;
    const bora_type *type;
    const bora_topic_options *options;
    bool builtin;
};

static int check_name(const char *what, const char *name)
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
    int result = check_name("type", type->name);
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

static int init(struct bora_dcps_entity *entity, const void *given)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    const struct topic_arguments *arguments = given;
    unsigned home = arguments->options->home_worker, count = entity->engine->runtime.worker_count;
    if (home >= count)
        return BORA_FAIL(-EINVAL, "home_worker is %u, but the last worker is %u", home, count - 1);
    topic->type = arguments->type;
    topic->builtin = arguments->builtin;
    topic->converter = topic->builtin ? NULL : bora_converter_open(&topic->conversion, topic->type);
    return read_fan_out(arguments->options, topic);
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
    if (entry->local_topics && entry->home != home && !topic->builtin)
        return BORA_FAIL(-EINVAL, "topic '%s' is already at home on worker %u", name, entry->home);
    topic->entry = entry;
    if (entry->local_topics++ == 0)
        entry->home = home;
    return 0;
}

static int enable(struct bora_dcps_entity *entity)
{
    memcpy(&entity->guid, &((struct bora_dcps_topic *)entity)->entry->node.key, sizeof(bora_guid));
    return 0;
}

static int check_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    int result = bora_check_policies(qos);
    return result < 0 || !entity->enabled
               ? result
               : bora_check_fixed_policies(entity->qos, qos, entity->kind);
}

static int refresh_if_of_topic(struct bora_dcps_entity *endpoint, void *topic)
{
    return endpoint->topic == topic ? bora_entity_refresh_qos(endpoint, NULL) : 0;
}

static int pass_on_qos(struct bora_dcps_entity *entity)
{
    int result =
        bora_visit_descendants(entity->parent, BORA_DCPS_WRITER, refresh_if_of_topic, entity);
    return result < 0 ? result
                      : bora_visit_descendants(entity->parent, BORA_DCPS_READER,
                                               refresh_if_of_topic, entity);
}

static void destroy(struct bora_dcps_entity *entity)
{
    struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    bora_converter_close(&topic->conversion);
    if (!entity->handle)
        return;
    struct bora_control *control = bora_control_in(entity);
    bora_control_lock(control);
    topic->entry->local_topics--;
    bora_topic_entry_free_if_unused(&control->discovery, topic->entry);
    bora_control_unlock(control);
}

static const struct bora_entity_ops topic_ops = {
    .kind = BORA_DCPS_TOPIC,
    .size = sizeof(struct bora_dcps_topic),
    .statuses_offset = offsetof(struct bora_dcps_topic, statuses),
    .statuses = {[BORA_EVENT_INCONSISTENT] = BORA_INCONSISTENT_TOPIC},
    .init = init,
    .attach = attach,
    .enable = enable,
    .check_qos = check_qos,
    .pass_on_qos = pass_on_qos,
    .destroy = destroy,
};

int bora_topic_add(struct bora_dcps_participant *participant, const char *name,
                   const bora_type *type, const bora_topic_options *options,
                   enum bora_topic_origin origin, bora_topic **handle)
{
    struct topic_arguments arguments = {name, type, options, origin != BORA_USER_TOPIC};
    struct bora_entity_request request = {.ops = &topic_ops,
                                          .parent = &participant->entity,
                                          .options = &arguments,
                                          .qos = options->qos ? options->qos : &(bora_qos){0},
                                          .listener = &options->listener,
                                          .builtin = origin != BORA_USER_TOPIC,
                                          .internal = origin == BORA_INTERNAL_TOPIC};
    return bora_entity_create(&request, handle);
}

int bora_topic_create(bora_participant *participant, const char *name, const bora_type *type,
                      const bora_topic_options *options, bora_topic **topic)
{
    static const bora_topic_options defaults;
    options = options ? options : &defaults;
    *topic = NULL;
    int result;
    if ((result = check_name("topic", name)) < 0 || (result = check_type(type)) < 0 ||
        (result = bora_check_reserved(options->reserved, sizeof options->reserved)) < 0 ||
        (result = bora_pin_outside_callback(participant)) < 0)
        return result;
    struct bora_dcps_participant *owner = bora_entity_of(participant);
    bora_topic_options placed = *options;
    if (!placed.home_worker)
        placed.home_worker = (unsigned)bora_find_topic_worker(owner->entity.engine->topic_workers,
                                                              BORA_MAX_WORKERS, name);
    return bora_unpin(participant,
                      bora_topic_add(owner, name, type, &placed, BORA_USER_TOPIC, topic));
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
