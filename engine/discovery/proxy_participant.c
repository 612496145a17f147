#include "engine/discovery/proxy_participant.h"

#include "engine/discovery/listener.h"
#include "engine/discovery/peer_name.h"

static struct bora_key key_of(const struct bora_prefix *prefix)
{
    return bora_guid_key(prefix, BORA_ENTITY_PARTICIPANT);
}

struct bora_proxy_participant *bora_proxy_participant_find(struct bora_local_participant *local,
                                                           const struct bora_prefix *prefix)
{
    struct bora_trie_node *node = *bora_trie_slot(&local->peers_by_prefix, key_of(prefix));
    return node ? BORA_CONTAINER(node, struct bora_proxy_participant, node) : NULL;
}

void bora_proxy_participant_log(struct bora_proxy_participant *peer, enum bora_severity severity,
                                const char *event)
{
    bora_log(peer->local->discovery->log, severity, "participant %s, UDP port %u on %s, %s",
             bora_name_proxy(peer, BORA_ENTITY_PARTICIPANT).text, peer->metatraffic.port,
             bora_path_port(peer, peer->member)->name, event);
}

/* True if the user data has changed. */
static bool keep_announcement(struct bora_proxy_participant *peer,
                              const struct bora_participant_data *data)
{
    peer->announced = *data;
    peer->announced.user_data = NULL;
    peer->announced.user_data_size = 0;
    if (data->user_data_size == peer->user_data_size &&
        (!peer->user_data || memcmp(data->user_data, peer->user_data, peer->user_data_size) == 0))
        return false;
    uint8_t *copy = data->user_data_size ? malloc(data->user_data_size) : NULL;
    free(peer->user_data);
    peer->user_data = copy ? memcpy(copy, data->user_data, data->user_data_size) : NULL;
    peer->user_data_size = copy ? data->user_data_size : 0;
    return true;
}

void bora_proxy_participant_update(struct bora_proxy_participant *peer,
                                   const struct bora_participant_data *data,
                                   const struct bora_arrival *arrival)
{
    if (keep_announcement(peer, data))
        bora_report_proxy_participant(peer, true);
    bora_lease_set_duration(peer, data->lease);
    bora_path_learn(peer, data, arrival);
    if (!bora_is_validated(peer) && bora_linked(&peer->readerless_link) &&
        bora_publications_reader(peer))
        bora_validation_pass(peer);
    bora_resync_review(peer);
}

struct bora_proxy_participant *
bora_proxy_participant_create(struct bora_local_participant *local,
                              const struct bora_participant_data *data,
                              const struct bora_arrival *arrival)
{
    struct bora_discovery *discovery = local->discovery;
    if (!bora_validation_make_room(discovery))
        return NULL;
    struct bora_proxy_participant *peer = calloc(1, sizeof *peer);
    if (peer) {
        peer->local = local;
        peer->node.key = key_of(&data->prefix);
    }
    if (!peer || !bora_lease_open(peer)) {
        free(peer);
        bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
        return NULL;
    }
    peer->prefix = data->prefix;
    peer->vendor = bora_vendor_find(arrival->envelope.vendor, data->release);
    peer->discovered_at = discovery->context->now;
    peer->endpoints_by_guid.seed = local->peers_by_prefix.seed;
    bora_list_init(&peer->endpoints);
    bora_list_init(&peer->unconfirmed);
    bora_list_init(&peer->memberships);
    bora_list_append(&local->peers, &peer->link);
    bora_trie_put(bora_trie_slot(&local->peers_by_prefix, peer->node.key), &peer->node);
    discovery->proxy_participant_count++;

    bora_peer_clock_open(peer, data);
    bora_validation_begin(peer);
    bora_builtins_add_peer(peer, data->builtin_endpoints);
    keep_announcement(peer, data);
    bora_report_proxy_participant(peer, true);
    bora_proxy_participant_update(peer, data, arrival);
    bora_proxy_participant_log(peer, BORA_INFO, "discovered");
    return peer;
}

void bora_proxy_participant_delete(struct bora_proxy_participant *peer)
{
    struct bora_discovery *discovery = peer->local->discovery;
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        bora_proxy_endpoint_delete(proxy, false);
    }
    bora_builtins_remove_peer(peer);
    bora_validation_forget(peer);
    bora_path_forget(peer);
    bora_peer_clock_close(peer);
    bora_lease_close(peer);
    bora_report_proxy_participant(peer, false);
    bora_trie_remove(bora_trie_slot(&peer->local->peers_by_prefix, peer->node.key));
    bora_unlink(&peer->link);
    discovery->proxy_participant_count--;
    free(peer->user_data);
    free(peer);
}
