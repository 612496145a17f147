#include "engine/discovery/path.h"

#include "engine/discovery/address_validation.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/path_probe.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/sedp.h"

#include <stdio.h>

/* A peer announces on all its ports at once, so copies this close together are one round. A path is
 * no longer heard once it has missed this many rounds that came by another. */
#define ROUND (20 * BORA_MILLISECOND)
#define MISSES_ALLOWED 3

/* How long one address of an unverified peer is tried before the next. */
#define TRIAL_TIME (200 * BORA_MILLISECOND)

static bora_time now_of(const struct bora_proxy_participant *peer)
{
    return peer->local->discovery->context->now;
}

static struct bora_address through(struct bora_address address, unsigned member)
{
    address.member = address.ip ? (uint8_t)member : 0;
    return address;
}

static bool is_heard(const struct bora_proxy_participant *peer, unsigned member)
{
    return peer->paths[member].source_ip && peer->paths[member].misses < MISSES_ALLOWED;
}

static bool same_host(struct bora_address one, struct bora_address other)
{
    return one.ip == other.ip && one.member == other.member;
}

static enum bora_reach reach_of(const struct bora_port *port, uint32_t ip)
{
    return bora_ip_is_multicast(ip) ? BORA_REACH_NONE : port->ops->reach(port, ip);
}

/* The locator at an address of the peer, or zero. A neighbour is where it was heard from, on the
 * UDP ports that it uses everywhere. */
static struct bora_address listed_at(const struct bora_proxy_participant *peer,
                                     const struct bora_locators *listed, struct bora_address at)
{
    bool neighbourly = bora_path_port(peer, at.member)->neighbourly;
    for (unsigned i = 0; at.ip && i < listed->count; i++) {
        if (neighbourly || listed->addresses[i].ip == at.ip) {
            at.port = listed->addresses[i].port;
            return at;
        }
    }
    return (struct bora_address){0};
}

struct bora_peer_address *bora_path_find(struct bora_proxy_participant *peer,
                                         struct bora_address address)
{
    BORA_EACH_ADDRESS(known, peer) {
        if (same_host(known->address, address))
            return known;
    }
    return NULL;
}

static void remove_address(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    struct bora_peer_address *end = &peer->addresses[--peer->address_count];
    memmove(known, known + 1, (size_t)(end - known) * sizeof *known);
}

/* The last address that is not in use gives way, unless it is on a better port than `member`. */
static bool make_room(struct bora_proxy_participant *peer, unsigned member)
{
    for (unsigned i = peer->address_count; peer->address_count == BORA_PEER_ADDRESSES && i-- > 0;) {
        struct bora_peer_address *known = &peer->addresses[i];
        bool is_first = !i || known[-1].address.member != known->address.member;
        if (!known->in_use && !is_first && known->address.member != member)
            remove_address(peer, known);
    }
    return peer->address_count < BORA_PEER_ADDRESSES;
}

/* Addresses are kept best first: by port, and then in the order that they were learnt. */
static struct bora_peer_address *add_address(struct bora_proxy_participant *peer,
                                             struct bora_address address)
{
    struct bora_peer_address *known = bora_path_find(peer, address);
    if (known || !make_room(peer, address.member))
        return known;
    for (known = &peer->addresses[peer->address_count++];
         known > peer->addresses && known[-1].address.member > address.member; known--)
        known[0] = known[-1];
    *known = (struct bora_peer_address){.address = address};
    bora_path_mtu_limit(&known->mtu, bora_largest_datagram(bora_path_port(peer, address.member)));
    return known;
}

static void add_for_discovery(struct bora_proxy_participant *peer, struct bora_address address)
{
    struct bora_peer_address *known = add_address(peer, address);
    if (!known)
        return;
    known->address = address;
    known->for_discovery = true;
    known->is_promising |= address.ip == peer->paths[address.member].source_ip;
}

/* The address that the announcement came from is the best bet, and then those on the port's link.
 */
