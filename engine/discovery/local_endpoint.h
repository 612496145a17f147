/* This engine's writers and readers, as discovery sees them. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/discovery/local_participant.h"

#define BORA_POLICY_ID_LIMIT 24 /* every policy that can be incompatible has a lower id */

enum bora_fan_out {
    BORA_FAN_OUT_AUTO,
    BORA_FAN_OUT_UNICAST,
    BORA_FAN_OUT_MULTICAST,
};

struct bora_local_endpoint {
    struct bora_endpoint endpoint;
    struct bora_local_participant *participant;
    struct bora_stateful_writer *writer; /* one of these two is set; the topic's worker runs it */
    struct bora_stateful_reader *reader;
    struct bora_origin origin; /* where that state machine sends from */
    enum bora_fan_out fan_out;
    struct bora_address group; /* that a reader has joined, or zero */
    bool asked_for_group;
    bool hidden; /* of a built-in topic: it is not announced, and matches only its own kind */
    struct bora_converter *converter; /* these two are from bora_endpoint_description */
    _Atomic uint32_t *version;
    int xcdr1_readers; /* these two are counted if `version` is set */
    int xcdr2_readers;
    struct bora_admission *admission;         /* a reader's */
    struct bora_group_subscriber *subscriber; /* likewise, if it has GROUP presentation */
    struct bora_statuses *topic_statuses;
    /* Control raises matching statuses, except a writer's count; the worker raises all else. */
    alignas(BORA_CACHE_LINE) struct bora_statuses statuses;
    struct bora_link matches;              /* a match of two local endpoints is in the writer's */
    uint64_t announced_as;                 /* its announcement's sequence number */
    struct bora_change *withdrawal;        /* made in advance, so that deleting cannot fail */
    struct bora_change *held_announcement; /* see bora_type_lookup_holds_announcement() */
    struct bora_timer service_timer;       /* these two are durability_service.c's */
    bool warned_of_service;
    /* Refusals, by the policy's id. Relaxed: raising BORA_EVENT_INCOMPATIBLE publishes them. */
    _Atomic uint32_t incompatible[BORA_POLICY_ID_LIMIT];
};

static inline struct bora_local_endpoint *bora_as_local(struct bora_endpoint *endpoint)
{
    return BORA_CONTAINER(endpoint, struct bora_local_endpoint, endpoint);
}

#define BORA_EACH_LOCAL_ENDPOINT(name, topic) \
    BORA_LIST_EACH(struct bora_local_endpoint, name, &(topic)->local_endpoints, endpoint.topic_link)

struct bora_endpoint_description {
    struct bora_topic_entry *topic;
    const char *type_name;
    const struct bora_type_information *type_information; /* or NULL */
    uint32_t wchar_size;
    struct bora_converter *converter; /* or NULL */
    /* For a writer that announces XCDR2 and can also send XCDR1: control stores here which of
     * BORA_ENCODING_VERSIONS to serialise. Otherwise NULL. */
    _Atomic uint32_t *version;
    uint32_t group_entity;
    bool keyed;
    bool hidden;
    struct bora_statuses *topic_statuses;
    struct bora_endpoint_qos qos;
    enum bora_fan_out fan_out;
    uint32_t group; /* for readers to join; 0 is the topic's own */
};

/* Gives the endpoint its GUID and announces it; bora_match_endpoint() then matches it.
 * `participant`, and `writer` or `reader`, must be set. Fails with a negative errno. */
int bora_local_endpoint_open(struct bora_local_endpoint *local,
                             const struct bora_endpoint_description *description,
                             struct bora_error *error);

/* Announces changed QoS, and matches afresh. False, with nothing changed, if memory is short. */
bool bora_local_endpoint_update(struct bora_local_endpoint *local,
                                const struct bora_endpoint_qos *qos);

/* Ends its matches and withdraws it. Its worker may still use it until that has run every order
 * posted before this returned. */
void bora_local_endpoint_close(struct bora_local_endpoint *local);
