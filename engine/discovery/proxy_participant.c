#include "engine/discovery/proxy_participant.h"

#include "engine/discovery/locator.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/discovery/sedp.h"

#define LEASE_RECHECK_DELAY (10 * BORA_MILLISECOND)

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
    bora_log(peer->local->discovery->log, severity,
             "participant " BORA_GUID_FORMAT " (vendor %02x.%02x) at " BORA_IP_FORMAT ":%u %s",
             BORA_GUID_WORDS(peer->prefix, BORA_ENTITY_PARTICIPANT), peer->vendor >> 8,
             peer->vendor & 255, BORA_IP_BYTES(peer->metatraffic.ip), peer->metatraffic.port,
             event);
}

static uint64_t listened(const struct bora_discovery *discovery, unsigned worker)
{
    /* Pairs with the worker's release, so that renewals up to this time are seen. */
    return atomic_load_explicit(&discovery->homes[worker]->listened, memory_order_acquire);
}

/* For how long every worker has listened without hearing the peer. */
static uint64_t silence(const struct bora_proxy_participant *peer)
{
    const struct bora_discovery *discovery = peer->local->discovery;
    uint64_t shortest = UINT64_MAX;
    for (unsigned worker = 0; worker < discovery->home_count; worker++) {
        uint64_t until = listened(discovery, worker);
        uint64_t heard = atomic_load_explicit(&peer->lease->heard[worker], memory_order_relaxed);
        shortest = bora_min(shortest, until > heard ? until - heard : 0);
    }
    return shortest;
}

static void check_lease(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_proxy_participant *peer =
        BORA_CONTAINER(timer, struct bora_proxy_participant, lease_timer);
    struct bora_discovery *discovery = peer->local->discovery;
    uint64_t silent = silence(peer);
    if (silent >= (uint64_t)peer->lease_duration) {
        bora_count(context, BORA_COUNT_LEASES_EXPIRED);
        bora_proxy_participant_log(peer, BORA_WARNING, "fell silent, and its lease expired");
        bora_proxy_participant_delete(peer);
        return;
    }
    uint64_t left = (uint64_t)peer->lease_duration - silent;
    if (left <= BORA_LISTENING_CREDIT) { /* a sleeping worker's clock is behind until it polls */
        for (unsigned worker = 0; worker < discovery->home_count; worker++)
            bora_mailbox_notify(&discovery->homes[worker]->mailbox);
        left = LEASE_RECHECK_DELAY;
    }
    bora_timer_set(&context->timers, timer, context->now + left);
}

static void keep_user_data(struct bora_proxy_participant *peer,
                           const struct bora_participant_data *data)
{
    uint8_t *copy = data->user_data_size ? malloc(data->user_data_size) : NULL;
    free(peer->user_data);
    peer->user_data = copy ? memcpy(copy, data->user_data, data->user_data_size) : NULL;
    peer->user_data_size = copy ? data->user_data_size : 0;
}

static bool move_address(struct bora_address *address, struct bora_address to)
{
    bool moved = !bora_address_equal(*address, to);
    *address = to;
    return moved;
}

/* True if anything that a match relies on has changed. */
static bool locate(struct bora_proxy_participant *peer, const struct bora_participant_data *data,
                   const struct bora_arrival *arrival)
{
    const struct bora_port *port = peer->local->discovery->port;
    /* A peer with several addresses keeps the one that was seen to work first. */
    const struct bora_locators *listed = &data->metatraffic_unicast;
    if (!peer->source_ip ||
        bora_choose_unicast(port, listed, peer->source_ip).ip != peer->source_ip)
        peer->source_ip = arrival->from.ip;

    bool moved = !peer->heard_multicast && bora_ip_is_multicast(arrival->to.ip);
    peer->heard_multicast |= moved;
    moved |= move_address(&peer->metatraffic, bora_choose_unicast(port, listed, peer->source_ip));
    moved |= move_address(&peer->unicast,
                          bora_choose_unicast(port, &data->default_unicast, peer->source_ip));
    moved |= move_address(&peer->multicast, bora_choose_multicast(port, &data->default_multicast));
    return moved;
}

