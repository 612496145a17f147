/* What local endpoints and the proxies of remote ones have in common. */
#pragma once

#include "engine/discovery/builtin_endpoints.h"
#include "engine/discovery/topic.h"

struct bora_endpoint {
    struct bora_rtps_guid guid;
    uint32_t group_entity; /* the entity id of its publisher or subscriber, or 0 */
    bool local;
    bool is_leaving; /* it is being deleted */
    struct bora_topic_entry *topic;
    struct bora_link topic_link;
    char *type_name; /* one allocation, which also holds what `type` and `qos` point to */
    struct bora_endpoint_type type;
    struct bora_endpoint_qos qos;
    struct bora_link peer_matches; /* the matches that another local endpoint owns with this one */
};

static inline bool bora_is_writer(const struct bora_endpoint *endpoint)
{
    return bora_entity_is_writer(endpoint->guid.entity);
}

static inline enum bora_builtin_pair_kind bora_sedp_kind_of(const struct bora_endpoint *endpoint)
{
    return bora_is_writer(endpoint) ? BORA_PUBLICATIONS : BORA_SUBSCRIPTIONS;
}

static inline struct bora_key bora_endpoint_key(const struct bora_endpoint *endpoint)
{
    return bora_guid_key(&endpoint->guid.prefix, endpoint->guid.entity);
}

static inline const char *bora_role(bool writer)
{
    return writer ? "writer" : "reader";
}

/* Copies the type name, type information and QoS into an endpoint. The caller frees the former
 * `type_name`. False, with nothing changed, if memory is short. */
bool bora_endpoint_describe(struct bora_endpoint *endpoint, const char *type_name,
                            struct bora_octets information, const struct bora_endpoint_qos *qos);

/* Adds the endpoint to the topic's list. Its `guid` and `local` must be set. */
void bora_endpoint_join_topic(struct bora_endpoint *endpoint, struct bora_topic_entry *topic);

/* Takes the endpoint off the list, and frees `type_name`. It must have no matches. */
void bora_endpoint_leave_topic(struct bora_discovery *discovery, struct bora_endpoint *endpoint);
