/* How durability services, and the writers that rely on one, take part in matching. A service's
 * endpoints have `of_service` in their QoS. Control only. */
#pragma once

#include "engine/discovery/local_endpoint.h"

/* A service has a reader on this topic, whatever else it keeps. */
#define BORA_SERVICE_TOPIC_NAME "BoraDurabilityService"

/* How long after joining a domain a participant takes it that there is no service. */
#define BORA_SERVICE_DISCOVERY_TIME (500 * BORA_MILLISECOND)

/* Whether it is a writer whose samples a service should keep. */
static inline bool bora_needs_service(const struct bora_endpoint *endpoint)
{
    return bora_is_writer(endpoint) && bora_outlives_writer(&endpoint->qos) &&
           !endpoint->qos.of_service;
}

bool bora_knows_a_service(const struct bora_local_participant *local);

/* False if one of a writer and a reader is a service's, and has nothing to do with the other. */
bool bora_service_may_match(const struct bora_endpoint *one, const struct bora_endpoint *other);

/* Fills in what a new match needs to know of services. */
void bora_service_prepare_match(struct bora_match *match);

/* Has a writer that needs a service say, once, if there is none. Its timer must be cancelled. */
void bora_service_watch(struct bora_local_endpoint *local);

/* Announces and matches a service's writer, which starts hidden. False if memory is short. */
bool bora_service_reveal(struct bora_local_endpoint *local);
