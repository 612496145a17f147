#include "engine/discovery/path.h"

#include "engine/discovery/locator.h"
#include "engine/discovery/match_setup.h"

#include <stdio.h>

/* A peer announces on all its ports at once, so copies this close together are one round. A path is
 * no longer heard once it has missed this many rounds that came by another. */
#define ROUND (20 * BORA_MILLISECOND)
#define MISSES_ALLOWED 3

/* How long one address of an unvalidated peer is tried before the next. */
#define TRIAL_TIME (200 * BORA_MILLISECOND)

static bool is_heard(const struct bora_proxy_participant *peer, unsigned member)
{
    return peer->paths[member].source_ip && peer->paths[member].misses < MISSES_ALLOWED;
}

static void mark_unproven(struct bora_proxy_participant *peer, unsigned member)
{
    BORA_EACH_ADDRESS(known, peer) {
        if (known->address.member == member)
            known->works = false;
    }
}

/* Shared memory reports a process that has gone, so misses are counted only on networks. */
static void count_misses(struct bora_proxy_participant *peer, const struct bora_arrival *arrival)
{
    for (unsigned member = 0; member < bora_port_members(peer->local->discovery->port); member++) {
        struct bora_path *path = &peer->paths[member];
        if (member == arrival->from.member) {
            path->misses = 0;
            path->judged_at = arrival->time;
        } else if (!bora_path_port(peer, member)->host_local && path->misses < MISSES_ALLOWED &&
                   bora_reached(arrival->time, bora_after(path->judged_at, ROUND))) {
            path->judged_at = arrival->time;
            if (++path->misses == MISSES_ALLOWED)
                mark_unproven(peer, member);
        }
    }
}

/* The port polls its networks only while a peer is reached through one. */
static void count_on_network(struct bora_proxy_participant *peer, bool on_network)
{
    struct bora_discovery *discovery = peer->local->discovery;
    if (peer->on_network == on_network)
        return;
    peer->on_network = on_network;
    discovery->peers_on_network += on_network ? 1 : -1;
    if (discovery->port->ops->poll_networks)
        discovery->port->ops->poll_networks(discovery->port, discovery->peers_on_network > 0);
}

/* Higher is better, and of equals the first is taken. With no address that works, the peer stays
 * where it is for as long as it is heard there. */
static unsigned rank(const struct bora_proxy_participant *peer,
                     const struct bora_peer_address *known)
{
    bool heard = is_heard(peer, known->address.member);
    if (known->works || (heard && bora_stays_on_host(bora_path_port(peer, known->address.member))))
        return 8;
    bool stays = bora_same_host(known->address, peer->metatraffic) &&
                 (bora_is_validated(peer) || peer->tried_next);
    return 4u * heard + 2u * stays + !bora_address_has_failed(known);
}

static void prefer(const struct bora_proxy_participant *peer, struct bora_peer_address **best,
                   struct bora_peer_address *known)
{
    if (!*best || rank(peer, known) > rank(peer, *best))
        *best = known;
}

static uint16_t size_at(const struct bora_proxy_participant *peer,
                        const struct bora_peer_address *known)
{
    return bora_stays_on_host(bora_path_port(peer, known->address.member)) ? known->mtu.ceiling
                                                                           : known->mtu.size;
}

/* The best of a list of locators that lacks discovery's address. NULL if none can be reached. */
static struct bora_peer_address *choose_for_data(struct bora_proxy_participant *peer,
                                                 const struct bora_locators *listed)
{
    bora_addresses_add_for_data(peer, listed);
    struct bora_peer_address *best = NULL;
    BORA_EACH_ADDRESS(known, peer) {
        if (!bora_path_port(peer, known->address.member)->host_local &&
            bora_listed_at(peer, listed, known->address).ip)
            prefer(peer, &best, known);
    }
    return best;
}

