/* Reports the participants, topics and endpoints of a domain, this engine's included, as they come,
 * change and go. It feeds the built-in topics and the command's tools. The callbacks run on
 * control, and must not keep the pointers that they are given. */
#pragma once

#include "engine/discovery/proxy_endpoint.h"
#include "engine/discovery/topic_facts.h"

struct bora_participant_facts {
    const struct bora_prefix *prefix;
    uint16_t vendor;
    struct bora_octets user_data;
};

struct bora_discovery_listener {
    void (*on_participant)(struct bora_discovery_listener *listener,
                           const struct bora_participant_facts *facts, bool present);
    void (*on_endpoint)(struct bora_discovery_listener *listener,
                        const struct bora_endpoint *endpoint, bool present);
    /* May be NULL. The facts have no type name if the topic has gone. */
    void (*on_topic)(struct bora_discovery_listener *listener, struct bora_topic_entry *topic,
                     const struct bora_topic_facts *facts);
};

/* Sets the participant's one listener, and reports to it all that is known already. */
void bora_discovery_listen(struct bora_local_participant *local,
                           struct bora_discovery_listener *listener);

void bora_report_local_participant(struct bora_local_participant *local, bool present);
void bora_report_proxy_participant(struct bora_proxy_participant *peer, bool present);
void bora_report_endpoint(struct bora_endpoint *endpoint, bool present);
void bora_report_local_topic(struct bora_topic_entry *topic, struct bora_local_topic *own,
                             bool present);

/* These tell one participant that another has gone, or what is now known of a topic. `without` is
 * as for bora_topic_facts_for(). */
void bora_report_ignored_participant(struct bora_local_participant *local,
                                     const struct bora_prefix *prefix);
void bora_report_topic_to(struct bora_local_participant *local, struct bora_topic_entry *topic,
                          const struct bora_endpoint_qos *without);
