#include "engine/discovery/topic.h"

#include "api/dcps/entities.h"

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
    bool all = type->measure && type->encode && type->check && (type->check_key || !type->keyed) &&
               type->decode && type->sample_size;
    if (any && !all)
        return BORA_FAIL(-EINVAL,
                         "the descriptor of type %s lacks its size or one of its functions",
                         type->name);
    return 0;
}

static int read_fan_out(const bora_topic_options *options, bora_topic *topic)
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

/* With control's lock. */
static int use_entry(bora_topic *topic, const char *name, unsigned home)
{
    struct bora_local_participant *local = &topic->participant->local;
    struct bora_topic_entry *entry = bora_topic_entry_get(local->discovery, local->domain, name);
    if (!entry)
        return bora_refuse(-ENOMEM, "out of memory");
    if (entry->local_topics && entry->home != home)
        return BORA_FAIL(-EINVAL, "topic '%s' is already at home on worker %u", name, entry->home);
    entry->home = home;
    entry->local_topics++;
    topic->entry = entry;
    bora_list_append(&topic->participant->topics, &topic->link);
    return 0;
}

int bora_topic_create(bora_participant *participant, const char *name, const bora_type *type,
                      const bora_topic_options *options, bora_topic **topic)
{
    static const bora_topic_options defaults;
    options = options ? options : &defaults;
    *topic = NULL;
    struct bora_runtime *runtime = &participant->engine->runtime;
    int result = bora_refuse_in_callback();
    if (result < 0 || (result = check_name("topic", name)) < 0 || (result = check_type(type)) < 0 ||
        (result = bora_check_reserved(options->reserved, sizeof options->reserved)) < 0)
        return result;
    if (options->home_worker >= runtime->worker_count)
        return BORA_FAIL(-EINVAL, "home_worker is %u, but the last worker is %u",
                         options->home_worker, runtime->worker_count - 1);
    bora_topic *created = calloc(1, sizeof *created);
    if (!created)
        return bora_refuse(-ENOMEM, "out of memory");
    created->participant = participant;
    created->type = type;
    bora_list_init(&created->writers);
    bora_list_init(&created->readers);

    if ((result = read_fan_out(options, created)) == 0) {
        bora_control_lock(&runtime->control);
        result = use_entry(created, name, options->home_worker);
        bora_control_unlock(&runtime->control);
    }
    if (result < 0)
        free(created);
    else
        *topic = created;
    return result;
}

bool bora_topic_has_loans(bora_topic *topic)
{
    BORA_LIST_EACH(bora_writer, writer, &topic->writers, link) {
        if (bora_data_writer_has_loans(&writer->core))
            return true;
    }
    BORA_LIST_EACH(bora_reader, reader, &topic->readers, link) {
        if (bora_reader_has_loans(reader))
            return true;
    }
    return false;
}

void bora_topic_destroy(bora_topic *topic, uint64_t since)
{
    struct bora_control *control = &topic->participant->engine->runtime.control;
    BORA_LIST_EACH(bora_writer, writer, &topic->writers, link) {
        bora_writer_destroy(writer, since);
    }
    bora_control_lock(control);
    bora_unlink(&topic->link);
    topic->entry->local_topics--;
    bora_topic_entry_tidy(&control->discovery, topic->entry);
    bora_control_unlock(control);
    free(topic);
}

int bora_topic_delete(bora_topic *topic)
{
    int result = topic ? bora_refuse_in_callback() : 0;
    if (!topic || result < 0)
        return result;
    if (!bora_list_empty(&topic->writers) || !bora_list_empty(&topic->readers))
        return BORA_FAIL(-EBUSY, "topic '%s' still has writers or readers", topic->entry->name);
    bora_topic_destroy(topic, 0);
    return 0;
}
