#include "engine/discovery/proxy_participant.h"

#include "engine/discovery/address_validation.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/path.h"
#include "engine/discovery/path_fault.h"
#include "engine/discovery/peer_clock.h"
#include "engine/discovery/peer_name.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/discovery/sedp.h"
#include "engine/discovery/sedp_resync.h"
#include "engine/discovery/spdp.h"

#define LEASE_RECHECK_DELAY (10 * BORA_MILLISECOND)

/* Leases that are far from their end are checked early, at multiples of this, so that one wake-up
 * serves many peers. */
#define LEASE_CHECK_PERIOD (2 * BORA_SECOND)

#define GOODBYE_RECHECK_DELAY (2 * BORA_MILLISECOND)
#define STEPS_FOR_GOODBYE 3

/* For a peer that does not answer: when that is reported, and the longest that it is kept unheard.
 */
#define ANSWER_PATIENCE (2 * BORA_SECOND)
#define UNVERIFIED_LEASE (30 * BORA_SECOND)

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
             bora_port_member(peer->local->discovery->port, peer->member)->name, event);
}

const struct bora_reader_proxy *bora_publications_reader(struct bora_proxy_participant *peer)
{
    if (peer->readers[BORA_PUBLICATIONS].writer)
        return &peer->readers[BORA_PUBLICATIONS];
    BORA_LIST_EACH(struct bora_proxy_participant, other, &peer->local->peers, link) {
        if (other->readers[BORA_PUBLICATIONS].writer && bora_is_validated(other) &&
            bora_address_equal(other->metatraffic, peer->metatraffic))
            return &other->readers[BORA_PUBLICATIONS];
    }
    return NULL;
}

static bora_listening_time listened(const struct bora_discovery *discovery, unsigned worker)
{
    /* Pairs with the worker's release, so that renewals up to this time are seen. */
    return atomic_load_explicit(&discovery->homes[worker]->listened, memory_order_acquire);
}

/* For how long every worker has listened without hearing the peer. */
static bora_duration silence(const struct bora_proxy_participant *peer)
{
    const struct bora_discovery *discovery = peer->local->discovery;
    bora_duration shortest = BORA_INFINITE;
    for (unsigned worker = 0; worker < discovery->home_count; worker++) {
        bora_listening_time until = listened(discovery, worker);
        bora_listening_time heard =
            atomic_load_explicit(&peer->lease->heard[worker], memory_order_relaxed);
        shortest =
            bora_shorter(shortest, bora_before(heard, until) ? bora_elapsed(heard, until) : 0);
    }
    return shortest;
}

static void lose(struct bora_proxy_participant *peer)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        bora_proxy_endpoint_delete(proxy, true);
    }
    bora_proxy_participant_delete(peer);
}

/* The worker has read the peer's last datagram, but a goodbye in it may not have reached control.
 */
static void see_off(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_proxy_participant *peer =
        BORA_CONTAINER(timer, struct bora_proxy_participant, lease_timer);
    struct bora_discovery *discovery = peer->local->discovery;
    bora_listening_time until = listened(discovery, 0);
    peer->steps_since_end += !bora_same(until, peer->listened_at_end);
    peer->listened_at_end = until;
    if (peer->steps_since_end <= STEPS_FOR_GOODBYE) {
        bora_mailbox_notify(&discovery->homes[0]->mailbox);
        bora_timer_set(&context->timers, timer, bora_after(context->now, GOODBYE_RECHECK_DELAY));
        return;
    }
    bora_proxy_participant_log(peer, BORA_WARNING, "has gone without a goodbye");
    bora_spdp_note_departure(peer->local, &peer->prefix);
    lose(peer);
}

static void presume_ended(struct bora_proxy_participant *peer)
{
    struct bora_context *context = peer->local->discovery->context;
    peer->lease_timer.fire = see_off;
    bora_timer_set(&context->timers, &peer->lease_timer, context->now);
}

void bora_lease_end_neighbour(struct bora_local_participant *local, struct bora_address neighbour)
{
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        if (peer->paths[neighbour.member].source_ip == neighbour.ip)
            presume_ended(peer);
    }
}

/* Other stacks let participants share a UDP port. */
static bool has_port_to_itself(const struct bora_proxy_participant *peer)
{
    return bora_peer_has(peer, BORA_PEER_IS_BORA) && bora_is_validated(peer) &&
           peer->metatraffic.ip == peer->paths[peer->member].source_ip;
}

