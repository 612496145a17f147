/* Remote participants, as SPDP reports them. */
#pragma once

#include "engine/discovery/address_validation.h"
#include "engine/discovery/lease.h"
#include "engine/discovery/local_participant.h"
#include "engine/discovery/path.h"
#include "engine/discovery/path_probe.h"
#include "engine/discovery/peer_clock.h"
#include "engine/discovery/sedp.h"

#define BORA_MAX_PROXY_PARTICIPANTS 4096 /* in one engine */

struct bora_proxy_participant {
    struct bora_local_participant *local;
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_prefix prefix;
    struct bora_vendor vendor;
    uint8_t *user_data;
    size_t user_data_size;
    struct bora_participant_data announced; /* its last announcement, without the user data */
    bora_time discovered_at;
    struct bora_link endpoints;
    struct bora_trie endpoints_by_guid;
    uint32_t endpoint_counts[BORA_BUILTIN_PAIRS];

    /* Where it is reached. path.c chooses these, and everything that sends reads them. */
    struct bora_path paths[BORA_MAX_MEMBERS];
    unsigned member; /* the path in use */
    bool on_network; /* that path is not shared memory */
    struct bora_address metatraffic;
    uint16_t max_datagram; /* that reaches `metatraffic` */
    bool tried_next;       /* see bora_path_try_next() */
    bora_time moved_at;    /* when `metatraffic` last changed */
    struct bora_destination unicast;
    struct bora_address multicast;
    struct bora_peer_address addresses[BORA_PEER_ADDRESSES]; /* best first */
    unsigned address_count;

    /* builtin_endpoints.c's. The proxy of an endpoint that the peer lacks is left zeroed. */
    uint32_t builtin_endpoints;
    struct bora_reader_proxy readers[BORA_BUILTIN_PAIRS];
    struct bora_writer_proxy writers[BORA_BUILTIN_PAIRS];
    struct bora_link readerless_link;

    /* Each of these belongs to the module that declares its type, or that is named. */
    struct bora_validation validation;
    struct bora_lease *lease;
    struct bora_lease_expiry expiry;
    struct bora_probing probing;
    struct bora_peer_timing timing;
    struct bora_resync resyncs[BORA_SUBSCRIPTIONS + 1];
    struct bora_peer_lookups lookups;
    struct bora_link unconfirmed; /* match_setup.c: matches with its best-effort readers */
    struct bora_link memberships; /* multicast_probe.c */
    bora_time heard_directly_at;  /* address_change.c: by unicast, at our new address */
    bool warned;                  /* path_fault.c: the present fault has been logged */
};

#define BORA_EACH_READERLESS(name, local) \
    BORA_LIST_EACH(struct bora_proxy_participant, name, &(local)->readerless, readerless_link)

static inline bool bora_peer_has(const struct bora_proxy_participant *peer,
                                 enum bora_vendor_trait trait)
{
    return peer->vendor.traits & trait;
}

static inline bool bora_is_validated(const struct bora_proxy_participant *peer)
{
    return peer->validation.credit == INT64_MAX;
}

static inline struct bora_context *bora_context_of(const struct bora_proxy_participant *peer)
{
    return peer->local->discovery->context;
}

static inline struct bora_port *bora_path_port(const struct bora_proxy_participant *peer,
                                               unsigned member)
{
    return bora_port_member(peer->local->discovery->port, member);
}

/* NULL if there is none. */
struct bora_proxy_participant *bora_proxy_participant_find(struct bora_local_participant *local,
                                                           const struct bora_prefix *prefix);

/* For a peer's first announcement. NULL, and counted, past a limit or if memory is short. */
struct bora_proxy_participant *
bora_proxy_participant_create(struct bora_local_participant *local,
                              const struct bora_participant_data *data,
                              const struct bora_arrival *arrival);

void bora_proxy_participant_update(struct bora_proxy_participant *peer,
                                   const struct bora_participant_data *data,
                                   const struct bora_arrival *arrival);

/* Also deletes its endpoints and their matches, which are not expected to return. */
void bora_proxy_participant_delete(struct bora_proxy_participant *peer);

void bora_proxy_participant_log(struct bora_proxy_participant *peer, enum bora_severity severity,
                                const char *event);
