/* Builds the protocol state of a match that matching.h has decided on, hands it to the topic's
 * worker, and keeps its destinations up to date. */
#pragma once

#include "engine/discovery/local_endpoint.h"
#include "engine/discovery/proxy_endpoint.h"

/* If both are local, `local` is the writer. A failure is counted and logged. */
void bora_match_open(struct bora_local_endpoint *local, struct bora_endpoint *peer);
void bora_match_close(struct bora_match *match, bool may_return);

/* RTPS cannot tell one writer to forget a reader. So a reliable reader keeps a match with a remote
 * writer that it ignores, which acknowledges everything, delivers nothing and is not reported. This
 * opens that match if the two need one and have none. */
void bora_match_if_ignored(struct bora_local_endpoint *local, struct bora_endpoint *peer);

static inline bool bora_match_is_ignored(const struct bora_match *match)
{
    return !match->writer && !match->matched_writer.admission;
}

/* Passes on the writer's strength and lifespan. Relaxed: each stands alone, and may come late. */
void bora_match_update_qos(struct bora_match *match);

/* Tells the proxy's matches where it is now. */
void bora_relocate_matches(struct bora_proxy_endpoint *proxy);
void bora_relocate_peer(struct bora_proxy_participant *peer);

/* Confirms the matches whose writers' announcements the peer has acknowledged. */
void bora_confirm_matches(struct bora_proxy_participant *peer);

void bora_log_pair(enum bora_severity severity, struct bora_local_endpoint *local,
                   const struct bora_endpoint *peer, const char *event, const char *reason);
