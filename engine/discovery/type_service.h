/* The server of the type lookup service, and the sending of both requests and replies. Most peers
 * have equal types and never use it, so its endpoints are matched only when one side first
 * speaks. */
#pragma once

#include "engine/discovery/builtin_endpoints.h"

/* Serves the endpoint's type for as long as it lives. False if memory is short. */
bool bora_type_service_offer(struct bora_local_endpoint *local);
void bora_type_service_withdraw(struct bora_local_endpoint *local);

/* False if the request is malformed. */
bool bora_type_service_answer(struct bora_proxy_participant *peer,
                              const struct bora_sample *request);

/* Takes over a change for a bora_builtin_reader_owner(). One that is NULL, or finds no room, is
 * counted and dropped. */
void bora_type_service_send(struct bora_proxy_participant *recipient,
                            enum bora_builtin_pair_kind kind, struct bora_change *change);

/* Writes the changes that waited for the peer's reader if that has answered, or else drops them. */
void bora_type_service_release(struct bora_proxy_participant *peer,
                               enum bora_builtin_pair_kind kind);