static void learn_addresses(struct bora_proxy_participant *peer, unsigned member,
                            const struct bora_locators *listed)
{
    const struct bora_port *port = bora_path_port(peer, member);
    struct bora_address source = listed_at(
        peer, listed, through((struct bora_address){peer->paths[member].source_ip}, member));
    for (unsigned i = peer->address_count; i-- > 0;) {
        struct bora_peer_address *known = &peer->addresses[i];
        if (known->address.member == member &&
            ((known->for_discovery && !listed_at(peer, listed, known->address).ip) ||
             !reach_of(port, known->address.ip)))
            remove_address(peer, known);
    }
    if (source.ip && (bora_path_find(peer, source) || reach_of(port, source.ip)))
        add_for_discovery(peer, source);
    enum bora_reach reaches[BORA_MAX_LOCATORS] = {0};
    for (unsigned i = 0; !port->neighbourly && i < listed->count; i++) {
        struct bora_address address = through(listed->addresses[i], member);
        reaches[i] =
            bora_path_find(peer, address) ? BORA_REACH_ON_LINK : reach_of(port, address.ip);
    }
    for (enum bora_reach reach = BORA_REACH_ON_LINK; reach > BORA_REACH_NONE; reach--)
        for (unsigned i = 0; i < listed->count; i++)
            if (reaches[i] == reach)
                add_for_discovery(peer,
                                  listed_at(peer, listed, through(listed->addresses[i], member)));
}

/* What is known of a port's addresses must be shown again. */
static void distrust(struct bora_proxy_participant *peer, unsigned member)
{
    BORA_EACH_ADDRESS(known, peer) {
        if (known->address.member == member)
            known->works = false;
    }
}

/* A port that knows its neighbours says when one has gone, so its paths need no judging. */
static void count_misses(struct bora_proxy_participant *peer, const struct bora_arrival *arrival)
{
    for (unsigned member = 0; member < bora_port_members(peer->local->discovery->port); member++) {
        struct bora_path *path = &peer->paths[member];
        if (member == arrival->from.member) {
            path->misses = 0;
            path->judged_at = arrival->time;
        } else if (!bora_path_port(peer, member)->neighbourly && path->misses < MISSES_ALLOWED &&
                   bora_reached(arrival->time, bora_after(path->judged_at, ROUND))) {
            path->judged_at = arrival->time;
            if (++path->misses == MISSES_ALLOWED)
                distrust(peer, member);
        }
    }
}

/* The port polls its networks only while somebody is there. */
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
static unsigned merit(const struct bora_proxy_participant *peer,
                      const struct bora_peer_address *known)
{
    bool heard = is_heard(peer, known->address.member);
    if (known->works || (heard && bora_stays_on_host(bora_path_port(peer, known->address.member))))
        return 8;
    bool stays = same_host(known->address, peer->metatraffic) &&
                 (bora_is_validated(peer) || peer->tried_next);
    return 4u * heard + 2u * stays + !bora_address_has_failed(known);
}

static void prefer(const struct bora_proxy_participant *peer, struct bora_peer_address **best,
                   struct bora_peer_address *known)
{
    if (!*best || merit(peer, known) > merit(peer, *best))
        *best = known;
}

static uint16_t size_at(const struct bora_proxy_participant *peer,
                        const struct bora_peer_address *known)
{
    return bora_stays_on_host(bora_path_port(peer, known->address.member)) ? known->mtu.ceiling
                                                                           : known->mtu.size;
}

/* The best address in a list that lacks the one which discovery uses. Each is probed at discovery's
 * UDP port, since only that is sure to answer. NULL if none can be reached. */
static struct bora_peer_address *choose_apart(struct bora_proxy_participant *peer,
                                              const struct bora_locators *listed)
{
    for (unsigned member = 0; member < bora_port_members(peer->local->discovery->port); member++) {
        const struct bora_port *port = bora_path_port(peer, member);
        uint16_t udp_port = peer->paths[member].metatraffic.port;
        for (unsigned i = 0; udp_port && !port->neighbourly && i < listed->count; i++) {
            struct bora_address address = through(listed->addresses[i], member);
            address.port = udp_port;
            if (!bora_path_find(peer, address) && reach_of(port, address.ip))
                add_address(peer, address);
        }
    }
    struct bora_peer_address *best = NULL;
    BORA_EACH_ADDRESS(known, peer) {
        if (!bora_path_port(peer, known->address.member)->neighbourly &&
            listed_at(peer, listed, known->address).ip)
            prefer(peer, &best, known);
    }
    return best;
}

