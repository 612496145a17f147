/* Checks the user's QoS, and turns it into what the engine announces and enforces. */
#pragma once

#include "api/dcps/entity.h"

struct bora_endpoint_settings {
    struct bora_endpoint_config config;
    bora_representation representation; /* a writer's */
    bool adapts;                        /* it may send XCDR1 too, to readers that need that */
    char partitions[BORA_MAX_PARTITION_BYTES];
};

/* -EINVAL or -ENOTSUP, with the cause, for QoS that is inconsistent or out of range. The settings
 * point into `qos`. */
int bora_read_qos(struct bora_dcps_topic *topic, const bora_qos *qos, bool writer,
                  struct bora_endpoint_settings *settings);

/* Whether it has a key, and nothing to find one with. */
static inline bool bora_is_untyped_with_key(const bora_type *type)
{
    return type->keyed && !type->check && !type->interpreter;
}

/* 0, or -EINVAL for a period that would keep a worker busy with its timer. */
int bora_check_period(const char *name, bora_duration period);

/* qos_change.c. Copies checked QoS into a zeroed `owned`, whose `memory` the caller frees. */
int bora_own_qos(struct bora_owned_qos *owned, const bora_qos *qos);

/* -EPERM, naming it, if a policy that cannot change differs from what it was `before`. */
int bora_check_changes(struct bora_dcps_topic *topic, const bora_qos *before,
                       const struct bora_endpoint_settings *settings, bool writer);

/* These are for an endpoint's handle. `apply` checks the QoS and puts it in force. */
int bora_change_qos(void *handle, const bora_qos *qos,
                    int (*apply)(struct bora_dcps_entity *entity, const bora_qos *qos));
int bora_copy_qos(void *handle, bora_qos *qos);
