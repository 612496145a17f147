/* Statuses, which record what has happened to an entity, and listeners, which are told of
 * changes. */
#pragma once

#include <bora/qos.h>

BORA_BEGIN_DECLS

/* The statuses, as bits that the DDS standard numbers, each with the kind of entity that has it. */
typedef enum bora_status_kind {
    BORA_INCONSISTENT_TOPIC = 1 << 0,         /* topic: a peer gives it another type */
    BORA_OFFERED_DEADLINE_MISSED = 1 << 1,    /* writer */
    BORA_REQUESTED_DEADLINE_MISSED = 1 << 2,  /* reader */
    BORA_OFFERED_INCOMPATIBLE_QOS = 1 << 5,   /* writer */
    BORA_REQUESTED_INCOMPATIBLE_QOS = 1 << 6, /* reader */
    BORA_SAMPLE_LOST = 1 << 7,                /* reader */
    BORA_SAMPLE_REJECTED = 1 << 8,            /* reader */
    BORA_DATA_ON_READERS = 1 << 9,            /* subscriber or participant: a reader has data */
    BORA_DATA_AVAILABLE = 1 << 10,            /* reader: new data since its last read or take */
    BORA_LIVELINESS_LOST = 1 << 11,           /* writer */
    BORA_LIVELINESS_CHANGED = 1 << 12,        /* reader */
    BORA_PUBLICATION_MATCHED = 1 << 13,       /* writer */
    BORA_SUBSCRIPTION_MATCHED = 1 << 14,      /* reader */
    BORA_WATCHDOG_EXPIRED = 1 << 16,          /* reader; Bora's own */
} bora_status_kind;

#define BORA_ALL_STATUSES 0x17fe7u

typedef enum bora_rejection_reason {
    BORA_NOT_REJECTED,
    BORA_REJECTED_BY_INSTANCES_LIMIT,
    BORA_REJECTED_BY_SAMPLES_LIMIT,
    BORA_REJECTED_BY_SAMPLES_PER_INSTANCE_LIMIT,
    BORA_REJECTED_TOO_LARGE,
    BORA_REJECTED_MALFORMED, /* the payload is not a valid value of the reader's type */
} bora_rejection_reason;

/* The value of any status. Fields that do not apply to its kind are zero. Each `_change` is the
 * difference since the status was last got, by bora_get_status() or by a listener. */
typedef struct bora_status {
    bora_status_kind kind;
    bora_participant *participant;
    bora_topic *topic;
    bora_writer *writer;
    bora_reader *reader;

    uint64_t total; /* how often it has happened; for liveliness, leases that ran out */
    int64_t total_change;
    uint32_t current; /* endpoints matched, writers alive, or 1 if there is new data */
    int32_t current_change;
    uint32_t not_alive; /* writers that are matched but not alive */
    int32_t not_alive_change;

    /* These describe the most recent event. */
    bora_guid peer;
    bora_instance instance; /* the instance that missed its deadline or watchdog */
    bora_policy policy;
    bora_rejection_reason reason;

    bora_publisher *publisher; /* the group of `writer` or `reader`, if it has one */
    bora_subscriber *subscriber;
    uint64_t reserved[2];
} bora_status;

/* Returns the bits of the statuses that have changed since they were last got, or a negative
 * errno. */
BORA_API int bora_status_changes(bora_entity *entity);

/* Gets one status and resets its changes. -EINVAL if the entity has none of that kind. It never
 * waits, except that BORA_DATA_ON_READERS takes the lock of entity creation. */
BORA_API int bora_get_status(bora_entity *entity, bora_status_kind kind, bora_status *status);

/* Gives how many endpoints a writer or reader has been incompatible with in each policy, indexed by
 * bora_policy. An endpoint counts for every policy that fails. Resets nothing, and never waits. */
#define BORA_POLICY_IDS 32
BORA_API int bora_incompatible_counts(bora_entity *endpoint, uint32_t counts[BORA_POLICY_IDS]);

/* The status's name, such as "REQUESTED_DEADLINE_MISSED". The string is static. */
BORA_API const char *bora_status_name(bora_status_kind kind);

typedef void bora_status_callback(const bora_status *status, void *context);

/* Listeners run one at a time on the engine's dispatcher thread. They may block, which delays only
 * other listeners and log lines. They may make any call but those that delete a participant or
 * close the engine, which fail with -EDEADLK.
 *
 * A status goes to the nearest listener that asks for it: the entity's own, then its publisher's or
 * subscriber's, and then its participant's. If a subscriber or participant asks for
 * BORA_DATA_ON_READERS, that replaces its readers' BORA_DATA_AVAILABLE. */
typedef struct bora_listener {
    uint32_t statuses; /* bora_status_kind bits */
    bora_status_callback *callback;
    void *context;
} bora_listener;

/* Replaces the entity's listener; NULL removes it. If the old listener is running, this waits for
 * it to return. The new one is called for statuses that have changed already. Not allowed in an
 * inline callback. */
BORA_API int bora_set_listener(bora_entity *entity, const bora_listener *listener);

/* Starts an entity whose factory has `manual_enable` or was not enabled, or a participant that was
 * created `disabled`. Until then it is not announced, any of its QoS can change, and calls that
 * need it running fail with -ENOTCONN, as this does while its factory is not enabled. It also
 * enables an endpoint's topic, and all that is in a factory without `manual_enable`. An endpoint
 * that fails to start has been deleted. Not allowed in an inline callback. */
BORA_API int bora_enable(bora_entity *entity);

/* Renews a writer's liveliness, or that of a participant's BORA_MANUAL_BY_PARTICIPANT writers,
 * without writing. Never waits. */
BORA_API int bora_assert_liveliness(bora_entity *entity);

BORA_END_DECLS