/* Sets `has_failed` if the destination is known not to work, or there is none. */
static struct bora_destination choose_among(struct bora_proxy_participant *peer,
                                            const struct bora_locators *listed, bool *has_failed)
{
    struct bora_address address = listed_at(peer, listed, peer->metatraffic);
    *has_failed = false;
    if (address.ip)
        return (struct bora_destination){address, peer->max_datagram};
    struct bora_peer_address *known = choose_apart(peer, listed);
    *has_failed = !known || bora_address_has_failed(known);
    if (!known)
        return (struct bora_destination){.max_datagram = BORA_BASE_DATAGRAM};
    if (!known->in_use)
        bora_path_probe_soon(peer, known);
    known->in_use = true;
    return (struct bora_destination){listed_at(peer, listed, known->address), size_at(peer, known)};
}

/* An endpoint with no address of its own that works is tried at its participant's. Bora, Cyclone
 * DDS and Fast DDS all take its data there. So is a neighbour's, whose ring has no addresses. */
struct bora_destination bora_path_to_endpoint(const struct bora_proxy_endpoint *proxy)
{
    struct bora_proxy_participant *peer = proxy->participant;
    if (!proxy->unicast.count || bora_path_port(peer, peer->member)->neighbourly)
        return peer->unicast;
    bool has_failed;
    struct bora_destination own = choose_among(peer, &proxy->unicast, &has_failed);
    return has_failed && peer->unicast.address.ip ? peer->unicast : own;
}

struct bora_address bora_path_to_group(const struct bora_proxy_participant *peer,
                                       struct bora_address group)
{
    const struct bora_port *port = bora_path_port(peer, peer->member);
    return port->multicast && !port->neighbourly ? through(group, peer->member)
                                                 : (struct bora_address){0};
}

/* Also gives each path its own best. NULL if the peer lists no address that can be reached. */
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
    if (before.ip && peer->metatraffic.ip && !same_host(before, peer->metatraffic))
        bora_proxy_participant_log(peer, BORA_INFO, event);
}

/* Points discovery at an address, or at none. True if that is a change. */
static bool settle_on(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    struct bora_address before = peer->metatraffic;
    uint16_t size_before = peer->max_datagram;
    peer->metatraffic = known ? known->address : (struct bora_address){0};
    peer->max_datagram = known ? size_at(peer, known) : BORA_BASE_DATAGRAM;
    if (known)
        peer->member = known->address.member;
    count_on_network(peer, !bora_path_port(peer, peer->member)->neighbourly);
    if (bora_address_equal(before, peer->metatraffic)) {
        if (peer->max_datagram != size_before)
            bora_builtins_locate_readers(peer);
        return peer->max_datagram != size_before;
    }
    peer->moved_at = now_of(peer);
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
    changed |= settle_on(peer, choose_for_discovery(peer));
    BORA_EACH_ADDRESS(known, peer) {
        known->in_use = same_host(known->address, peer->metatraffic) || (known->in_use && !changed);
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

static void share_findings(struct bora_proxy_participant *peer,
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
    BORA_LIST_EACH(struct bora_proxy_participant, other, &peer->local->readerless,
                   readerless_link) {
        if (bora_path_is_shared(peer, other))
            share_findings(peer, other);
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
        bora_ip_is_multicast(arrival->to.ip) || bora_path_port(peer, member)->neighbourly;
    learn_addresses(peer, member, &data->metatraffic_unicast);
    count_misses(peer, arrival);
    struct bora_address group = peer->multicast;
    peer->multicast = bora_choose_multicast(peer->local->discovery->port, &data->default_multicast);
    choose(peer, !bora_address_equal(group, peer->multicast));
}

void bora_path_try_next(struct bora_proxy_participant *peer)
{
    struct bora_peer_address *current = bora_path_find(peer, peer->metatraffic);
    if (!current || bora_before(now_of(peer), bora_after(peer->moved_at, TRIAL_TIME)))
        return;
    for (unsigned step = 1; step < peer->address_count; step++) {
        struct bora_peer_address *next =
            &peer->addresses[(unsigned)(current - peer->addresses + step) % peer->address_count];
        if (next->for_discovery && is_heard(peer, next->address.member) &&
            !bora_stays_on_host(bora_path_port(peer, peer->member))) {
            peer->tried_next = true;
            settle_on(peer, next);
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
            share_findings(other, peer);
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
            distrust(peer, member);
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
