/* Which encoding each match uses. A local endpoint whose type's members are known converts to and
 * from whatever its peer has. Control only.
 *
 * A writer announces one representation, and Cyclone DDS takes only XCDR2 for types that Fast DDS
 * by default takes only as XCDR1. So a writer that was left to choose, and would send XCDR2, tells
 * Fast DDS that it sends XCDR1, and does. */
#pragma once

#include "engine/discovery/endpoint.h"

/* What a local endpoint's stream to or from a peer that it is to match needs; 0 if nothing is ever
 * converted. -ENOMEM. */
int bora_encoding_of_match(const struct bora_local_endpoint *local,
                           const struct bora_endpoint *peer);

/* Counts a writer's match as it is made (1) or ended (-1). While its readers all take one version,
 * that is the one that it serialises. */
void bora_encoding_count(struct bora_local_endpoint *writer, unsigned encoding, int change);

/* Whether a writer should offer Fast DDS its other version: there are such readers, and none
 * accepts the present one. `newcomer` may be NULL, or one that is about to join the topic. */
bool bora_offer_is_refused(struct bora_local_endpoint *writer, struct bora_endpoint *newcomer);

/* Has each of the topic's writers do that, if a proxy that is about to join calls for it. */
void bora_review_offers(struct bora_topic_entry *topic, struct bora_endpoint *newcomer);
