/* Remote participants, as SPDP reports them, and their leases. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/match/arrival.h"

/* NULL if there is none. */
struct bora_proxy_participant *bora_proxy_participant_find(struct bora_local_participant *local,
                                                           const struct bora_prefix *prefix);

/* NULL, and counted, past a limit. */
struct bora_proxy_participant *
bora_proxy_participant_create(struct bora_local_participant *local,
                              const struct bora_participant_data *data,
                              const struct bora_arrival *arrival);

void bora_proxy_participant_update(struct bora_proxy_participant *peer,
                                   const struct bora_participant_data *data,
                                   const struct bora_arrival *arrival);

/* With all its endpoints and their matches, as for a peer that has left. */
void bora_proxy_participant_delete(struct bora_proxy_participant *peer);

/* Soon deletes the peers in a neighbouring process that has ended, without waiting for their
 * leases. */
void bora_lease_end_neighbour(struct bora_local_participant *local, struct bora_address neighbour);

/* The same for a Bora participant whose address this one, just verified, has taken over: otherwise
 * its readers would hold up a keep-all writer, and so the restarted process, for a whole lease. */
void bora_lease_end_predecessor(struct bora_proxy_participant *peer);

void bora_proxy_participant_log(struct bora_proxy_participant *peer, enum bora_severity severity,
                                const char *event);

/* The SEDP reader that acknowledges publications for the peer, or NULL. Of the participants in one
 * Cyclone process, only the first has one. */
const struct bora_reader_proxy *bora_publications_reader(struct bora_proxy_participant *peer);
