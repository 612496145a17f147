/* A Publisher or a Subscriber (DDS 1.4, 2.2.2.4.1 and 2.2.2.5.2). Its children are its endpoints.
 * group.c creates and changes one; publisher.c and subscriber.c have what is each one's own. */
#pragma once

#include "api/dcps/participant.h"
#include "engine/runtime/reader_group.h"
#include "engine/runtime/writer_group.h"

struct bora_dcps_group {
    struct bora_dcps_entity entity;
    uint32_t entity_id;   /* of its GUID; constant once enabled */
    uint32_t suspensions; /* a publisher's; guarded by `qos_lock` */
    struct bora_statuses statuses;

    /* Set up when it is enabled. */
    bool coherent;
    union {
        struct bora_writer_group writers;
        struct bora_reader_group readers;
    };
};

static inline bool bora_is_group(const struct bora_dcps_entity *entity)
{
    return entity->kind == BORA_DCPS_PUBLISHER || entity->kind == BORA_DCPS_SUBSCRIBER;
}

/* The group that an entity is in, or NULL. */
static inline struct bora_dcps_group *bora_group_of(const struct bora_dcps_entity *entity)
{
    return entity->parent && bora_is_group(entity->parent)
               ? (struct bora_dcps_group *)entity->parent
               : NULL;
}

/* Creates the subscriber of the built-in topics' readers, in a participant that is pinned. */
int bora_builtin_subscriber_add(struct bora_dcps_participant *participant,
                                bora_subscriber **handle);
