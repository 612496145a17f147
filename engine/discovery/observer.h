/* Tells a local participant's observer of the participants and endpoints in its domain, this
 * engine's included, as they come, change and go. Control only. */
#pragma once

#include "engine/discovery/entities.h"

struct bora_participant_facts {
    const struct bora_prefix *prefix;
    uint16_t vendor;
    struct bora_octets user_data;
};

struct bora_observer {
    void (*on_participant)(struct bora_observer *observer,
                           const struct bora_participant_facts *facts, bool present);
    void (*on_endpoint)(struct bora_observer *observer, const struct bora_endpoint *endpoint,
                        bool present);
};

/* Starts with all that is known already. */
void bora_observer_attach(struct bora_local_participant *local, struct bora_observer *observer);

void bora_observe_local_participant(struct bora_local_participant *local, bool present);
void bora_observe_proxy_participant(struct bora_proxy_participant *peer, bool present);
void bora_observe_endpoint(struct bora_endpoint *endpoint, bool present);
