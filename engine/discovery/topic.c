#include "engine/discovery/topic.h"

#include <md5.h>

/* The secret seed goes in first, so that a peer cannot make two names collide. */
static struct bora_key name_key(uint64_t seed, uint32_t domain, const char *name)
{
    struct bora_key key;
    MD5_CTX md5;
    MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)&seed, sizeof seed);
    MD5Update(&md5, (const uint8_t *)&domain, sizeof domain);
    MD5Update(&md5, (const uint8_t *)name, strlen(name));
    MD5Final((uint8_t *)&key, &md5);
    return key;
}

struct bora_topic_entry *bora_topic_entry_find(struct bora_discovery *discovery, uint32_t domain,
                                               const char *name)
{
    struct bora_trie_node *node = *bora_trie_slot(
        &discovery->topics_by_name, name_key(discovery->topics_by_name.seed, domain, name));
    return node ? BORA_CONTAINER(node, struct bora_topic_entry, node) : NULL;
}

struct bora_topic_entry *bora_topic_entry_get(struct bora_discovery *discovery, uint32_t domain,
                                              const char *name)
{
    struct bora_key key = name_key(discovery->topics_by_name.seed, domain, name);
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
    bora_list_init(&topic->local_endpoints);
    bora_list_init(&topic->proxy_endpoints);
    bora_list_append(&discovery->topics, &topic->link);
    bora_trie_put(slot, &topic->node);
    return topic;
}

uint32_t bora_topic_group(const struct bora_topic_entry *topic)
{
    struct bora_key key = name_key(0, htole32(topic->domain), topic->name);
    return 0xefff0100 + bora_load32((const uint8_t *)&key, false) % (254 * 256);
}

void bora_topic_entry_free_if_unused(struct bora_discovery *discovery,
                                     struct bora_topic_entry *topic)
{
    if (topic->local_topics || !bora_list_empty(&topic->proxy_endpoints))
        return;
    bora_trie_remove(bora_trie_slot(&discovery->topics_by_name, topic->node.key));
    bora_unlink(&topic->link);
    free(topic);
}

static const void *append(uint8_t **end, const void *bytes, size_t size)
{
    const void *copy = *end;
    if (size)
        *end = bora_store(*end, bytes, size);
    return copy;
}

bool bora_endpoint_describe(struct bora_endpoint *endpoint, const char *type_name,
                            struct bora_octets information, const struct bora_endpoint_qos *qos)
{
    size_t name_size = strlen(type_name) + 1,
           size = name_size + information.size + qos->partitions_size;
    for (int i = 0; i < BORA_ATTACHMENTS; i++)
        size += qos->attachments[i].size;
    uint8_t *end = malloc(size);
    if (!end)
        return false;
    endpoint->type_name = (char *)end;
    append(&end, type_name, name_size);
    endpoint->type.information =
        (struct bora_octets){append(&end, information.bytes, information.size), information.size};
    endpoint->qos = *qos;
    endpoint->qos.partitions = append(&end, qos->partitions, qos->partitions_size);
    for (int i = 0; i < BORA_ATTACHMENTS; i++)
        endpoint->qos.attachments[i].bytes =
            append(&end, qos->attachments[i].bytes, qos->attachments[i].size);
    return true;
}

void bora_endpoint_join_topic(struct bora_endpoint *endpoint, struct bora_topic_entry *topic)
{
    endpoint->topic = topic;
    bora_list_init(&endpoint->peer_matches);
    bora_list_append(endpoint->local ? &topic->local_endpoints : &topic->proxy_endpoints,
                     &endpoint->topic_link);
}

void bora_endpoint_leave_topic(struct bora_discovery *discovery, struct bora_endpoint *endpoint)
{
    bora_unlink(&endpoint->topic_link);
    bora_topic_entry_free_if_unused(discovery, endpoint->topic);
    free(endpoint->type_name);
}
