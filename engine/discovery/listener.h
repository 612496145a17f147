/* Tells a local participant's observer of the participants and endpoints in its domain, this
 * engine's included, as they come, change and go. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

struct bora_participant_facts {
    const struct bora_prefix *prefix;
    uint16_t vendor;
    struct bora_octets user_data;
};

struct bora_discovery_listener {
    void (*on_participant)(struct bora_discovery_listener *observer,
                           const struct bora_participant_facts *facts, bool present);
    void (*on_endpoint)(struct bora_discovery_listener *observer,
                        const struct bora_endpoint *endpoint, bool present);
};

/* Starts with all that is known already. */
void bora_discovery_listen(struct bora_local_participant *local,
                           struct bora_discovery_listener *observer);

void bora_report_local_participant(struct bora_local_participant *local, bool present);
void bora_report_proxy_participant(struct bora_proxy_participant *peer, bool present);
void bora_report_endpoint(struct bora_endpoint *endpoint, bool present);
