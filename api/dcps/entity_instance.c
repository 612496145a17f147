/* Between entities, their GUIDs and their instance handles. */
#include "api/dcps/topic.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/history/instance_handle.h"

static bora_instance instance_of(const struct bora_prefix *prefix, uint32_t entity)
{
    return bora_instance_handle(bora_guid_key(prefix, entity), BORA_BUILTIN_SALT);
}

bora_instance bora_instance_of_guid(bora_guid guid)
{
    struct bora_rtps_guid given = bora_guid_load(guid.bytes);
    if (bora_prefix_unknown(&given.prefix) && !given.entity)
        return BORA_NO_INSTANCE;
    return instance_of(&given.prefix, given.entity);
}

/* False if no entity of that participant can have the handle. */
static bool guid_within(const struct bora_prefix *prefix, bora_instance instance,
                        struct bora_rtps_guid *guid)
{
    uint64_t entity = instance - instance_of(prefix, BORA_ENTITY_UNKNOWN);
    *guid = (struct bora_rtps_guid){*prefix, (uint32_t)entity};
    return entity <= UINT32_MAX;
}

static bool has_local_endpoint(struct bora_discovery *discovery, const struct bora_rtps_guid *guid)
{
    struct bora_key key = bora_guid_key(&guid->prefix, guid->entity);
    BORA_LIST_EACH(struct bora_topic_entry, topic, &discovery->topics, link) {
        BORA_EACH_LOCAL_ENDPOINT(local, topic) {
            if (bora_key_equal(bora_endpoint_key(&local->endpoint), key))
                return true;
        }
    }
    return false;
}

/* With control's lock. */
static bool find_guid(struct bora_local_participant *own, bora_instance instance,
                      struct bora_rtps_guid *guid)
{
    BORA_LIST_EACH(struct bora_local_participant, local, &own->discovery->participants, link) {
        if (local->domain == own->domain &&
            guid_within(&local->metatraffic.prefix, instance, guid) &&
            (guid->entity == BORA_ENTITY_PARTICIPANT || has_local_endpoint(own->discovery, guid)))
            return true;
    }
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &own->peers, link) {
        if (guid_within(&peer->prefix, instance, guid) &&
            (guid->entity == BORA_ENTITY_PARTICIPANT ||
             bora_proxy_endpoint_find(peer, guid->entity)))
            return true;
    }
    return false;
}

int bora_guid_of_instance(bora_participant *handle, bora_instance instance, bora_guid *guid)
{
    *guid = (bora_guid){0};
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_participant *participant = bora_entity_of(handle);
    struct bora_rtps_guid found;
    bora_control_lock(bora_control_in(&participant->entity));
    if (find_guid(&participant->local, instance, &found))
        *guid = bora_public_guid(&found);
    else
        result = bora_refuse(-ENOENT, "no known participant, writer or reader has that handle");
    bora_control_unlock(bora_control_in(&participant->entity));
    return bora_unpin(handle, result);
}

bora_instance bora_instance_of_entity(bora_entity *handle)
{
    if (bora_is_enabled(handle) <= 0)
        return BORA_NO_INSTANCE;
    bora_instance instance = bora_instance_of_guid(bora_get_guid(handle));
    return instance ? instance : bora_scramble((uintptr_t)handle); /* some kinds have no GUID */
}
