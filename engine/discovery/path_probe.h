/* Finds out which of a peer's addresses work, and how large a datagram each carries.
 *
 * A probe is a heartbeat from a built-in writer, padded to the size in question, which any RTPS
 * peer answers. An ACKNACK does not say which heartbeat drew it, so a peer has one probe under way
 * at a time, from a writer that has sent it no other heartbeat lately. Only validated peers are
 * probed, and none through shared memory or loopback. */
#pragma once

#include "engine/discovery/builtin_endpoints.h"
#include "engine/discovery/peer_address.h"

/* The last probe that one built-in writer sent to a peer. */
struct bora_probe {
    struct bora_address address;
    uint16_t size; /* 0 if it was not padded */
    bool open;     /* it has had no answer */
    bora_time sent_at;
};

struct bora_probing {
    struct bora_timer timer;
    struct bora_probe probes[BORA_BUILTIN_PAIRS];
    struct bora_probe *awaited; /* or NULL */
    bool holds_messages;        /* see bora_path_probe_open() */
    bora_duration round_trip;
    bora_time next_round;
    bora_time waiting_since; /* for a quiet writer, or 0 */
    bora_time sized_at;      /* when the size in use was last due to be probed */
    uint64_t bytes_when_sized;
    bora_time grown_at; /* when a larger size was last tried */
};

/* Probes in a row that an address may leave unanswered. */
#define BORA_PROBE_MISSES 4

static inline bool bora_address_has_failed(const struct bora_peer_address *known)
{
    return known->misses >= BORA_PROBE_MISSES;
}

/* These are called at a peer's first announcement, at its validation, and before it is freed. */
void bora_path_probe_open(struct bora_proxy_participant *peer);
void bora_path_probe_start(struct bora_proxy_participant *peer);
void bora_path_probe_close(struct bora_proxy_participant *peer);

/* For an address that has just come into use. */
void bora_path_probe_soon(struct bora_proxy_participant *peer, struct bora_peer_address *known);

/* The peer's reader of that kind has answered a heartbeat. */
void bora_path_probe_on_acknack(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind);

/* Call it after `writer` has taken a heartbeat, which may be the peer's own probe. */
void bora_path_probe_on_heartbeat(struct bora_proxy_participant *peer,
                                  struct bora_writer_proxy *writer, struct bora_address from);

/* Sends a heartbeat in a datagram of its own, of at least `size` bytes, to one reader or with NULL
 * to all at the address. False if it could not be sent. */
bool bora_send_probe(struct bora_builtin_pair *pair, struct bora_address address,
                     const struct bora_rtps_guid *reader, uint16_t size);
