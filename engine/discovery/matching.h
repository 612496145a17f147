/* Makes and ends matches as endpoints come, change and go. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

/* Whether two endpoints of one topic could match, were they compatible. */
bool bora_are_counterparts(struct bora_local_endpoint *local, struct bora_endpoint *peer);

/* Each judges a new endpoint against its topic. True if it matched another local endpoint. */
bool bora_match_local_endpoint(struct bora_local_endpoint *local);
void bora_match_proxy_endpoint(struct bora_proxy_endpoint *proxy);

/* Judges an endpoint again, whose description was `before`. */
void bora_rematch_endpoint(struct bora_endpoint *endpoint, const struct bora_endpoint *before);

/* `may_return` says that a proxy was lost and did not leave. */
void bora_unmatch_endpoint(struct bora_endpoint *endpoint, bool may_return);

/* Tells the proxy's matches where it is now. */
void bora_relocate_matches(struct bora_proxy_endpoint *proxy);
void bora_relocate_peer(struct bora_proxy_participant *peer);

/* Confirms the matches whose writers' announcements the peer has acknowledged. */
void bora_confirm_matches(struct bora_proxy_participant *peer);
