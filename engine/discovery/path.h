/* Chooses the port and address that a peer is reached at. A peer has a path on each member of the
 * port that its announcements arrive by. It is sent everything at its best address that works, as
 * path_probe.h finds out. */
#pragma once

#include "engine/discovery/peer_address.h"

/* The way to a peer through one member of the port. */
struct bora_path {
    uint32_t source_ip;   /* of its last announcement here; 0 if there has been none */
    bool heard_multicast; /* otherwise it is sent announcements of its own */
    uint8_t misses;       /* rounds of announcements that have since come only by other paths */
    bora_time judged_at;
    struct bora_address metatraffic; /* its best address here */
};

/* Learns from an announcement, and moves the peer if that shows a better way. */
void bora_path_learn(struct bora_proxy_participant *peer, const struct bora_participant_data *data,
                     const struct bora_arrival *arrival);

/* Moves an unvalidated peer to its next address, if this one has had long enough to answer. */
void bora_path_try_next(struct bora_proxy_participant *peer);

/* The peer has just been validated, so its address works. */
void bora_path_confirm(struct bora_proxy_participant *peer);

/* Chooses again, and tells the matches, after an address has begun or ceased to work or the size
 * that it carries has changed. */
void bora_path_review(struct bora_proxy_participant *peer);

/* Call it before the peer is freed. */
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

/* Whether `other` has no discovery readers, and relies on those of `peer` in the same process. */
bool bora_path_is_shared(struct bora_proxy_participant *peer,
                         const struct bora_proxy_participant *other);
