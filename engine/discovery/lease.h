/* Deletes a peer when its lease expires (RTPS 2.5, 8.5.3), or when its process is known to have
 * ended. The workers renew the lease whenever they hear the peer: see engine/match/lease.h. */
#pragma once

#include "engine/discovery/discovery.h"

struct bora_lease_expiry {
    bora_duration duration;
    struct bora_timer timer;
    bora_listening_time
        listened_at_end; /* these two count worker 0's steps once the process ended */
    unsigned steps_since_end;
};

/* Enters a new peer's lease in the match table. False if memory is short. */
bool bora_lease_open(struct bora_proxy_participant *peer);
void bora_lease_set_duration(struct bora_proxy_participant *peer, bora_duration duration);
void bora_lease_close(struct bora_proxy_participant *peer);

/* Soon deletes the peers of a process on this host that shared memory reports to have ended. */
void bora_lease_end_neighbour(struct bora_local_participant *local, struct bora_address neighbour);

/* Soon deletes a Bora peer whose UDP port this newly validated one now has. The readers of a
 * restarted process would otherwise hold up a keep-all writer for a whole lease. */
void bora_lease_end_predecessor(struct bora_proxy_participant *peer);
