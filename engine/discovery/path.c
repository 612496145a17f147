#include "engine/discovery/path.h"

#include "engine/discovery/locator.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/sedp.h"
#include "engine/discovery/verification.h"

#include <stdio.h>

/* A peer announces on all its ports at once, so copies this close together are one round. A path is
 * given up once it has missed this many rounds that came by another. */
#define ROUND (20 * BORA_MILLISECOND)
#define MISSES_ALLOWED 3

static struct bora_port *port_of(const struct bora_proxy_participant *peer, unsigned member)
{
    return bora_port_member(peer->local->discovery->port, member);
}

static struct bora_address through(struct bora_address address, unsigned member)
{
    address.member = address.ip ? (uint8_t)member : 0;
    return address;
}

/* An address that has answered is kept, and one that the announcement came from is the best bet.
 * Failing both, each announcement has the next one tried. */
static struct bora_address choose_metatraffic(const struct bora_port *port,
                                              const struct bora_path *path, bool verified,
                                              const struct bora_locators *listed)
{
    struct bora_address current = bora_choose_unicast(port, listed, path->metatraffic.ip);
    if (verified && current.ip && current.ip == path->metatraffic.ip)
        return current;
    struct bora_address best = bora_choose_unicast(port, listed, path->source_ip);
    if (best.ip == path->source_ip || !path->metatraffic.ip)
        return best;
    return verified ? path->metatraffic : bora_next_unicast(port, listed, path->metatraffic.ip);
}

/* A neighbour is where it was heard from, on the UDP ports that it uses everywhere; unless its link
 * has ended since. */
static struct bora_address at_source(const struct bora_port *port, const struct bora_path *path,
                                     const struct bora_locators *listed)
{
    bool linked = port->ops->reach(port, path->source_ip) != BORA_REACH_NONE;
    return linked && listed->count
               ? (struct bora_address){path->source_ip, listed->addresses[0].port}
               : (struct bora_address){0};
}

static void locate(struct bora_proxy_participant *peer, unsigned member,
                   const struct bora_participant_data *data)
{
    const struct bora_port *port = port_of(peer, member);
    struct bora_path *path = &peer->paths[member];
    if (port->neighbourly) {
        path->metatraffic = at_source(port, path, &data->metatraffic_unicast);
        path->unicast = at_source(port, path, &data->default_unicast);
    } else {
        path->metatraffic =
            choose_metatraffic(port, path, bora_is_verified(peer), &data->metatraffic_unicast);
        path->unicast = bora_choose_unicast(port, &data->default_unicast, path->metatraffic.ip);
    }
    path->metatraffic = through(path->metatraffic, member);
    path->unicast = through(path->unicast, member);
}

/* A port that knows its neighbours says when one has gone, so its paths need no judging. */
static void count_misses(struct bora_proxy_participant *peer, const struct bora_arrival *arrival)
{
    for (unsigned member = 0; member < bora_port_members(peer->local->discovery->port); member++) {
        struct bora_path *path = &peer->paths[member];
        if (member == arrival->from.member) {
            path->misses = 0;
            path->judged_at = arrival->time;
        } else if (!port_of(peer, member)->neighbourly && path->misses < MISSES_ALLOWED &&
                   arrival->time >= path->judged_at + ROUND) {
            path->misses++;
            path->judged_at = arrival->time;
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
    if (discovery->port->ops->heed_networks)
        discovery->port->ops->heed_networks(discovery->port, discovery->peers_on_network > 0);
}

static bool move_address(struct bora_address *address, struct bora_address to)
{
    bool moved = !bora_address_equal(*address, to);
    *address = to;
    return moved;
}

/* With no path that works, the peer stays where it is. Returns whether its user traffic moved. */
static bool take_best(struct bora_proxy_participant *peer)
{
    unsigned before = peer->member;
    for (unsigned member = bora_port_members(peer->local->discovery->port); member-- > 0;)
        if (peer->paths[member].metatraffic.ip && peer->paths[member].misses < MISSES_ALLOWED)
            peer->member = member;
    const struct bora_port *port = port_of(peer, peer->member);
    count_on_network(peer, !port->neighbourly);
    if (move_address(&peer->metatraffic, peer->paths[peer->member].metatraffic))
        bora_sedp_locate_peer(peer);
    if (peer->member != before) {
        char event[sizeof port->name + 32];
        snprintf(event, sizeof event, "is now reached through %s", port->name);
        bora_proxy_participant_log(peer, BORA_INFO, event);
    }
    return move_address(&peer->unicast, peer->paths[peer->member].unicast);
}

void bora_path_learn(struct bora_proxy_participant *peer, const struct bora_participant_data *data,
                     const struct bora_arrival *arrival)
{
    unsigned member = arrival->from.member;
    struct bora_path *path = &peer->paths[member];
    if (!peer->paths[peer->member].source_ip)
        peer->member = member;
    path->source_ip = arrival->from.ip;
    path->heard_multicast |=
        bora_ip_is_multicast(arrival->to.ip) || port_of(peer, member)->neighbourly;
    locate(peer, member, data);
    count_misses(peer, arrival);
    bool moved = take_best(peer);
    moved |= move_address(&peer->multicast, bora_choose_multicast(peer->local->discovery->port,
                                                                  &data->default_multicast));
    if (moved)
        bora_relocate_peer(peer);
}

void bora_path_forget(struct bora_proxy_participant *peer)
{
    count_on_network(peer, false);
}

void bora_paths_abandon(struct bora_discovery *discovery, unsigned member)
{
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
            peer->paths[member].misses = MISSES_ALLOWED;
            if (take_best(peer))
                bora_relocate_peer(peer);
        }
    }
}

struct bora_address bora_path_of_endpoint(const struct bora_proxy_participant *peer,
                                          const struct bora_locators *listed)
{
    const struct bora_port *port = port_of(peer, peer->member);
    if (port->neighbourly)
        return (struct bora_address){0};
    struct bora_address own =
        through(bora_choose_unicast(port, listed, peer->metatraffic.ip), peer->member);
    return bora_address_equal(own, peer->unicast) ? (struct bora_address){0} : own;
}

struct bora_address bora_path_to_group(const struct bora_proxy_participant *peer,
                                       struct bora_address group)
{
    const struct bora_port *port = port_of(peer, peer->member);
    return port->multicast && !port->neighbourly ? through(group, peer->member)
                                                 : (struct bora_address){0};
}
