/* The QoS policies that an endpoint announces (DDS 1.4, 2.2.3), and their parameters. */
#pragma once

#include "engine/wire/parameter_list.h"

#define BORA_MAX_PARTITION_BYTES 4096
#define BORA_MAX_ATTACHMENT 1024 /* bytes in each that Bora announces */

/* Bits for the ids of DDS-XTypes 1.3, 7.6.3.1.1. */
#define BORA_REPRESENTS_XCDR1 (1u << 0)
#define BORA_REPRESENTS_XCDR2 (1u << 2)

/* TYPE_CONSISTENCY_ENFORCEMENT is a bit for each of its fields that is not at its default, in their
 * order. This is the last. */
#define BORA_FORCES_VALIDATION (1u << 5)

#define BORA_SCOPE_OF_GROUP 2 /* as an `access_scope` */

/* USER_DATA, GROUP_DATA and TOPIC_DATA, in the order of their parameter ids. */
enum bora_attachment {
    BORA_USER_DATA,
    BORA_GROUP_DATA,
    BORA_TOPIC_DATA,
    BORA_ATTACHMENTS,
};

/* The rest of DURABILITY_SERVICE, beside its history. A limit of 0 is none. */
struct bora_service_policy {
    bora_duration cleanup_delay;
    uint32_t max_samples;
    uint32_t max_instances;
    uint32_t max_samples_per_instance;
};

static inline bool bora_service_policy_equal(const struct bora_service_policy *one,
                                             const struct bora_service_policy *other)
{
    return one->cleanup_delay == other->cleanup_delay && one->max_samples == other->max_samples &&
           one->max_instances == other->max_instances &&
           one->max_samples_per_instance == other->max_samples_per_instance;
}

/* Kinds are the wire's numbers, in which a higher one offers more. */
struct bora_endpoint_qos {
    bool reliable;
    bool keep_all;
    bool coherent_access;
    bool ordered_access;
    bool no_autodispose;        /* it means this only with BORA_PEER_LEAVES_DISPOSING_TO_READERS */
    bool of_service;            /* the endpoint is a durability service's */
    uint16_t original_encoding; /* of the samples that a writer passes on */
    uint32_t durability;
    uint32_t liveliness;
    uint32_t ownership;
    uint32_t destination_order;
    uint32_t access_scope;
    uint32_t depth;
    uint32_t durable_depth;   /* kept for late joiners; 0 is all */
    uint32_t representations; /* exactly one for a writer */
    uint32_t type_consistency;
    int32_t transport_priority;
    int32_t strength;
    bora_duration max_blocking_time;
    bora_duration deadline;
    bora_duration latency_budget;
    bora_duration liveliness_lease;
    bora_duration lifespan;
    bora_duration separation;
    struct bora_service_policy service;
    struct bora_octets attachments[BORA_ATTACHMENTS];
    /* Names one after another, each with its NUL. None means the one empty name. */
    const char *partitions;
    size_t partitions_size;
};

/* Whether it is TRANSIENT or PERSISTENT. */
static inline bool bora_outlives_writer(const struct bora_endpoint_qos *qos)
{
    return qos->durability >= 2;
}

struct bora_endpoint_qos bora_default_qos(bool writer);

/* False if the parameter is malformed, or is no policy and must be understood. Partition names are
 * copied to `partitions`, which `qos` then points to; attachments stay in place. */
bool bora_qos_decode(const struct bora_parameter *parameter, bool writer,
                     struct bora_endpoint_qos *qos, char partitions[BORA_MAX_PARTITION_BYTES]);

void bora_qos_encode(struct bora_parameter_builder *builder, const struct bora_endpoint_qos *qos);

/* For a reader that announces type information. A peer may take silence to disallow coercion. */
void bora_type_consistency_encode(struct bora_parameter_builder *builder, uint32_t consistency);

/* A duration as the engine's timers take it: 0 if it never ends. */
static inline bora_duration bora_period(bora_duration duration)
{
    return duration == BORA_INFINITE ? 0 : bora_longer(duration, 1);
}
