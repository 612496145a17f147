/* Finds out which peers a multicast group really reaches, since networks often pass discovery and
 * drop the rest. A participant sends an SEDP heartbeat to each group that its writers could use,
 * and a peer that gets it answers by unicast. Until a peer has answered, and once it stops, its
 * readers are sent unicast. Fast DDS never answers: its discovery does not hear its data sockets.
 * Control only. */
#pragma once

#include "engine/discovery/entities.h"

struct bora_membership {
    struct bora_group *group;
    struct bora_proxy_participant *peer;
    struct bora_link group_link;
    struct bora_link peer_link;
    unsigned matches;
    unsigned misses;
    bool reached;
};

void bora_roll_call_open(struct bora_local_participant *local);

/* Records that a match would use the group. NULL past a limit, and it then uses unicast. */
struct bora_membership *bora_roll_call_join(struct bora_proxy_participant *peer,
                                            struct bora_address group);

/* Accepts NULL. */
void bora_roll_call_leave(struct bora_membership *membership);
