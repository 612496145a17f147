/* Measures what readers need to tell a sample's age; see engine/history/write_time.h.
 *
 * A Bora peer announces how far its steady clock is ahead of its monotonic one, and is asked for
 * the time on that. One that turns out to share ours is asked no more. For any other peer that has
 * a matched writer, a participant message and its acknowledgement give the round trip. */
#pragma once

#include "engine/discovery/discovery.h"

struct bora_peer_timing {
    struct bora_timer timer;
    bora_duration period;
    bora_time asked_at;
    uint64_t awaited; /* the participant message whose acknowledgement ends a round trip, or 0 */
    bora_duration steady_offset;
};

void bora_peer_clock_open(struct bora_proxy_participant *peer,
                          const struct bora_participant_data *data);
void bora_peer_clock_close(struct bora_proxy_participant *peer);

/* Sets up a new match's view of the peer's clock. The match then holds the peer's lease. */
void bora_peer_clock_follow(struct bora_proxy_participant *peer, struct bora_writer_clock *clock);

/* False while the peer's clock is unknown: its writers are not matched until the age of their
 * samples can be told. It asks the peer again if that is due. */
bool bora_peer_clock_is_ready(struct bora_proxy_participant *peer);

void bora_peer_clock_on_acknack(struct bora_proxy_participant *peer);

/* Takes a request or reply of BORA_ENTITY_CLOCK_WRITER. False if it is neither, or from no peer. */
bool bora_peer_clock_receive(struct bora_local_participant *local,
                             const struct bora_arrival *arrival,
                             const struct bora_submessage *submessage);
