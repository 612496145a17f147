/* Anyone can announce any participant at any address. Until a peer has answered a heartbeat it is
 * unverified: it is sent only a multiple of what it has sent, its endpoints are not recorded, and
 * it gives way to newer peers. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

static inline bool bora_is_validated(const struct bora_proxy_participant *peer)
{
    return peer->credit == INT64_MAX;
}

/* Makes room for a new peer, at the cost of the oldest unverified one if need be. */
bool bora_validation_make_room(struct bora_discovery *discovery);

void bora_validation_begin(struct bora_proxy_participant *peer);
void bora_validation_forget(struct bora_proxy_participant *peer);

/* The peer has sent a submessage of this size, which may pay for trying another of its addresses.
 */
void bora_validation_credit(struct bora_proxy_participant *peer, size_t size);

/* The peer has answered, or a participant that shares its socket has. */
void bora_validation_pass(struct bora_proxy_participant *peer);
