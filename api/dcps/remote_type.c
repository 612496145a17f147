#include "api/dcps/remote_type.h"

#include "api/dcps/participant.h"
#include "api/types/xtypes/learnt.h"
#include "engine/discovery/compatibility.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/type_lookup.h"
#include "engine/runtime/waiter.h"

/* With control's lock. -EINPROGRESS until the lookup concludes. */
static int fetch(struct bora_local_participant *local, struct bora_rtps_guid guid,
                 struct bora_remote_type *type)
{
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, &guid.prefix);
    struct bora_proxy_endpoint *proxy = peer ? bora_proxy_endpoint_find(peer, guid.entity) : NULL;
    if (!proxy)
        return bora_refuse(-ENOENT, "no such endpoint is known");
    bora_type_lookup_need(proxy);
    const struct bora_endpoint *endpoint = &proxy->endpoint;
    const struct bora_learnt_type *learnt = endpoint->type.learnt;
    if (endpoint->type.failure)
        return BORA_FAIL(-ENODATA, "the %s's type is unknown, since %s",
                         bora_role(bora_is_writer(endpoint)), endpoint->type.failure);
    if (!learnt)
        return -EINPROGRESS;
    type->named = learnt->root->equivalence == BORA_EK_COMPLETE;
    type->rules = bora_assignability_rules(endpoint);
    if (bora_type_load_wide(&learnt->library, learnt->root, endpoint->type.wchar_size,
                            &type->loaded) == 0)
        return 0;
    bora_model_destroy(type->loaded.model);
    type->loaded.model = NULL;
    return bora_out_of_memory();
}

int bora_fetch_remote_type(bora_participant *handle, bora_guid endpoint, bora_duration timeout,
                           struct bora_remote_type *type)
{
    *type = (struct bora_remote_type){0};
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_participant *participant = bora_entity_of(handle);
    struct bora_control *control = bora_control_in(&participant->entity);
    struct bora_wait wait = {.runtime = &participant->entity.engine->runtime,
                             .signal = &participant->local.type_lookups.concluded,
                             .timeout = timeout};
    do {
        bora_control_lock(control);
        result = fetch(&participant->local, bora_guid_load(endpoint.bytes), type);
        bora_control_unlock(control);
    } while (result == -EINPROGRESS && (result = bora_wait_more(&wait)) == 0);
    if (result == -ETIMEDOUT)
        bora_refuse(result, "the type has not arrived yet");
    return bora_unpin(handle, result);
}
