/* The index of topic names, with the local and remote endpoints of each. */
#pragma once

#include "engine/discovery/discovery.h"

/* A topic name in a domain. It exists while anything, local or remote, uses it. */
struct bora_topic_entry {
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_link local_endpoints;
    struct bora_link proxy_endpoints;
    struct bora_link local_topics;
    unsigned grouped_readers; /* local ones that have joined a multicast group */
    unsigned home;            /* its worker; fixed while there are local topics */
    uint32_t domain;
    char name[];
};

/* NULL if nothing uses the name. */
struct bora_topic_entry *bora_topic_entry_find(struct bora_discovery *discovery, uint32_t domain,
                                               const char *name);

/* The same by `node.key`, which the API gives out as the topic's GUID. */
struct bora_topic_entry *bora_topic_entry_with_key(struct bora_discovery *discovery,
                                                   struct bora_key key);

/* Finds or makes the entry. NULL if memory is short. */
struct bora_topic_entry *bora_topic_entry_get(struct bora_discovery *discovery, uint32_t domain,
                                              const char *name);

/* The topic's own multicast group, which every Bora engine works out alike: 239.255.1.0 to
 * 239.255.254.255. */
uint32_t bora_topic_group(const struct bora_topic_entry *topic);

void bora_topic_entry_free_if_unused(struct bora_discovery *discovery,
                                     struct bora_topic_entry *topic);

/* A trie key for bytes that a peer chose. With a secret seed, it cannot make two keys collide. */
struct bora_key bora_seeded_key(uint64_t seed, uint32_t domain, const void *bytes, size_t size);
