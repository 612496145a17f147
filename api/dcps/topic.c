#include "engine/discovery/topic.h"

#include "api/dcps/listener.h"

#include <arpa/inet.h>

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
    if (!options->multicast_group)
        return 0;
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

/* With control's lock. A built-in topic is at home wherever its name is. */
static int use_entry(struct bora_dcps_topic *topic, const char *name,
                     const bora_topic_options *options)
{
    struct bora_dcps_participant *participant = topic->entity.participant;
    struct bora_discovery *discovery = participant->local.discovery;
    struct bora_topic_entry *entry =
        bora_topic_entry_get(discovery, participant->local.domain, name);
    if (!entry)
        return bora_refuse(-ENOMEM, "out of memory");
    if (entry->local_topics && entry->home != options->home_worker && !topic->builtin)
        return BORA_FAIL(-EINVAL, "topic '%s' is already at home on worker %u", name, entry->home);
    topic->entry = entry;
    int result = bora_entity_enlist(&topic->entity, participant->entity.engine, &options->listener);
    if (result < 0)
        bora_topic_entry_free_if_unused(discovery, entry);
    else if (entry->local_topics++ == 0)
        entry->home = options->home_worker;
    return result;
}

int bora_topic_add(struct bora_dcps_participant *participant, const char *name,
                   const bora_type *type, const bora_topic_options *options, bool builtin,
                   bora_topic **handle)
{
    struct bora_runtime *runtime = &participant->entity.engine->runtime;
    if (options->home_worker >= runtime->worker_count)
        return BORA_FAIL(-EINVAL, "home_worker is %u, but the last worker is %u",
                         options->home_worker, runtime->worker_count - 1);
    struct bora_dcps_topic *topic = bora_allocate(sizeof *topic);
    if (!topic)
        return bora_refuse(-ENOMEM, "out of memory");
    topic->entity.kind = BORA_DCPS_TOPIC;
    topic->entity.statuses = &topic->statuses;
    topic->entity.participant = participant;
    topic->type = type;
    topic->builtin = builtin;
    topic->converter = builtin ? NULL : bora_converter_open(&topic->conversion, type);

    int result = read_fan_out(options, topic);
    if (result == 0) {
        bora_control_lock(&runtime->control);
        result = use_entry(topic, name, options);
        bora_control_unlock(&runtime->control);
    }
    if (result < 0) {
        free(topic);
        return result;
    }
    *handle = topic->entity.handle;
    return bora_unpin(*handle, 0);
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
        (result = bora_listener_check(&options->listener, BORA_DCPS_TOPIC)) < 0 ||
        (result = bora_pin_outside_callback(participant)) < 0)
        return result;
    struct bora_dcps_participant *owner = bora_entity_of(participant);
    bora_topic_options placed = *options;
    if (!placed.home_worker)
        placed.home_worker = (unsigned)bora_find_topic_worker(owner->entity.engine->topic_workers,
                                                              BORA_MAX_WORKERS, name);
    return bora_unpin(participant, bora_topic_add(owner, name, type, &placed, false, topic));
}

void bora_topic_end(struct bora_dcps_topic *topic)
{
    struct bora_control *control = bora_control_in(&topic->entity);
    bora_control_lock(control);
    topic->entry->local_topics--;
    bora_topic_entry_free_if_unused(&control->discovery, topic->entry);
    bora_control_unlock(control);
    bora_converter_close(&topic->conversion);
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
