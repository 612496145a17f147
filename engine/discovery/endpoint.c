#include "engine/discovery/endpoint.h"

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
