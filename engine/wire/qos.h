/* The QoS policies that an endpoint announces (DDS 1.4, 2.2.3), and their parameters. */
#pragma once

#include "engine/wire/parameter_list.h"

#define BORA_MAX_PARTITION_BYTES 4096

/* Bits for the ids of DDS-XTypes 1.3, 7.6.3.1.1. */
#define BORA_REPRESENTS_XCDR1 (1u << 0)
#define BORA_REPRESENTS_XCDR2 (1u << 2)

/* Kinds are the wire's numbers, in which a higher one offers more. */
struct bora_endpoint_qos {
    bool reliable;
    bool keep_all;
    bool coherent_access;
    bool ordered_access;
    uint32_t durability;
    uint32_t liveliness;
    uint32_t ownership;
    uint32_t destination_order;
    uint32_t access_scope;
    uint32_t depth;
    uint32_t representations; /* exactly one for a writer */
    int32_t transport_priority;
    int64_t max_blocking_time;
    int64_t deadline;
    int64_t latency_budget;
    int64_t liveliness_lease;
    /* Names one after another, each with its NUL. None means the one empty name. */
    const char *partitions;
    size_t partitions_size;
};

struct bora_endpoint_qos bora_default_qos(bool writer);

/* 1 if the parameter was a policy, 0 if it is something else, -1 if it is malformed. Partition
 * names are copied to `partitions`, which `qos` then points to. */
int bora_qos_decode(const struct bora_parameter *parameter, bool writer,
                    struct bora_endpoint_qos *qos, char partitions[BORA_MAX_PARTITION_BYTES]);

void bora_qos_encode(struct bora_parameter_builder *builder, const struct bora_endpoint_qos *qos);
