/* The participants, topics and endpoints that a local participant ignores (DDS 1.4, 2.2.2.2.1.14 to
 * 17). An ignored peer has no proxy. An ignored endpoint keeps its proxy, so that SEDP goes on as
 * usual, but is neither matched nor reported; see bora_match_if_ignored() for a writer. */
#pragma once

#include "engine/discovery/local_endpoint.h"

/* `key` is a GUID, or a topic entry's key. False, with nothing changed, if memory is short. */
bool bora_ignore(struct bora_local_participant *local, struct bora_key key);

static inline bool bora_ignores(struct bora_local_participant *local, struct bora_key key)
{
    return *bora_trie_slot(&local->ignored, key);
}

static inline bool bora_ignores_participant(struct bora_local_participant *local,
                                            const struct bora_prefix *prefix)
{
    return bora_ignores(local, bora_guid_key(prefix, BORA_ENTITY_PARTICIPANT));
}

/* Whether it ignores the endpoint itself, or its participant or topic. */
bool bora_ignores_endpoint(struct bora_local_participant *local,
                           const struct bora_endpoint *endpoint);

/* Whether the participant is told of the endpoint: it is of its domain, and is not hidden, ignored,
 * or another participant's proxy. */
bool bora_sees_endpoint(struct bora_local_participant *local, struct bora_endpoint *endpoint);

void bora_ignored_free(struct bora_local_participant *local);
