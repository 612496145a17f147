/* Turns what discovery knows into the data of <bora/discovery.h>. */
#pragma once

#include "api/dcps/entity.h"
#include "engine/discovery/topic_facts.h"

/* A topic's QoS, `exact`. It points into what the facts do. */
bora_qos bora_qos_of_topic(const struct bora_topic_facts *facts);

/* The other way round, but for the resource limits. It points into `qos`. */
struct bora_endpoint_qos bora_read_topic_qos(const bora_qos *qos);

/* Points `names` at each partition of an endpoint, and returns how many. */
size_t bora_split_partitions(const struct bora_endpoint_qos *qos, const char **names);
