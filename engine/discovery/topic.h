/* The index of topic names, and the endpoints on each. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

/* NULL if nothing uses the name. */
struct bora_topic_entry *bora_topic_entry_find(struct bora_discovery *discovery, uint32_t domain,
                                               const char *name);

/* Finds or makes the entry. NULL if memory is short. */
struct bora_topic_entry *bora_topic_entry_get(struct bora_discovery *discovery, uint32_t domain,
                                              const char *name);

/* The topic's own multicast group, which every Bora engine works out alike: 239.255.1.0 to
 * 239.255.254.255. */
uint32_t bora_topic_group(const struct bora_topic_entry *topic);

/* Frees the entry if nothing uses it. */
void bora_topic_entry_free_if_unused(struct bora_discovery *discovery,
                                     struct bora_topic_entry *topic);

/* Copies the type name, any type information and the QoS into an endpoint. The caller frees what it
 * had before. False, with nothing changed, if memory is short. */
bool bora_endpoint_describe(struct bora_endpoint *endpoint, const char *type_name,
                            struct bora_octets information, const struct bora_endpoint_qos *qos);

/* `guid` and `local` must be set. */
void bora_endpoint_join_topic(struct bora_endpoint *endpoint, struct bora_topic_entry *topic);

/* Also frees its description. It must have no matches. */
void bora_endpoint_leave_topic(struct bora_discovery *discovery, struct bora_endpoint *endpoint);
