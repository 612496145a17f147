/* A DomainParticipant. Its children are its topics, writers and readers. */
#pragma once

#include "api/dcps/entity.h"
#include "engine/discovery/local_participant.h"

struct bora_dcps_participant {
    struct bora_dcps_entity entity;
    bool manual_enable;
    struct bora_builtin_topics
        *builtin_topics; /* guarded by control's lock; NULL until first used */
    struct bora_statuses statuses;
    struct bora_local_participant local;
};

/* The participant that a participant, topic or endpoint belongs to. */
static inline struct bora_dcps_participant *
bora_participant_of(const struct bora_dcps_entity *entity)
{
    while (entity->parent)
        entity = entity->parent;
    return (struct bora_dcps_participant *)entity;
}
