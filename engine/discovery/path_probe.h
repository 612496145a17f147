/* Finds out which of a peer's addresses work, and how large a datagram each carries. Control only.
 *
 * A probe is a heartbeat from a built-in writer, padded to the size in question, which any RTPS
 * peer answers. An ACKNACK does not say which heartbeat drew it, so a peer has one probe under way
 * at a time, from a writer that has sent it no other heartbeat lately. Only verified peers are
 * probed, and none through shared memory or loopback. */
#pragma once

#include "engine/discovery/endpoint.h"

/* Probes in a row that an address may leave unanswered. */
#define BORA_PROBE_MISSES 4

static inline bool bora_address_has_failed(const struct bora_peer_address *known)
{
    return known->misses >= BORA_PROBE_MISSES;
}

/* At a peer's first announcement, when it has been verified, and before it is freed. */
void bora_path_probe_open(struct bora_proxy_participant *peer);
void bora_path_probe_start(struct bora_proxy_participant *peer);
void bora_path_probe_close(struct bora_proxy_participant *peer);

/* For an address that has just come into use. */
void bora_path_probe_soon(struct bora_proxy_participant *peer, struct bora_peer_address *known);

/* The peer's reader of that kind has answered a heartbeat. */
void bora_path_probe_on_acknack(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind);

/* One of the peer's built-in writers has sent a heartbeat, which may be a probe of its own, and
 * the proxy has taken it. */
void bora_path_probe_on_heartbeat(struct bora_proxy_participant *peer,
                                  struct bora_writer_proxy *writer, struct bora_address from);

/* Sends a heartbeat in a datagram of its own, of at least `size` bytes, to one reader or with NULL
 * to all at the address. False if it could not be sent. */
bool bora_send_probe(struct bora_builtin_pair *channel, struct bora_address address,
                     const struct bora_rtps_guid *reader, uint16_t size);
