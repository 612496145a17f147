#include "engine/discovery/topic.h"

#include <md5.h>

struct bora_key bora_seeded_key(uint64_t seed, uint32_t domain, const void *bytes, size_t size)
{
    struct bora_key key;
    MD5_CTX md5;
    MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)&seed, sizeof seed);
    MD5Update(&md5, (const uint8_t *)&domain, sizeof domain);
    MD5Update(&md5, bytes, size);
    MD5Final((uint8_t *)&key, &md5);
    return key;
}

struct bora_topic_entry *bora_topic_entry_with_key(struct bora_discovery *discovery,
                                                   struct bora_key key)
{
    struct bora_trie_node *node = *bora_trie_slot(&discovery->topics_by_name, key);
    return node ? BORA_CONTAINER(node, struct bora_topic_entry, node) : NULL;
}

struct bora_topic_entry *bora_topic_entry_find(struct bora_discovery *discovery, uint32_t domain,
                                               const char *name)
{
    return bora_topic_entry_with_key(
        discovery, bora_seeded_key(discovery->topics_by_name.seed, domain, name, strlen(name)));
}

struct bora_topic_entry *bora_topic_entry_get(struct bora_discovery *discovery, uint32_t domain,
                                              const char *name)
{
    struct bora_key key =
        bora_seeded_key(discovery->topics_by_name.seed, domain, name, strlen(name));
    struct bora_trie_node **slot = bora_trie_slot(&discovery->topics_by_name, key);
    if (*slot)
        return BORA_CONTAINER(*slot, struct bora_topic_entry, node);
    size_t name_size = strlen(name) + 1;
    struct bora_topic_entry *topic = calloc(1, sizeof *topic + name_size);
    if (!topic)
        return NULL;
    topic->node.key = key;
    topic->domain = domain;
    memcpy(topic->name, name, name_size);
    bora_list_init(&topic->local_topics);
    bora_list_init(&topic->local_endpoints);
    bora_list_init(&topic->proxy_endpoints);
    bora_list_append(&discovery->topics, &topic->link);
    bora_trie_put(slot, &topic->node);
    return topic;
}

uint32_t bora_topic_group(const struct bora_topic_entry *topic)
{
    struct bora_key key =
        bora_seeded_key(0, htole32(topic->domain), topic->name, strlen(topic->name));
    return 0xefff0100 + bora_load32((const uint8_t *)&key, false) % (254 * 256);
}

void bora_topic_entry_free_if_unused(struct bora_discovery *discovery,
                                     struct bora_topic_entry *topic)
{
    if (!bora_list_empty(&topic->local_topics) || !bora_list_empty(&topic->proxy_endpoints))
        return;
    bora_trie_remove(bora_trie_slot(&discovery->topics_by_name, topic->node.key));
    bora_unlink(&topic->link);
    free(topic);
}
