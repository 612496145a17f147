/* Remote participants, as SPDP reports them, and their leases. Control only. */
#pragma once

#include "engine/discovery/entities.h"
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

/* With all its endpoints and their matches. */
void bora_proxy_participant_delete(struct bora_proxy_participant *peer);

void bora_proxy_participant_log(struct bora_proxy_participant *peer, enum bora_severity severity,
                                const char *event);