/* Sets `has_failed` if the destination is known not to work, or there is none. */
static struct bora_destination choose_among(struct bora_proxy_participant *peer,
                                            const struct bora_locators *listed, bool *has_failed)
{
    struct bora_address address = bora_listed_at(peer, listed, peer->metatraffic);
    *has_failed = false;
    if (address.ip)
        return (struct bora_destination){address, peer->max_datagram};
    struct bora_peer_address *known = choose_for_data(peer, listed);
    *has_failed = !known || bora_address_has_failed(known);
    if (!known)
        return (struct bora_destination){.max_datagram = BORA_BASE_DATAGRAM};
    if (!known->in_use)
        bora_path_probe_soon(peer, known);
    known->in_use = true;
    return (struct bora_destination){bora_listed_at(peer, listed, known->address),
                                     size_at(peer, known)};
}

/* An endpoint with no working address of its own is tried at its participant's, where the known
 * stacks all take its data. So is one on shared memory, which has no addresses. */
struct bora_destination bora_path_to_endpoint(const struct bora_proxy_endpoint *proxy)
{
    struct bora_proxy_participant *peer = proxy->participant;
    if (!proxy->unicast.count || bora_path_port(peer, peer->member)->host_local)
        return peer->unicast;
    bool has_failed;
    struct bora_destination own = choose_among(peer, &proxy->unicast, &has_failed);
    return has_failed && peer->unicast.address.ip ? peer->unicast : own;
}

struct bora_address bora_path_to_group(const struct bora_proxy_participant *peer,
                                       struct bora_address group)
{
    const struct bora_port *port = bora_path_port(peer, peer->member);
    return port->multicast && !port->host_local ? bora_via(group, peer->member)
                                                : (struct bora_address){0};
}

/* The best address for discovery, or NULL if none can be reached. Also sets each path's best. */
static struct bora_peer_address *choose_for_discovery(struct bora_proxy_participant *peer)
{
    struct bora_peer_address *best = NULL, *on_member[BORA_MAX_MEMBERS] = {0};
    BORA_EACH_ADDRESS(known, peer) {
        if (known->for_discovery) {
            prefer(peer, &best, known);
            prefer(peer, &on_member[known->address.member], known);
        }
    }
    for (unsigned member = 0; member < BORA_MAX_MEMBERS; member++)
        peer->paths[member].metatraffic =
            on_member[member] ? on_member[member]->address : (struct bora_address){0};
    return best;
}

static void log_move(struct bora_proxy_participant *peer, struct bora_address before)
{
    char event[sizeof peer->local->discovery->port->name + 128];
    snprintf(event, sizeof event, "is now reached through %s, at %s",
             bora_path_port(peer, peer->member)->name,
             bora_ip_text(peer->local->discovery->port->ip6, peer->metatraffic.ip).text);
    if (before.ip && peer->metatraffic.ip && !bora_same_host(before, peer->metatraffic))
        bora_proxy_participant_log(peer, BORA_INFO, event);
}

/* Points discovery at an address, or at none. True if that is a change. */
static bool use_for_discovery(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    struct bora_address before = peer->metatraffic;
    uint16_t size_before = peer->max_datagram;
    peer->metatraffic = known ? known->address : (struct bora_address){0};
    peer->max_datagram = known ? size_at(peer, known) : BORA_BASE_DATAGRAM;
    if (known)
        peer->member = known->address.member;
    count_on_network(peer, !bora_path_port(peer, peer->member)->host_local);
    if (bora_address_equal(before, peer->metatraffic)) {
        if (peer->max_datagram != size_before)
            bora_builtins_locate_readers(peer);
        return peer->max_datagram != size_before;
    }
    peer->moved_at = bora_context_of(peer)->now;
    bora_builtins_locate_peer(peer);
    log_move(peer, before);
    if (known)
        bora_path_probe_soon(peer, known);
    return true;
}

