/* The client of the type lookup service (XTypes 1.3, 7.6.3.3). A peer's type is asked for when its
 * identifier differs from ours, once for all that peer's endpoints. */
#pragma once

#include "engine/discovery/builtin_endpoints.h"

#define BORA_TYPE_LOOKUP_ATTEMPTS 3
#define BORA_TYPE_LOOKUP_INTERVAL BORA_SECOND
#define BORA_MAX_LEARNT_MEMORY (64u << 20) /* in one engine */

struct bora_type_lookups {
    struct bora_link own_types;
    struct bora_trie own_by_address;
    struct bora_link open;
    uint64_t requests;
    struct bora_signal concluded; /* any thread */
};

struct bora_peer_lookups {
    struct bora_trie by_information;
    unsigned awaited;
    struct bora_change *waiting[BORA_BUILTIN_PAIRS]; /* until the peer's reader has answered */
};

/* Sets `learnt` or `failure` in the proxy's type. If that takes a lookup, the proxy is matched
 * again when it ends, and `concluded` is raised. A late reply still replaces a timeout. */
void bora_type_lookup_need(struct bora_proxy_endpoint *proxy);

/* Call it once the proxy has left its topic's list. */
void bora_type_lookup_forget(struct bora_proxy_endpoint *proxy);

void bora_type_lookup_receive(struct bora_proxy_participant *peer, const struct bora_sample *reply);

/* A Bora writer counts a best-effort reader as matched once it has the reader's announcement and an
 * acknowledgement of its own. While a lookup keeps a reader from knowing the writer, whichever of
 * the two would come last is held back.
 *
 * The first is for a writer that was just announced, as `sequence`. The second says whether a
 * reader's announcement must wait in its `held_announcement`, from where it is written later. */
void bora_type_lookup_hold_acknowledgement(struct bora_proxy_endpoint *writer, uint64_t sequence);
bool bora_type_lookup_holds_announcement(struct bora_local_endpoint *reader);
