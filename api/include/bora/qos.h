/* Quality of service. A zeroed field means the DDS default. */
#pragma once

#include <bora/type.h>

BORA_BEGIN_DECLS

typedef enum bora_reliability {
    BORA_RELIABILITY_DEFAULT, /* writers reliable, readers best effort */
    BORA_BEST_EFFORT,
    BORA_RELIABLE,
} bora_reliability;

typedef enum bora_durability {
    BORA_VOLATILE,
    BORA_TRANSIENT_LOCAL, /* late joiners get what the writer's history holds */
} bora_durability;

typedef enum bora_history {
    BORA_KEEP_LAST, /* the newest `depth` samples of each instance */
    BORA_KEEP_ALL,
} bora_history;

#define BORA_MAX_DEPTH 65535

typedef struct bora_qos {
    bora_reliability reliability;
    bora_durability durability;
    bora_history history;
    uint32_t depth; /* keep last only; default 1 */

    /* Most samples held at once, loans included; default unlimited. Their memory is reserved when
     * the endpoint is created. */
    uint32_t max_samples;
    /* Payload bytes to reserve for each of `max_samples`; default the type's bound, if it has one.
     * If it is set, a writer refuses larger samples, and a reader counts and skips them. */
    uint32_t max_payload_size;

    /* How long a reliable keep-all write may wait for room; default 100 ms. */
    bora_duration max_blocking_time;

    /* A writer's data overtakes that of writers with a lower one; default 0. */
    int32_t transport_priority;

    /* A writer sends this one; a reader accepts only this one. By default a writer follows its
     * type, and a reader accepts all that its type can decode. */
    bora_representation representation;

    /* NULL-terminated names, which may hold the wildcards * ? and []. Default: the empty name. */
    const char *const *partitions;

    uint64_t reserved[24]; /* zero */
} bora_qos;

/* Policy ids, as the DDS and XTypes standards number them. */
typedef enum bora_policy {
    BORA_POLICY_NONE = 0,
    BORA_POLICY_DURABILITY = 2,
    BORA_POLICY_PRESENTATION = 3,
    BORA_POLICY_DEADLINE = 4,
    BORA_POLICY_LATENCY_BUDGET = 5,
    BORA_POLICY_OWNERSHIP = 6,
    BORA_POLICY_LIVELINESS = 8,
    BORA_POLICY_RELIABILITY = 11,
    BORA_POLICY_DESTINATION_ORDER = 12,
    BORA_POLICY_DATA_REPRESENTATION = 23,
} bora_policy;

typedef struct bora_match_status {
    uint32_t matched;            /* endpoints matched now */
    uint32_t matched_total;      /* and ever */
    uint32_t incompatible_total; /* endpoints ever refused for their QoS */
    bora_policy last_policy;     /* why the last of those was */
    uint64_t reserved[4];
} bora_match_status;

BORA_END_DECLS
