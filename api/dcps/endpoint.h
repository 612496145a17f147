/* What writers and readers share beyond being entities. */
#pragma once

#include "api/dcps/topic.h"

/* bora_entity_create(), for a topic that is pinned. `request` needs only its `ops`, `options`,
 * `qos` and `listener`. */
int bora_endpoint_create(struct bora_dcps_topic *topic, struct bora_entity_request request,
                         void *handle);
