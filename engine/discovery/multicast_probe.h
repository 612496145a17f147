/* Finds out which peers a multicast group really reaches, since networks often pass discovery and
 * drop the rest. A participant sends an SEDP heartbeat to each group that its writers could use,
 * padded to the size that they would send, and a peer that gets it answers by unicast. Until a peer
 * has answered, and once it stops, its readers are sent unicast. */
#pragma once

#include "engine/discovery/discovery.h"

struct bora_multicast_probing {
    struct bora_link groups;
    struct bora_trie by_address;
    unsigned group_count;
    struct bora_group *awaited;
    bora_time probed_at;
    uint16_t probed_size; /* what that probe was padded to, or 0 */
    struct bora_timer timer;
};

void bora_multicast_probe_open(struct bora_local_participant *local);

/* Records that a match would use the group. NULL past a limit, and it then uses unicast. */
struct bora_membership *bora_membership_join(struct bora_proxy_participant *peer,
                                             struct bora_address group);

/* Accepts NULL. */
void bora_membership_leave(struct bora_membership *membership);

/* The largest datagram that the peer may be sent through the group. 0 if none, or for NULL. */
uint16_t bora_membership_size(const struct bora_membership *member);
