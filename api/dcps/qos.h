/* Checks the user's QoS, and turns it into what the engine announces and enforces. */
#pragma once

#include "api/dcps/entities.h"

struct bora_endpoint_settings {
    struct bora_endpoint_config config;
    bora_representation representation; /* a writer's */
    char partitions[BORA_MAX_PARTITION_BYTES];
};

/* -EINVAL, with the cause, for QoS that is inconsistent or out of range. */
int bora_read_qos(const bora_topic *topic, const bora_qos *qos, bool writer,
                  struct bora_endpoint_settings *settings);

/* Any thread. */
bora_match_status bora_read_match_status(const struct bora_match_counts *counts);
