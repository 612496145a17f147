/* Checks the user's QoS, and turns it into what the engine announces and enforces. */
#pragma once

#include "api/dcps/endpoint.h"

struct bora_endpoint_settings {
    struct bora_endpoint_config config;
    bora_representation representation; /* the one that a writer announces */
    bool adapts;                        /* it may send XCDR1 too, to readers that need that */
    char partitions[BORA_MAX_PARTITION_BYTES];
};

/* -EINVAL or -ENOTSUP, with the cause, for QoS that is inconsistent or out of range. The settings
 * point into `qos`. */
int bora_read_qos(struct bora_dcps_entity *endpoint, const bora_qos *qos,
                  struct bora_endpoint_settings *settings);

/* Whether the type has a key but no way to read it, so that instances cannot be told apart. */
static inline bool bora_is_untyped_with_key(const bora_type *type)
{
    return type->keyed && !type->check && !type->interpreter;
}

/* 0, or -EINVAL for a period that would keep a worker busy with its timer. */
int bora_check_period(const char *name, bora_duration period);

/* -EPERM, naming the policy, if the endpoint is enabled and `settings` change one that is fixed. */
int bora_check_immutable_qos(struct bora_dcps_entity *endpoint,
                             const struct bora_endpoint_settings *settings);

/* The checks of bora_read_qos() that need no type, for the QoS of any other entity, or a default.
 */
int bora_check_policies(const bora_qos *given);

/* The wire's bits for a representation, or for both if none is chosen. */
static inline uint32_t bora_representations_for(bora_representation chosen)
{
    return (chosen != BORA_XCDR2 ? BORA_REPRESENTS_XCDR1 : 0) |
           (chosen != BORA_XCDR1 ? BORA_REPRESENTS_XCDR2 : 0);
}