void bora_lease_end_predecessor(struct bora_proxy_participant *peer)
{
    if (!has_port_to_itself(peer))
        return;
    BORA_LIST_EACH(struct bora_proxy_participant, other, &peer->local->peers, link) {
        if (bora_before(other->discovered_at, peer->discovered_at) && has_port_to_itself(other) &&
            bora_address_equal(other->metatraffic, peer->metatraffic))
            presume_ended(other);
    }
}

static void expire(struct bora_proxy_participant *peer)
{
    if (bora_is_validated(peer)) {
        bora_count(peer->local->discovery->context, BORA_COUNT_LEASES_EXPIRED);
        bora_proxy_participant_log(peer, BORA_WARNING, "fell silent, and its lease expired");
    }
    lose(peer);
}

static void check_lease(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_proxy_participant *peer =
        BORA_CONTAINER(timer, struct bora_proxy_participant, lease_timer);
    struct bora_discovery *discovery = peer->local->discovery;
    bora_duration lease = bora_shorter(peer->lease_duration,
                                       bora_is_validated(peer) ? BORA_INFINITE : UNVERIFIED_LEASE);
    bora_duration silent = silence(peer);
    if (silent >= lease) {
        expire(peer);
        return;
    }
    bora_duration left = lease - silent;
    if (!bora_is_validated(peer) && !peer->warned) {
        if (bora_reached(context->now, bora_after(peer->discovered_at, ANSWER_PATIENCE)))
            bora_path_fault_warn(peer);
        left = bora_shorter(left, ANSWER_PATIENCE);
    }
    if (left <= BORA_LISTENING_CREDIT) { /* a sleeping worker's clock is behind until it polls */
        for (unsigned worker = 0; worker < discovery->home_count; worker++)
            bora_mailbox_notify(&discovery->homes[worker]->mailbox);
        left = LEASE_RECHECK_DELAY;
    } else if (left > 2 * LEASE_CHECK_PERIOD) {
        left -= (bora_duration)(bora_after(context->now, left).ns % LEASE_CHECK_PERIOD);
    }
    bora_timer_set(&context->timers, timer, bora_after(context->now, left));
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
    struct bora_context *context = peer->local->discovery->context;
    if (keep_announcement(peer, data))
        bora_report_proxy_participant(peer, true);
    peer->lease_duration = data->lease;
    bora_timer_reduce(&context->timers, &peer->lease_timer,
                      bora_after(context->now, bora_shorter(data->lease, bora_is_validated(peer)
                                                                             ? BORA_INFINITE
                                                                             : ANSWER_PATIENCE)));
    bora_path_learn(peer, data, arrival);
    if (!bora_is_validated(peer) && bora_linked(&peer->readerless_link) &&
        bora_publications_reader(peer))
        bora_validation_pass(peer);
    bora_resync_review(peer);
}

static struct bora_lease *start_lease(struct bora_discovery *discovery,
                                      const struct bora_prefix *prefix)
{
    struct bora_lease *lease = bora_allocate(sizeof *lease);
    if (!lease)
        return NULL;
    for (unsigned worker = 0; worker < discovery->home_count; worker++)
        atomic_init(&lease->heard[worker], listened(discovery, worker));
    lease->holders = 1;
    lease->rcu = &discovery->table->rcu;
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
    if (!bora_validation_make_room(discovery))
        return NULL;
    struct bora_proxy_participant *peer = calloc(1, sizeof *peer);
    if (!peer || !(peer->lease = start_lease(discovery, &data->prefix))) {
        free(peer);
        bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
        return NULL;
    }
    peer->local = local;
    peer->prefix = data->prefix;
    peer->vendor = bora_vendor_find(arrival->envelope.vendor, data->release);
    peer->node.key = key_of(&data->prefix);
    peer->lease_timer.fire = check_lease;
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
    bora_timer_cancel(&discovery->context->timers, &peer->lease_timer);
    bora_match_table_remove(discovery->table, peer->node.key, peer->lease);
    bora_lease_release(peer->lease);
    bora_report_proxy_participant(peer, false);
    bora_trie_remove(bora_trie_slot(&peer->local->peers_by_prefix, peer->node.key));
    bora_unlink(&peer->link);
    discovery->proxy_participant_count--;
    free(peer->user_data);
    free(peer);
}