void bora_proxy_participant_update(struct bora_proxy_participant *peer,
                                   const struct bora_participant_data *data,
                                   const struct bora_arrival *arrival)
{
    struct bora_context *context = peer->local->discovery->context;
    keep_user_data(peer, data);
    peer->lease_duration = data->lease;
    bora_timer_hasten(&context->timers, &peer->lease_timer, context->now + (uint64_t)data->lease);
    if (!locate(peer, data, arrival))
        return;
    bora_sedp_locate_peer(peer);
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        bora_relocate_matches(proxy);
    }
}

static struct bora_lease *start_lease(struct bora_discovery *discovery,
                                      const struct bora_prefix *prefix)
{
    struct bora_lease *lease = bora_allocate(sizeof *lease);
    if (!lease)
        return NULL;
    for (unsigned worker = 0; worker < discovery->home_count; worker++)
        atomic_init(&lease->heard[worker], listened(discovery, worker));
    if (bora_match_table_add(discovery->table, key_of(prefix), 0, lease))
        return lease;
    free(lease);
    return NULL;
}

struct bora_proxy_participant *
bora_proxy_participant_create(struct bora_local_participant *local,
                              const struct bora_participant_data *data,
                              const struct bora_arrival *arrival)
{
    struct bora_discovery *discovery = local->discovery;
    struct bora_proxy_participant *peer =
        discovery->proxy_participant_count < BORA_MAX_PROXY_PARTICIPANTS ? calloc(1, sizeof *peer)
                                                                         : NULL;
    if (!peer || !(peer->lease = start_lease(discovery, &data->prefix))) {
        free(peer);
        bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
        return NULL;
    }
    peer->local = local;
    peer->prefix = data->prefix;
    peer->vendor = arrival->envelope.vendor;
    peer->node.key = key_of(&data->prefix);
    peer->lease_timer.fire = check_lease;
    peer->endpoints_by_guid.seed = local->peers_by_prefix.seed;
    bora_list_init(&peer->endpoints);
    bora_list_init(&peer->unconfirmed);
    bora_list_append(&local->peers, &peer->link);
    bora_trie_put(bora_trie_slot(&local->peers_by_prefix, peer->node.key), &peer->node);
    discovery->proxy_participant_count++;

    bora_sedp_add_peer(peer, data->builtin_endpoints);
    bora_proxy_participant_update(peer, data, arrival);
    if (peer->metatraffic.ip)
        bora_proxy_participant_log(peer, BORA_INFO, "discovered");
    else
        bora_log(discovery->log, BORA_WARNING,
                 "participant " BORA_GUID_FORMAT ", heard from " BORA_IP_FORMAT
                 ", lists no address that %s can reach",
                 BORA_GUID_WORDS(peer->prefix, BORA_ENTITY_PARTICIPANT),
                 BORA_IP_BYTES(arrival->from.ip), discovery->port->name);
    return peer;
}

void bora_proxy_participant_delete(struct bora_proxy_participant *peer)
{
    struct bora_discovery *discovery = peer->local->discovery;
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        bora_proxy_endpoint_delete(proxy);
    }
    bora_sedp_remove_peer(peer);
    bora_timer_cancel(&discovery->context->timers, &peer->lease_timer);
    bora_match_table_remove(discovery->table, peer->node.key, peer->lease);
    bora_rcu_retire(&discovery->table->rcu, &peer->lease->retired);
    bora_trie_remove(bora_trie_slot(&peer->local->peers_by_prefix, peer->node.key));
    bora_unlink(&peer->link);
    discovery->proxy_participant_count--;
    free(peer->user_data);
    free(peer);
}
