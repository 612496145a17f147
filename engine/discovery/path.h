/* Which of the engine's ports a peer is reached through, and at what address. A peer has a path on
 * each port that its announcements arrive by, and is sent everything on the first that works.
 * Control only. */
#pragma once

#include "engine/discovery/entities.h"
#include "engine/match/arrival.h"

/* Learns from an announcement, and moves the peer if that shows a better way. */
void bora_path_learn(struct bora_proxy_participant *peer, const struct bora_participant_data *data,
                     const struct bora_arrival *arrival);

/* Before the peer is freed. */
void bora_path_forget(struct bora_proxy_participant *peer);

/* Moves every peer off a port whose link has gone down. */
void bora_paths_abandon(struct bora_discovery *discovery, unsigned member);

/* Where an endpoint that lists locators of its own is. Zero if that is where its participant is, so
 * that it follows the participant from port to port. */
struct bora_address bora_path_of_endpoint(const struct bora_proxy_participant *peer,
                                          const struct bora_locators *listed);

/* A multicast group on the peer's port. Zero if the peer cannot be reached by one. */
struct bora_address bora_path_to_group(const struct bora_proxy_participant *peer,
                                       struct bora_address group);