/* Matches are told only if something may have changed for them, as a peer can have thousands. */
static void choose(struct bora_proxy_participant *peer, bool changed)
{
    BORA_EACH_ADDRESS(known, peer) {
        bora_path_mtu_limit(&known->mtu,
                            bora_largest_datagram(bora_path_port(peer, known->address.member)));
    }
    changed |= use_for_discovery(peer, choose_for_discovery(peer));
    BORA_EACH_ADDRESS(known, peer) {
        known->in_use =
            bora_same_host(known->address, peer->metatraffic) || (known->in_use && !changed);
    }
    struct bora_destination before = peer->unicast;
    peer->unicast = choose_among(peer, &peer->announced.default_unicast, &(bool){false});
    if (changed || !bora_address_equal(before.address, peer->unicast.address))
        bora_relocate_peer(peer);
}

bool bora_path_is_shared(struct bora_proxy_participant *peer,
                         const struct bora_proxy_participant *other)
{
    const struct bora_peer_address *known = bora_path_find(peer, other->metatraffic);
    return !bora_linked(&peer->readerless_link) && known &&
           known->address.port == other->metatraffic.port;
}

static void copy_probe_results(struct bora_proxy_participant *peer,
                               struct bora_proxy_participant *other)
{
    BORA_EACH_ADDRESS(known, other) {
        const struct bora_peer_address *probed = bora_path_find(peer, known->address);
        if (probed) {
            known->works = probed->works;
            known->mtu = probed->mtu;
        }
    }
    choose(other, true);
}

void bora_path_review(struct bora_proxy_participant *peer)
{
    choose(peer, true);
    BORA_EACH_READERLESS(other, peer->local) {
        if (bora_path_is_shared(peer, other))
            copy_probe_results(peer, other);
    }
}

void bora_path_learn(struct bora_proxy_participant *peer, const struct bora_participant_data *data,
                     const struct bora_arrival *arrival)
{
    unsigned member = arrival->from.member;
    struct bora_path *path = &peer->paths[member];
    if (!peer->paths[peer->member].source_ip) {
        peer->member = member;
        bora_path_probe_open(peer);
    }
    path->source_ip = arrival->from.ip;
    path->heard_multicast |=
        bora_ip_is_multicast(arrival->to.ip) || bora_path_port(peer, member)->host_local;
    bora_addresses_learn(peer, member, &data->metatraffic_unicast);
    count_misses(peer, arrival);
    struct bora_address group = peer->multicast;
    peer->multicast = bora_choose_multicast(peer->local->discovery->port, &data->default_multicast);
    choose(peer, !bora_address_equal(group, peer->multicast));
}

void bora_path_try_next(struct bora_proxy_participant *peer)
{
    struct bora_peer_address *current = bora_path_find(peer, peer->metatraffic);
    if (!current || bora_before(bora_context_of(peer)->now, bora_after(peer->moved_at, TRIAL_TIME)))
        return;
    for (unsigned step = 1; step < peer->address_count; step++) {
        struct bora_peer_address *next =
            &peer->addresses[(unsigned)(current - peer->addresses + step) % peer->address_count];
        if (next->for_discovery && is_heard(peer, next->address.member) &&
            !bora_stays_on_host(bora_path_port(peer, peer->member))) {
            peer->tried_next = true;
            use_for_discovery(peer, next);
            choose(peer, true);
            return;
        }
    }
}

void bora_path_confirm(struct bora_proxy_participant *peer)
{
    struct bora_peer_address *current = bora_path_find(peer, peer->metatraffic);
    if (current)
        current->works = current->is_promising = true;
    if (!bora_linked(&peer->readerless_link)) {
        bora_path_probe_start(peer);
        return;
    }
    BORA_LIST_EACH(struct bora_proxy_participant, other, &peer->local->peers, link) {
        if (bora_is_validated(other) && bora_path_is_shared(other, peer))
            copy_probe_results(other, peer);
    }
}

void bora_path_forget(struct bora_proxy_participant *peer)
{
    bora_path_probe_close(peer);
    count_on_network(peer, false);
}

void bora_paths_abandon(struct bora_discovery *discovery, unsigned member)
{
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
            peer->paths[member].misses = MISSES_ALLOWED;
            mark_unproven(peer, member);
            choose(peer, true);
        }
    }
}

void bora_paths_review(struct bora_local_participant *local)
{
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        choose(peer, true);
    }
}
