/* Finds out which peers a multicast group really reaches, since networks often pass discovery and
 * drop the rest. A participant sends an SEDP heartbeat to each group that its writers could use,
 * padded to the size that they would send, and a peer that gets it answers by unicast. Until a peer
 * has answered, and once it stops, its readers are sent unicast. Fast DDS never answers: its
 * discovery does not hear its data sockets. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

struct bora_membership {
    struct bora_group *group;
    struct bora_proxy_participant *peer;
    struct bora_link group_link;
    struct bora_link peer_link;
    unsigned matches;
    unsigned misses;
    uint16_t max_datagram; /* of the last padded call that it answered; 0 if it is not reached */
    uint16_t path_size;    /* the peer's by unicast, as last seen */
    /* At the last call, to an earlier heartbeat. A peer that was held up gives it late. */
    bool owed_an_answer;
};

void bora_multicast_probe_open(struct bora_local_participant *local);

/* Records that a match would use the group. NULL past a limit, and it then uses unicast. */
struct bora_membership *bora_membership_join(struct bora_proxy_participant *peer,
                                             struct bora_address group);

/* Whether the peer may be sent to through the group. Its own path may have shrunk since the call.
 */
static inline bool bora_membership_is_usable(const struct bora_membership *membership)
{
    return membership->max_datagram && membership->max_datagram <= membership->peer->max_datagram;
}

/* Accepts NULL. */
void bora_membership_leave(struct bora_membership *membership);
