/* Decides which writers and readers match, as endpoints come, change and go. */
#pragma once

#include "engine/discovery/match_setup.h"

/* Whether two endpoints of one topic could match, were they compatible. */
bool bora_are_counterparts(struct bora_local_endpoint *local, struct bora_endpoint *peer);

/* Matches a new endpoint with those of its topic. True if it matched a local one. */
bool bora_match_endpoint(struct bora_endpoint *endpoint);

/* Judges an endpoint again, whose description was `before`. */
void bora_rematch_endpoint(struct bora_endpoint *endpoint, const struct bora_endpoint *before);

/* Ends the endpoint's matches. `may_return` is as for bora_proxy_endpoint_delete(). */
void bora_unmatch_endpoint(struct bora_endpoint *endpoint, bool may_return);
