/* The reliable built-in endpoints, which carry SEDP, participant messages and type lookups on the
 * same state machines as user endpoints. Their acknowledgements are jobs, so they are sent only
 * after the announcements that they cover have been matched. */
#pragma once

#include "engine/discovery/discovery.h"

enum bora_builtin_pair_kind {
    BORA_PUBLICATIONS,
    BORA_SUBSCRIPTIONS,
    BORA_PARTICIPANT_MESSAGES,
    BORA_TYPE_REQUESTS, /* these two are volatile, and matched with a peer on demand */
    BORA_TYPE_REPLIES,
    BORA_BUILTIN_PAIRS,
};

/* A local participant's built-in writer and reader of one topic. */
struct bora_builtin_pair {
    struct bora_local_participant *participant;
    enum bora_builtin_pair_kind kind;
    struct bora_stateful_writer writer;
    struct bora_stateful_reader reader;
    struct bora_change *unsent;
    struct bora_change **unsent_end;
    size_t unsent_bytes; /* including bora_peer_lookups.waiting */
    uint64_t written;
};

void bora_builtins_open(struct bora_local_participant *local);
void bora_builtins_close(struct bora_local_participant *local); /* once it has no peers */

void bora_builtins_add_peer(struct bora_proxy_participant *peer, uint32_t builtin_endpoints);
void bora_builtins_remove_peer(struct bora_proxy_participant *peer);

/* Points the proxies of the peer's built-in endpoints at its present address. The second does only
 * its readers, and so sends no ACKNACK. */
void bora_builtins_locate_peer(struct bora_proxy_participant *peer);
void bora_builtins_locate_readers(struct bora_proxy_participant *peer);

/* Asks again for whatever was ignored while the peer was unvalidated. */
void bora_builtins_resume_peer(struct bora_proxy_participant *peer);

/* Matches our writer with the peer's reader, if it has one and they are not matched yet. */
void bora_builtin_attach_reader(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind);

/* The participants of one process may share a socket and one set of built-in readers. These give
 * the participant that reads for `peer`, and its reader of publications. NULL if there is none. */
struct bora_proxy_participant *bora_builtin_reader_owner(struct bora_proxy_participant *peer,
                                                         enum bora_builtin_pair_kind kind);
const struct bora_reader_proxy *bora_publications_reader(struct bora_proxy_participant *peer);

/* Takes over a change, and returns the sequence number that it will have. */
uint64_t bora_builtin_write(struct bora_local_participant *local, enum bora_builtin_pair_kind kind,
                            struct bora_change *change);

/* False if the submessage is not from a known peer's built-in endpoint. */
bool bora_builtins_receive(struct bora_local_participant *local, const struct bora_arrival *arrival,
                           const struct bora_submessage *submessage);
