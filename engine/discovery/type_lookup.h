/* The type lookup service's client. A peer's type is asked for when an identifier differs from
 * ours, and is shared by that peer's endpoints. Control only, unless marked. */
#pragma once

#include "engine/discovery/endpoint.h"

#define BORA_TYPE_LOOKUP_ATTEMPTS 3
#define BORA_TYPE_LOOKUP_INTERVAL BORA_SECOND
#define BORA_MAX_LEARNT_MEMORY (64u << 20) /* in one engine */

/* Sees to it that the proxy's type gets its `learnt` or its `failure`: at once, or else later, when
 * the proxy is matched afresh and the participant's `concluded` is raised. A failure for want of a
 * reply can still give way to a late one. */
void bora_type_lookup_need(struct bora_proxy_endpoint *proxy);

/* Once the proxy has left its topic's list. */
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
