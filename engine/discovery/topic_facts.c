#include "engine/discovery/topic_facts.h"

#include "engine/discovery/ignoring.h"

/* The participant's own comes before those of the engine's other participants. */
static const struct bora_local_topic *find_local_topic(struct bora_local_participant *local,
                                                       struct bora_topic_entry *topic,
                                                       const struct bora_endpoint_qos *without)
{
    const struct bora_local_topic *found = NULL;
    BORA_LIST_EACH(struct bora_local_topic, own, &topic->local_topics, link) {
        if (!own->facts.type_name || own->facts.qos == without ||
            bora_ignores_participant(local, &own->participant->metatraffic.prefix))
            continue;
        if (own->participant == local)
            return own;
        found = found ? found : own;
    }
    return found;
}

struct bora_topic_facts bora_topic_facts_for(struct bora_local_participant *local,
                                             struct bora_topic_entry *topic,
                                             const struct bora_endpoint_qos *without)
{
    if (topic->domain != local->domain || bora_ignores(local, topic->node.key))
        return (struct bora_topic_facts){0};
    const struct bora_local_topic *own = find_local_topic(local, topic, without);
    if (own)
        return own->facts;
    const struct bora_endpoint *found = NULL;
    BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->proxy_endpoints, topic_link) {
        if (&endpoint->qos == without || !bora_sees_endpoint(local, endpoint))
            continue;
        if (!found || bora_is_writer(endpoint))
            found = endpoint;
        if (bora_is_writer(found))
            break;
    }
    return found ? (struct bora_topic_facts){found->type_name,
                                             bora_entity_is_keyed(found->guid.entity), &found->qos}
                 : (struct bora_topic_facts){0};
}
