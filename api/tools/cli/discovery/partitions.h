/* Choosing endpoints by partition. A choice is a list of names that ends with NULL. Names may hold
 * wildcards, and the empty one is the default partition. An empty list chooses every endpoint. */
#pragma once

#include "engine/discovery/endpoint.h"

#define CLI_PARTITION_OPTION(text)                                             \
    {                                                                          \
        "partition", CLI_NAME, "NAME", text, .letter = 'p', .repeatable = true \
    }

#define CLI_PARTITION_FILTER                                                                \
    CLI_PARTITION_OPTION("only endpoints in this partition, which may hold * ? and []; '' " \
                         "is the default one")

/* The name after `name` among an endpoint's partitions, or the first for NULL; NULL past the last.
 */
const char *cli_next_partition(const struct bora_endpoint_qos *qos, const char *name);

/* Whether the endpoint is chosen. If so, `name` gets a partition without wildcards in which it can
 * be met, which is one of the chosen where there is such a one. */
bool cli_meet_in_partition(const char *const *choice, const struct bora_endpoint_qos *qos,
                           char name[BORA_MAX_PARTITION_BYTES]);

bool cli_is_chosen(const char *const *choice, const struct bora_endpoint_qos *qos);

/* Such as "the default partition" or "partitions 'left', 'right'", for free(). */
char *cli_name_partitions(const struct bora_endpoint_qos *qos);
