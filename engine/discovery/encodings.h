/* Chooses the encoding of each match. A local endpoint whose type's members are known converts to
 * and from whatever its peer uses.
 *
 * A writer announces one representation. For some types most stacks accept only XCDR2, and a
 * BORA_PEER_PREFERS_XCDR1 only XCDR1. So a writer that was left to choose offers such peers XCDR1,
 * and sends them that. */
#pragma once

#include "engine/discovery/endpoint.h"

/* The encoding of a new match's samples: 0 if nothing is ever converted, or -ENOMEM. */
int bora_encoding_of_match(const struct bora_local_endpoint *local,
                           const struct bora_endpoint *peer);

/* Counts a writer's match as it is made (1) or ended (-1). While its readers all take one version,
 * that is the one that it serialises. */
void bora_encoding_count(struct bora_local_endpoint *writer, unsigned encoding, int change);

/* Whether a writer has BORA_PEER_PREFERS_XCDR1 readers, and none accepts the version that it offers
 * them. `newcomer` is a reader that is about to join the topic, or NULL. */
bool bora_offer_is_refused(struct bora_local_endpoint *writer, struct bora_endpoint *newcomer);

/* Makes each of the topic's writers offer its other version, if the present one is refused. */
void bora_review_offers(struct bora_topic_entry *topic, struct bora_endpoint *newcomer);

/* Of the stack that serialised an endpoint's payloads, which it may only be passing on. */
static inline unsigned bora_payload_encoding(const struct bora_endpoint *endpoint)
{
    return endpoint->qos.original_encoding ? endpoint->qos.original_encoding
                                           : endpoint->type.encoding;
}
