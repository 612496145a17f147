/* A Topic: a name and a type within one participant. All but its QoS is constant. */
#pragma once

#include "api/dcps/participant.h"
#include "api/types/xtypes/converter.h"
#include "engine/discovery/topic_facts.h"

struct bora_dcps_topic {
    struct bora_dcps_entity entity;
    struct bora_topic_entry *entry; /* shared by the engine's topics of this name and domain */
    const bora_type *type;
    enum bora_fan_out fan_out;
    uint32_t group; /* the multicast group that its options name, or 0 */
    bool builtin;
    struct bora_converter *converter; /* points into `conversion`, or is NULL */
    struct bora_type_converter conversion;
    struct bora_statuses statuses;
    /* Changed with both `qos_lock` and control's, so the list that it is in needs only either. */
    struct bora_local_topic local;
    struct bora_endpoint_qos described_qos; /* likewise */
    bora_type *own_type; /* a found topic's copy of an untyped descriptor, or NULL */
};

enum bora_topic_origin {
    BORA_USER_TOPIC,
    BORA_FOUND_TOPIC,    /* its options' QoS gives way to that of a topic of the same name */
    BORA_BUILTIN_TOPIC,  /* that the user asked for */
    BORA_INTERNAL_TOPIC, /* a built-in one, for endpoints that Bora creates */
};

/* bora_topic_create(), for a participant that is pinned and a name and type that are valid. */
int bora_topic_add(struct bora_dcps_participant *participant, const char *name,
                   const bora_type *type, const bora_topic_options *options,
                   enum bora_topic_origin origin, bora_topic **handle);

/* bora_topic_create(), for a participant that is pinned and a topic that has been found. An untyped
 * descriptor is copied. */
int bora_topic_add_found(struct bora_dcps_participant *participant, const char *name,
                         const bora_type *type, const bora_topic_options *options,
                         bora_topic **handle);

/* 0, or -EINVAL. `what` is "topic" or "type". */
int bora_check_name(const char *what, const char *name);

static inline bora_guid bora_topic_guid(const struct bora_topic_entry *entry)
{
    bora_guid guid;
    memcpy(&guid, &entry->node.key, sizeof guid);
    return guid;
}

/* The worker that runs an endpoint, or that will once it is enabled. */
static inline struct bora_worker *bora_home_of(const struct bora_dcps_entity *endpoint)
{
    return endpoint->engine->runtime.workers[endpoint->topic->entry->home];
}
