/* Quality of service. A zeroed field is inherited: from an endpoint's topic, or else from the
 * default QoS of the entity's factory. If neither sets it, it means the DDS default. A field that
 * is set must apply to the entity and agree with the other fields; otherwise creating the entity
 * fails, and bora_last_error() says why. */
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
    BORA_TRANSIENT,       /* and what a durability service holds, after the writer has gone */
    BORA_PERSISTENT,      /* which the service keeps on disk */
} bora_durability;

typedef enum bora_history {
    BORA_KEEP_LAST, /* the newest `depth` samples of each instance */
    BORA_KEEP_ALL,
} bora_history;

typedef enum bora_liveliness {
    BORA_AUTOMATIC,             /* a writer is alive while its engine runs */
    BORA_MANUAL_BY_PARTICIPANT, /* while any writer of its participant writes or asserts */
    BORA_MANUAL_BY_TOPIC,       /* while the writer itself writes or asserts */
} bora_liveliness;

typedef enum bora_ownership {
    BORA_SHARED,
    BORA_EXCLUSIVE, /* each instance follows its strongest live writer */
} bora_ownership;

typedef enum bora_destination_order {
    BORA_BY_RECEPTION_TIMESTAMP,
    BORA_BY_SOURCE_TIMESTAMP, /* a sample older than its instance's newest is dropped */
} bora_destination_order;

typedef enum bora_access_scope {
    BORA_INSTANCE_SCOPE,
    BORA_TOPIC_SCOPE,
    BORA_GROUP_SCOPE, /* across a publisher's writers: see <bora/presentation.h> */
} bora_access_scope;

/* TYPE_CONSISTENCY_ENFORCEMENT. With none of these, a reader matches any writer whose type is
 * assignable to its own, and drops a sample that breaks one of its bounds. */
typedef enum bora_type_consistency {
    BORA_DISALLOW_TYPE_COERCION = 1 << 0, /* the types must be equivalent */
    BORA_CHECK_SEQUENCE_BOUNDS = 1 << 1,  /* a writer's bounds may not exceed the reader's */
    BORA_CHECK_STRING_BOUNDS = 1 << 2,
    BORA_IGNORE_MEMBER_NAMES = 1 << 3,   /* ids alone say which members correspond */
    BORA_PREVENT_TYPE_WIDENING = 1 << 4, /* only optional members may be on one side alone */
    BORA_FORCE_TYPE_VALIDATION = 1 << 5, /* never match by the type's name alone */
} bora_type_consistency;

/* Bytes that are announced to peers. The call that is given them makes a copy. */
typedef struct bora_bytes {
    const void *data;
    size_t size;
} bora_bytes;

#define BORA_MAX_DEPTH 65535
#define BORA_DEPTH_ALL UINT32_MAX
#define BORA_MAX_USER_DATA 1024 /* the most bytes of user data, of topic data or of group data */

typedef struct bora_qos {
    /* These are fixed once the entity is enabled. */

    bora_reliability reliability;
    bora_durability durability;
    bora_history history;
    uint32_t depth; /* keep last only; default 1 */
    /* How many samples of each instance a writer, and a durability service, keep for late joiners,
     * or BORA_DEPTH_ALL; default as many as its history. */
    uint32_t durability_depth;

    /* The most samples that are held at once, loans included; default unlimited. Their memory is
     * reserved when the endpoint is created. */
    uint32_t max_samples;
    /* Payload bytes to reserve for each of `max_samples`; default the type's bound, if it has one.
     * If it is set, a writer refuses larger samples, and a reader counts and skips them. */
    uint32_t max_payload_size;
    uint32_t max_instances; /* these two default to unlimited */
    uint32_t max_samples_per_instance;

    /* How long a reliable keep-all write may wait for room; default 100 ms. */
    bora_duration max_blocking_time;

    /* The representation that a writer sends, or the only one that a reader accepts. By default a
     * writer follows its type, and a reader accepts any that its type can decode. */
    bora_representation representation;
    uint32_t type_consistency; /* readers only: bits of bora_type_consistency */

    bora_liveliness liveliness;
    bora_duration liveliness_lease; /* default for ever; at least 1 ms */
    bora_ownership ownership;
    bora_destination_order destination_order;

    bora_access_scope access_scope;
    bool coherent_access; /* a coherent set is delivered whole or not at all */
    bool ordered_access;  /* samples keep their order across all of that scope */

    /* These can be changed at any time. */

    /* NULL-terminated names, which may hold the wildcards * ? and []. Default: the empty name. */
    const char *const *partitions;
    /* The longest time between samples of an instance; default none; at least 100 us. */
    bora_duration deadline;
    bora_duration latency_budget; /* Bora never delays a sample, so this only decides matching */
    bora_bytes user_data;
    bora_bytes topic_data;
    bora_bytes group_data;

    /* For writers only. */
    int32_t ownership_strength;
    int32_t transport_priority; /* its samples are sent before those of a lower priority */
    bora_duration lifespan;     /* of a sample, from its source timestamp; default for ever */
    bool no_autodispose;        /* unregistering, or deleting the writer, disposes nothing */

    /* For readers only. */
    bora_duration minimum_separation; /* least time between an instance's samples; default 0 */
    /* How long a disposed instance's samples stay, and those of an instance with no writers.
     * Default: for ever. */
    bora_duration autopurge_disposed;
    bora_duration autopurge_no_writers;

    /* A writer's DURABILITY_SERVICE, whose history is `durability_depth`. These are fixed too. */
    bora_duration service_cleanup_delay; /* how long a disposed instance is kept; default none */
    uint32_t service_max_samples;        /* these three default to unlimited */
    uint32_t service_max_instances;
    uint32_t service_max_samples_per_instance;

    bool of_service; /* for a service's own endpoints: see <bora/durability.h> */

    /* For endpoints that pass on another program's samples, with bora_forward(). */
    bool every_owner; /* an untyped, keyed reader can be exclusive, and gets every writer's samples
                       */
    /* A writer's: the `encoding` in the original's bora_EndpointDetails. Bora's readers treat its
     * type and payloads as the original's. If it has no type and that stack sends key hashes, it
     * tells instances apart by those. */
    uint16_t original_encoding;

    /* For participants, publishers and subscribers: what is created in them waits for
     * bora_enable(). */
    bool manual_enable;

    /* Nothing is inherited, so each zeroed field is the DDS default. As in the standard, a field
     * that the others leave without effect is then ignored: `depth` with BORA_KEEP_ALL, say. */
    bool exact;

    uint64_t reserved[20]; /* zero */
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

/* The policy's name, such as "RELIABILITY". The string is static. */
BORA_API const char *bora_policy_name(bora_policy policy);

/* A summary of an endpoint's matches. Getting it resets no status. */
typedef struct bora_match_status {
    uint32_t matched;            /* endpoints matched now */
    uint32_t matched_total;      /* endpoints ever matched */
    uint32_t incompatible_total; /* endpoints ever refused for their QoS */
    bora_policy last_policy;     /* the policy that caused the last refusal */
    uint64_t reserved[4];
} bora_match_status;

BORA_END_DECLS
