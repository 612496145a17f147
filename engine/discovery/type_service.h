/* The type lookup service's two channels, and its server. Control only.
 *
 * Most peers have equal types and never use the channels, so each is joined to a peer only when one
 * side first speaks. */
#pragma once

#include "engine/discovery/endpoint.h"

/* Serves the endpoint's type for as long as it lives. False if memory is short. */
bool bora_type_service_offer(struct bora_local_endpoint *local);
void bora_type_service_withdraw(struct bora_local_endpoint *local);

/* False if the request is malformed. */
bool bora_type_service_answer(struct bora_proxy_participant *peer,
                              const struct bora_sample *request);

/* The participant that listens to a channel for this peer: itself, or one that shares its socket.
 * NULL if none does. */
struct bora_proxy_participant *bora_type_service_recipient(struct bora_proxy_participant *peer,
                                                           enum bora_builtin_pair_kind kind);

/* Takes over a change for a listener. One that is NULL, or finds no room, is counted. */
void bora_type_service_send(struct bora_proxy_participant *listener,
                            enum bora_builtin_pair_kind kind, struct bora_change *change);

/* Writes what was waiting for the peer's reader to answer a heartbeat; or, as it goes, drops it. */
void bora_type_service_release(struct bora_proxy_participant *peer,
                               enum bora_builtin_pair_kind kind);
