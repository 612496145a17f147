/* What writers and readers share beyond being entities. */
#pragma once

#include "api/dcps/topic.h"
#include "engine/runtime/endpoint.h"

/* bora_entity_create(), for a topic that is pinned. `group` is the handle of a publisher or
 * subscriber, or NULL. `request` needs only its `ops`, `options`, `qos` and `listener`. */
int bora_endpoint_create(struct bora_dcps_topic *topic, void *group,
                         struct bora_entity_request request, void *handle);

/* The runtime's side of a writer or reader, whose handle must be known to be open. */
static inline struct bora_data_endpoint *bora_endpoint_of(const void *handle)
{
    const struct bora_dcps_entity *entity = bora_entity_of(handle);
    return BORA_CONTAINER(entity->statuses, struct bora_data_endpoint, local.statuses);
}
