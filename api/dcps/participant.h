/* A DomainParticipant. Its children are its topics, its groups, and the endpoints that are in no
 * group. */
#pragma once

#include "api/dcps/entity.h"
#include "engine/discovery/local_participant.h"

struct bora_dcps_participant {
    struct bora_dcps_entity entity;
    uint32_t domain; /* these three are constant */
    bora_duration lease;
    bora_duration announcement_period;
    bool ignore_local;
    struct bora_builtin_topics
        *builtin_topics;                 /* guarded by control's lock; NULL until first used */
    bora_subscriber *builtin_subscriber; /* likewise */
    struct bora_statuses statuses;
    struct bora_local_participant local; /* zeroed until the participant is enabled */
};

/* The participant that an entity of a domain belongs to. */
static inline struct bora_dcps_participant *
bora_participant_of(const struct bora_dcps_entity *entity)
{
    while (entity->parent)
        entity = entity->parent;
    return (struct bora_dcps_participant *)entity;
}
