/* Creates a topic from what is known of it in the domain (DDS 1.4, 2.2.2.2.1.11). */
#include "api/dcps/discovered.h"
#include "api/dcps/qos_fields.h"
#include "api/dcps/topic.h"
#include "engine/runtime/waiter.h"

/* A copy of a topic's facts, which outlasts control's lock. */
struct found {
    char type_name[BORA_MAX_ANNOUNCED_NAME + 1];
    bool keyed;
    unsigned home;
    bora_qos *qos; /* NULL if memory was short */
};

static bool look_for(struct bora_dcps_participant *participant, const char *name,
                     struct found *found)
{
    struct bora_control *control = bora_control_in(&participant->entity);
    bora_control_lock(control);
    struct bora_topic_entry *entry =
        bora_topic_entry_find(&control->discovery, participant->domain, name);
    struct bora_topic_facts facts = entry ? bora_topic_facts_for(&participant->local, entry, NULL)
                                          : (struct bora_topic_facts){0};
    if (facts.type_name) {
        bora_qos qos = bora_qos_of_topic(&facts);
        bora_drop_idle_fields(&qos, &(bora_qos){0});
        /* The defaults match more peers than these choices of one endpoint would. */
        qos.representation = BORA_REPRESENTATION_DEFAULT;
        if (qos.reliability == BORA_BEST_EFFORT)
            qos.reliability = BORA_RELIABILITY_DEFAULT;
        *found = (struct found){.keyed = facts.keyed,
                                .home = bora_list_empty(&entry->local_topics) ? 0 : entry->home,
                                .qos = bora_clone_qos(&qos)};
        memcpy(found->type_name, facts.type_name, strlen(facts.type_name) + 1);
    }
    bora_control_unlock(control);
    return facts.type_name;
}

/* The participant's own topic of that name, or NULL. It is pinned, since it may own its type. */
static struct bora_dcps_topic *pin_own(struct bora_dcps_participant *participant, const char *name)
{
    for (bora_topic *own; bora_lookup_topic(participant->entity.handle, name, &own) == 0;)
        if (bora_handle_pin(own, 0) == 0)
            return bora_entity_of(own);
    return NULL;
}

static int find(struct bora_dcps_participant *participant, const char *name, const bora_type *type,
                bora_duration timeout, bora_topic **topic)
{
    struct bora_wait wait = {.runtime = &participant->entity.engine->runtime,
                             .signal = &participant->local.discovery->topic_appeared,
                             .timeout = timeout,
                             .cancelled = &participant->statuses.closing};
    struct found found;
    int result = 0;
    while (!look_for(participant, name, &found))
        if ((result = bora_wait_more(&wait)) < 0)
            return result == -ETIMEDOUT ? BORA_FAIL(result, "no topic '%s' was found in domain %u",
                                                    name, participant->domain)
                                        : bora_wait_result(result, NULL);
    if (!found.qos)
        return bora_out_of_memory();
    struct bora_dcps_topic *own = type ? NULL : pin_own(participant, name);
    if (own)
        type = own->type;
    result = bora_topic_add_found(
        participant, name,
        type ? type : &(bora_type){.name = found.type_name, .keyed = found.keyed},
        &(bora_topic_options){.home_worker = found.home, .qos = found.qos}, topic);
    free(found.qos);
    return own ? bora_unpin(own->entity.handle, result) : result;
}

int bora_find_topic(bora_participant *handle, const char *name, const bora_type *type,
                    bora_duration timeout, bora_topic **topic)
{
    *topic = NULL;
    int result = bora_check_name("topic", name);
    if (result < 0 || (result = bora_pin_enabled_outside_callback(handle)) < 0)
        return result;
    return bora_unpin(handle, find(bora_entity_of(handle), name, type, timeout, topic));
}
