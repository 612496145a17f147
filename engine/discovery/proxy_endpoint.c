#include "engine/discovery/proxy_endpoint.h"

#include "engine/discovery/encodings.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/publisher_proxy.h"

static struct bora_trie_node **slot_of(struct bora_proxy_participant *peer, uint32_t entity)
{
    return bora_trie_slot(&peer->endpoints_by_guid, bora_guid_key(&peer->prefix, entity));
}

struct bora_proxy_endpoint *bora_proxy_endpoint_find(struct bora_proxy_participant *peer,
                                                     uint32_t entity)
{
    struct bora_trie_node *node = *slot_of(peer, entity);
    return node ? BORA_CONTAINER(node, struct bora_proxy_endpoint, node) : NULL;
}

static void copy_changeable(struct bora_proxy_endpoint *proxy,
                            const struct bora_endpoint_data *data)
{
    struct bora_port *port = proxy->participant->local->discovery->port;
    bora_keep_locators(port, &data->unicast);
    bora_keep_locators(port, &data->multicast);
    proxy->endpoint.type.offers_xcdr1 =
        bora_peer_has(proxy->participant, BORA_PEER_IS_BORA) && data->offers_xcdr1;
    proxy->endpoint.group_entity = data->group_entity;
    proxy->has_locators = data->unicast.count || data->multicast.count;
    proxy->unicast = data->unicast;
    proxy->multicast = bora_choose_multicast(port, &data->multicast);
}

static bool create(struct bora_proxy_participant *peer, const struct bora_endpoint_data *data)
{
    struct bora_discovery *discovery = peer->local->discovery;
    if (discovery->proxy_endpoint_count >= BORA_MAX_PROXY_ENDPOINTS)
        return false;
    struct bora_topic_entry *topic =
        bora_topic_entry_get(discovery, peer->local->domain, data->topic_name);
    if (!topic)
        return false;
    struct bora_proxy_endpoint *proxy = calloc(1, sizeof *proxy);
    if (!proxy || !bora_endpoint_describe(&proxy->endpoint, data->type_name, data->type_information,
                                          &data->qos)) {
        free(proxy);
        bora_topic_entry_free_if_unused(discovery, topic);
        return false;
    }
    proxy->endpoint.guid = data->guid;
    proxy->endpoint.type.system = discovery->types;
    proxy->endpoint.type.old_objects = bora_peer_has(peer, BORA_PEER_HAS_OLD_TYPE_OBJECTS);
    proxy->endpoint.type.wchar_size = bora_peer_has(peer, BORA_PEER_IS_BORA) ? data->wchar_size : 0;
    proxy->endpoint.type.vendor_traits = peer->vendor.traits;
    proxy->endpoint.type.encoding = peer->vendor.encoding;
    proxy->participant = peer;
    proxy->node.key = bora_guid_key(&peer->prefix, data->guid.entity);
    copy_changeable(proxy, data);
    bora_trie_put(slot_of(peer, data->guid.entity), &proxy->node);
    bora_list_append(&peer->endpoints, &proxy->link);
    bora_review_offers(topic, &proxy->endpoint);
    bora_endpoint_join_topic(&proxy->endpoint, topic);
    peer->endpoint_counts[bora_sedp_kind_of(&proxy->endpoint)]++;
    discovery->proxy_endpoint_count++;
    bora_match_endpoint(&proxy->endpoint);
    bora_report_endpoint(&proxy->endpoint, true);
    return true;
}

static bool update(struct bora_proxy_endpoint *proxy, const struct bora_endpoint_data *data)
{
    struct bora_endpoint before = proxy->endpoint;
    if (!bora_endpoint_describe(&proxy->endpoint, data->type_name, data->type_information,
                                &data->qos))
        return false;
    copy_changeable(proxy, data);
    bora_relocate_matches(proxy);
    bora_rematch_endpoint(&proxy->endpoint, &before);
    bora_report_endpoint(&proxy->endpoint, true);
    free(before.type_name);
    return true;
}

/* A match's protocol state is built on these, and no endpoint may change them. An announcement that
 * does is taken for a new endpoint with the same GUID. */
static bool is_other_endpoint(const struct bora_endpoint *known,
                              const struct bora_endpoint_data *data)
{
    struct bora_octets information = data->type_information;
    return strcmp(known->topic->name, data->topic_name) != 0 ||
           known->type.information.size != information.size ||
           (information.size &&
            memcmp(known->type.information.bytes, information.bytes, information.size) != 0) ||
           known->qos.representations != data->qos.representations ||
           known->group_entity != data->group_entity ||
           known->qos.access_scope != data->qos.access_scope ||
           known->qos.reliable != data->qos.reliable ||
           known->qos.durability != data->qos.durability ||
           known->qos.liveliness != data->qos.liveliness ||
           known->qos.liveliness_lease != data->qos.liveliness_lease;
}

void bora_proxy_endpoint_announced(struct bora_proxy_participant *peer,
                                   const struct bora_endpoint_data *data)
{
    struct bora_proxy_endpoint *proxy = bora_proxy_endpoint_find(peer, data->guid.entity);
    if (proxy && is_other_endpoint(&proxy->endpoint, data)) {
        bora_proxy_endpoint_delete(proxy, false);
        proxy = NULL;
    }
    if (!(proxy ? update(proxy, data) : create(peer, data)))
        bora_count(bora_context_of(peer), BORA_COUNT_OVER_LIMIT);
}

void bora_proxy_endpoint_delete(struct bora_proxy_endpoint *proxy, bool may_return)
{
    struct bora_proxy_participant *peer = proxy->participant;
    bora_publishers_remove_writer(&proxy->endpoint);
    bora_unmatch_endpoint(&proxy->endpoint, may_return);
    bora_report_endpoint(&proxy->endpoint, false);
    bora_trie_remove(slot_of(peer, proxy->endpoint.guid.entity));
    bora_unlink(&proxy->link);
    peer->endpoint_counts[bora_sedp_kind_of(&proxy->endpoint)]--;
    peer->local->discovery->proxy_endpoint_count--;
    bora_unlink(&proxy->endpoint.topic_link);
    bora_type_lookup_forget(proxy);
    bora_endpoint_leave_topic(peer->local->discovery, &proxy->endpoint);
    free(proxy);
}
