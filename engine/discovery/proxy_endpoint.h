/* Remote writers and readers, as SEDP reports them. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/discovery/proxy_participant.h"

#define BORA_MAX_PROXY_ENDPOINTS 262144 /* in one engine */

struct bora_proxy_endpoint {
    struct bora_endpoint endpoint;
    struct bora_proxy_participant *participant;
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_type_lookup *lookup; /* or NULL */
    struct bora_link lookup_link;
    bool in_doubt;     /* a resync has yet to find its announcement; see sedp.h */
    bool has_locators; /* of its own, in place of its participant's */
    struct bora_locators unicast;
    struct bora_address multicast;
};

static inline struct bora_proxy_endpoint *bora_as_proxy(struct bora_endpoint *endpoint)
{
    return BORA_CONTAINER(endpoint, struct bora_proxy_endpoint, endpoint);
}

/* Creates the proxy or brings it up to date, and matches it. Past a limit it is refused and
 * counted. */
void bora_proxy_endpoint_announced(struct bora_proxy_participant *peer,
                                   const struct bora_endpoint_data *data);

/* NULL if there is none. */
struct bora_proxy_endpoint *bora_proxy_endpoint_find(struct bora_proxy_participant *peer,
                                                     uint32_t entity);

/* `may_return` says that the endpoint was not withdrawn, but lost with its participant's lease. */
void bora_proxy_endpoint_delete(struct bora_proxy_endpoint *proxy, bool may_return);
