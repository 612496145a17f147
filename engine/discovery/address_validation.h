/* Anyone can announce any participant at any address, and so turn our replies on a victim. As in
 * QUIC (RFC 9000, 8), a peer is unvalidated until it has answered a heartbeat. Until then it is
 * sent only a multiple of what it has sent, its endpoints are not recorded, and newer peers
 * displace it. */
#pragma once

#include "engine/discovery/discovery.h"

#define BORA_MAX_UNVALIDATED 256 /* in one engine */

struct bora_validation {
    int64_t credit; /* bytes that the peer may be sent; INT64_MAX once it is validated */
    struct bora_link link;
    bool held_back; /* something from it was ignored, or something for it was not sent */
};

/* Makes room for a new peer, deleting the oldest unvalidated one if need be. False if it cannot. */
bool bora_validation_make_room(struct bora_discovery *discovery);

void bora_validation_begin(struct bora_proxy_participant *peer);
void bora_validation_forget(struct bora_proxy_participant *peer);

/* Credits the peer for `size` bytes that it sent, and may then try its next address. */
void bora_validation_credit(struct bora_proxy_participant *peer, size_t size);

/* Validates a peer that has answered a heartbeat, and the peers that share its readers. */
void bora_validation_pass(struct bora_proxy_participant *peer);
