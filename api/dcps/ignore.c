/* The calls that make a participant ignore other entities. */
#include "api/dcps/participant.h"
#include "engine/discovery/ignoring.h"
#include "engine/discovery/proxy_participant.h"

/* A topic's GUID is a hash, and so can look like any other. */
static bool is_of_type(const struct bora_rtps_guid *guid, bora_entity_type type)
{
    if (bora_prefix_unknown(&guid->prefix))
        return false;
    if (type == BORA_TOPIC)
        return true;
    if (type == BORA_PARTICIPANT)
        return guid->entity == BORA_ENTITY_PARTICIPANT;
    return type == BORA_WRITER ? bora_entity_is_writer(guid->entity)
                               : bora_entity_is_reader(guid->entity);
}

/* With control's lock. */
static int add(struct bora_local_participant *local, bora_guid given, bora_entity_type type)
{
    struct bora_rtps_guid guid = bora_guid_load(given.bytes);
    struct bora_key key = bora_guid_key(&guid.prefix, guid.entity);
    bool of_a_participant = bora_proxy_participant_find(local, &guid.prefix) ||
                            bora_is_local_prefix(local->discovery, &guid.prefix);
    bool of_a_topic = bora_topic_entry_with_key(local->discovery, key);
    if (!is_of_type(&guid, type) || (type == BORA_TOPIC ? of_a_participant : of_a_topic))
        return bora_refuse(-EINVAL, "the GUID is not of that type of entity");
    return bora_ignore(local, key) ? 0 : bora_out_of_memory();
}

static int ignore(bora_participant *handle, bora_guid guid, bora_entity_type type)
{
    int result = bora_pin_enabled_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_participant *participant = bora_entity_of(handle);
    struct bora_runtime *runtime = &participant->entity.engine->runtime;
    bora_control_lock(&runtime->control);
    result = add(&participant->local, guid, type);
    bora_control_unlock(&runtime->control);
    /* Workers end the matches before this returns, so that no later sample gets through. */
    for (unsigned i = 0; i < runtime->worker_count; i++)
        bora_worker_await_orders(runtime->workers[i]);
    return bora_unpin(handle, result);
}

int bora_ignore_participant(bora_participant *participant, bora_guid guid)
{
    return ignore(participant, guid, BORA_PARTICIPANT);
}

int bora_ignore_topic(bora_participant *participant, bora_guid guid)
{
    return ignore(participant, guid, BORA_TOPIC);
}

int bora_ignore_publication(bora_participant *participant, bora_guid guid)
{
    return ignore(participant, guid, BORA_WRITER);
}

int bora_ignore_subscription(bora_participant *participant, bora_guid guid)
{
    return ignore(participant, guid, BORA_READER);
}
