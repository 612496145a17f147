/* Which port and address a peer is reached at. A peer has a path on each port that its
 * announcements arrive by, and on it the addresses that it lists. It is sent everything at the best
 * address that works, as path_probe.h finds out. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/match/arrival.h"

/* Learns from an announcement, and moves the peer if that shows a better way. */
void bora_path_learn(struct bora_proxy_participant *peer, const struct bora_participant_data *data,
                     const struct bora_arrival *arrival);

/* Moves an unverified peer to its next address, if this one has had long enough to answer. */
void bora_path_try_next(struct bora_proxy_participant *peer);

/* The peer has just been verified, so its address works. */
void bora_path_confirm(struct bora_proxy_participant *peer);

/* Chooses again, and tells the matches, after an address has begun or ceased to work or the size
 * that it carries has changed. */
void bora_path_review(struct bora_proxy_participant *peer);

/* Before the peer is freed. */
void bora_path_forget(struct bora_proxy_participant *peer);

/* Moves every peer off a port whose link has gone down. */
void bora_paths_abandon(struct bora_discovery *discovery, unsigned member);

/* Takes up a change in any port's MTU. */
void bora_paths_review(struct bora_local_participant *local);

/* Where an endpoint's unicast traffic goes, for a match. Zero if there is no way. */
struct bora_destination bora_path_to_endpoint(const struct bora_proxy_endpoint *proxy);

/* A multicast group on the peer's port. Zero if the peer cannot be reached by one. */
struct bora_address bora_path_to_group(const struct bora_proxy_participant *peer,
                                       struct bora_address group);

/* NULL if the peer has no such address on that port. The UDP port is not compared. The pointer is
 * good until the next announcement or review. */
struct bora_peer_address *bora_path_find(struct bora_proxy_participant *peer,
                                         struct bora_address address);

/* Whether `other` has no discovery readers, and relies on those of `peer` in the same process. */
bool bora_path_is_shared(struct bora_proxy_participant *peer,
                         const struct bora_proxy_participant *other);

static inline struct bora_port *bora_path_port(const struct bora_proxy_participant *peer,
                                               unsigned member)
{
    return bora_port_member(peer->local->discovery->port, member);
}

#define BORA_EACH_ADDRESS(name, peer)                           \
    for (struct bora_peer_address * (name) = (peer)->addresses; \
         (name) < (peer)->addresses + (peer)->address_count; (name)++)
