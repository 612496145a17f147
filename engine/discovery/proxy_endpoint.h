/* Remote writers and readers, as SEDP reports them. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

/* Creates the proxy or brings it up to date, and matches it. Past a limit it is refused and
 * counted. */
void bora_proxy_endpoint_announced(struct bora_proxy_participant *peer,
                                   const struct bora_endpoint_data *data);

/* NULL if there is none. */
struct bora_proxy_endpoint *bora_proxy_endpoint_find(struct bora_proxy_participant *peer,
                                                     uint32_t entity);

/* `may_return` says that it was lost and did not leave. */
void bora_proxy_endpoint_delete(struct bora_proxy_endpoint *proxy, bool may_return);
