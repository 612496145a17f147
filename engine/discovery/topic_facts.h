/* What a participant knows of a topic. Peers announce only endpoints, so a topic is described by a
 * topic of this engine if there is one, or else by its oldest writer, or its oldest reader. */
#pragma once

#include "engine/discovery/local_endpoint.h"
#include "engine/history/reader_history.h"

struct bora_topic_facts {
    const char *type_name; /* NULL if the topic is not known */
    bool keyed;
    const struct bora_endpoint_qos *qos;
    struct bora_resource_limits limits; /* which endpoints do not announce */
};

/* A topic that was created in this engine. Its owner keeps what `facts` points to. */
struct bora_local_topic {
    struct bora_link link; /* in its entry's `local_topics` */
    struct bora_local_participant *participant;
    struct bora_topic_facts facts; /* zero while it is not enabled, and for a built-in topic */
};

/* `without`, unless it is NULL, is the QoS of a topic or endpoint to leave out. The facts last
 * until control's lock is given up. */
struct bora_topic_facts bora_topic_facts_for(struct bora_local_participant *local,
                                             struct bora_topic_entry *topic,
                                             const struct bora_endpoint_qos *without);
