#include "engine/discovery/ignoring.h"

#include "engine/discovery/listener.h"
#include "engine/discovery/match_setup.h"
#include "engine/discovery/matching.h"

bool bora_ignores_endpoint(struct bora_local_participant *local,
                           const struct bora_endpoint *endpoint)
{
    return local->ignored.root && (bora_ignores(local, bora_endpoint_key(endpoint)) ||
                                   bora_ignores(local, endpoint->topic->node.key) ||
                                   bora_ignores_participant(local, &endpoint->guid.prefix));
}

static bool is_announced_to(struct bora_local_participant *local, struct bora_endpoint *endpoint)
{
    return endpoint->local
               ? !bora_as_local(endpoint)->hidden && endpoint->topic->domain == local->domain
               : bora_as_proxy(endpoint)->participant->local == local;
}

bool bora_sees_endpoint(struct bora_local_participant *local, struct bora_endpoint *endpoint)
{
    return is_announced_to(local, endpoint) && !bora_ignores_endpoint(local, endpoint);
}

/* Returns whether the list has an endpoint that is ignored. */
static bool report_ignored(struct bora_local_participant *local, struct bora_link *endpoints)
{
    bool any = false;
    BORA_LIST_EACH(struct bora_endpoint, endpoint, endpoints, topic_link) {
        if (!is_announced_to(local, endpoint) || !bora_ignores_endpoint(local, endpoint))
            continue;
        any = true;
        if (local->listener)
            local->listener->on_endpoint(local->listener, endpoint, false);
    }
    return any;
}

/* Matches are closed as if their peer might return, so that no instance is disposed. */
static void review_topic(struct bora_local_participant *local, struct bora_topic_entry *topic)
{
    bool changed = bora_ignores(local, topic->node.key);
    changed |= report_ignored(local, &topic->local_endpoints);
    changed |= report_ignored(local, &topic->proxy_endpoints);
    BORA_LIST_EACH(struct bora_local_topic, own, &topic->local_topics, link) {
        changed |= bora_ignores_participant(local, &own->participant->metatraffic.prefix);
    }
    if (!changed)
        return;
    BORA_EACH_LOCAL_ENDPOINT(endpoint, topic) {
        BORA_LIST_EACH(struct bora_match, match, &endpoint->matches, local_link) {
            if (!bora_match_is_ignored(match) && !bora_are_counterparts(endpoint, match->peer))
                bora_match_close(match, true);
        }
        BORA_LIST_EACH(struct bora_endpoint, peer, &topic->proxy_endpoints, topic_link) {
            bora_match_if_ignored(endpoint, peer);
        }
    }
    bora_report_topic_to(local, topic, NULL);
}

/* The goodbye makes the peer forget our endpoints, or its writers would wait for our readers. It
 * may discover the participant again, but is then told of no endpoint. The announcement keeps its
 * sequence number: Fast DDS drops a goodbye that a later number has overtaken. */
static void drop_peer(struct bora_proxy_participant *peer)
{
    struct bora_local_participant *local = peer->local;
    bora_proxy_participant_log(peer, BORA_INFO, "is ignored from now on");
    bora_spdp_send_goodbye_to(peer);
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        bora_proxy_endpoint_delete(proxy, true);
    }
    bora_proxy_participant_delete(peer);
    bora_spdp_restart(local);
}

static void review_own_engine(struct bora_local_participant *local)
{
    BORA_LIST_EACH(struct bora_topic_entry, topic, &local->discovery->topics, link) {
        if (topic->domain == local->domain && !bora_list_empty(&topic->local_topics))
            review_topic(local, topic);
    }
}

bool bora_ignore(struct bora_local_participant *local, struct bora_key key)
{
    if (bora_ignores(local, key))
        return true;
    struct bora_trie_node *node = malloc(sizeof *node);
    if (!node)
        return false;
    struct bora_rtps_guid guid = bora_guid_load(&key);
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, &guid.prefix);
    struct bora_proxy_endpoint *proxy = peer ? bora_proxy_endpoint_find(peer, guid.entity) : NULL;
    struct bora_topic_entry *topic =
        proxy ? proxy->endpoint.topic : bora_topic_entry_with_key(local->discovery, key);
    /* First, since what is ignored is no longer reported as gone. */
    if (peer && guid.entity == BORA_ENTITY_PARTICIPANT)
        drop_peer(peer);
    if (guid.entity == BORA_ENTITY_PARTICIPANT)
        bora_report_ignored_participant(local, &guid.prefix);

    node->key = key;
    bora_trie_put(bora_trie_slot(&local->ignored, key), node);
    local->ignored_count++;
    if (topic)
        review_topic(local, topic);
    else if (bora_is_local_prefix(local->discovery, &guid.prefix))
        review_own_engine(local);
    return true;
}

void bora_ignored_free(struct bora_local_participant *local)
{
    for (struct bora_trie_node *node; (node = local->ignored.root);) {
        bora_trie_remove(&local->ignored.root);
        free(node);
    }
}
