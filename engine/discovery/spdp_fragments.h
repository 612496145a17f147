/* Puts together participant announcements that come in fragments. Their senders may be strangers,
 * so a participant has room for only a few at once. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

/* The whole announcement once this fragment completes it, for the caller to free; otherwise NULL.
 */
struct bora_sample *bora_spdp_assemble(struct bora_local_participant *local,
                                       const struct bora_prefix *source,
                                       const struct bora_data *fragment);

void bora_spdp_drop_fragments(struct bora_local_participant *local);
