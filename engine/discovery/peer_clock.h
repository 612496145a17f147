/* Measures what readers need to tell a sample's age; see engine/history/write_time.h. Control only.
 *
 * A Bora peer announces how far its steady clock is ahead of its monotonic one, and is asked for
 * the time on that. One that turns out to share ours is asked no more. For any other peer that has
 * a matched writer, a participant message and its acknowledgement give the round trip. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/match/arrival.h"

/* At a peer's first announcement, and before it is freed. */
void bora_peer_clock_open(struct bora_proxy_participant *peer,
                          const struct bora_participant_data *data);
void bora_peer_clock_close(struct bora_proxy_participant *peer);

/* One of the peer's writers is being matched: sets up the reader's view of its clock, which holds
 * the peer's lease. */
void bora_peer_clock_follow(struct bora_proxy_participant *peer, struct bora_writer_clock *clock);

/* The peer has shown that it knows this participant. False while its writers must not be matched,
 * since their samples could not be dated. */
bool bora_peer_clock_is_ready(struct bora_proxy_participant *peer);

/* After an ACKNACK from the peer. */
void bora_peer_clock_on_acknack(struct bora_proxy_participant *peer);

/* A question or an answer from BORA_ENTITY_CLOCK_WRITER. False if it is neither, or a stranger's.
 */
bool bora_peer_clock_receive(struct bora_local_participant *local,
                             const struct bora_arrival *arrival,
                             const struct bora_submessage *submessage);
