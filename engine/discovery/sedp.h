/* The endpoint discovery protocol (RTPS 2.5, 8.5.4), on the same state machines as user endpoints.
 * Its channels also carry participant messages and type lookups. Control only. Its acknowledgements
 * are jobs, which run after the samples that they cover have been matched and the table published.
 */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/match/arrival.h"

void bora_builtins_open(struct bora_local_participant *local);

/* Once it has no peers. */
void bora_builtins_close(struct bora_local_participant *local);

void bora_builtins_add_peer(struct bora_proxy_participant *peer, uint32_t builtin_endpoints);
void bora_builtins_locate_peer(struct bora_proxy_participant *peer);

/* The half of that which concerns the peer's readers. It draws no acknowledgement from ours. */
void bora_builtins_locate_readers(struct bora_proxy_participant *peer);

bool bora_builtin_has_reader(const struct bora_proxy_participant *peer,
                             enum bora_builtin_pair_kind kind);

/* Joins a channel to the peer's reader, if it has one and that is yet to be done. */
void bora_builtin_attach_reader(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind);

/* The peer has been verified: asks again for whatever was ignored until now. */
void bora_builtins_resume_peer(struct bora_proxy_participant *peer);

void bora_builtins_remove_peer(struct bora_proxy_participant *peer);

/* Takes over a change, and returns the sequence number that it will have. */
uint64_t bora_builtin_write(struct bora_local_participant *local, enum bora_builtin_pair_kind kind,
                            struct bora_change *change);

/* Also when it has changed. False if memory is short. */
bool bora_sedp_announce(struct bora_local_endpoint *local);
void bora_sedp_withdraw(struct bora_local_endpoint *local);

/* Writes its held announcement. */
void bora_sedp_release(struct bora_local_endpoint *local);

/* False if it is not from a known peer's built-in endpoint. */
bool bora_builtins_receive(struct bora_local_participant *local, const struct bora_arrival *arrival,
                           const struct bora_submessage *submessage);
