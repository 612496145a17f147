/* What all entities share (DDS 1.4, 2.2.2.1.1): a handle, a place in the tree, QoS, statuses, a
 * listener, and the steps of creating, enabling and deleting. A kind of entity is a struct that
 * starts with bora_dcps_entity, a bora_dcps_kind, and a bora_entity_ops for what is its own.
 *
 * Any thread may call these. A failure is a negative errno, and sets bora_last_error(). */
#pragma once

#include "api/dcps/engine.h"
#include "api/dcps/error.h"
#include "engine/base/status.h"

/* Entities that are deleted together are destroyed in this order, so each kind comes before the
 * kinds that it depends on. */
enum bora_dcps_kind {
    BORA_DCPS_WAITSET,
    BORA_DCPS_GUARD,
    BORA_DCPS_QUERY_CONDITION,
    BORA_DCPS_REQUEST_END, /* a requester or a replier */
    BORA_DCPS_READER,
    BORA_DCPS_WRITER,
    BORA_DCPS_SUBSCRIBER,
    BORA_DCPS_PUBLISHER,
    BORA_DCPS_FILTERED_TOPIC,
    BORA_DCPS_TOPIC,
    BORA_DCPS_PARTICIPANT,
    BORA_DCPS_KINDS,
};

/* Any function may be NULL. `options` is that of the bora_entity_request. */
struct bora_entity_ops {
    enum bora_dcps_kind kind;
    size_t size;                            /* of the kind's struct */
    size_t statuses_offset;                 /* of the bora_statuses in that struct */
    uint32_t statuses[BORA_EVENT_DATA + 1]; /* the status that each event stands for, or 0 */
    unsigned child_kinds;                   /* a bit for each kind that it is a factory of */
    uint32_t child_statuses;                /* theirs, which its listener may ask for too */

    /* Creation, in order. `init` holds no lock. `attach` holds control's, and is the last step that
     * can fail. `enable` holds `qos_lock`; a kind without it is enabled from the start. */
    int (*init)(struct bora_dcps_entity *entity, const void *options);
    int (*attach)(struct bora_dcps_entity *entity, const void *options);
    int (*enable)(struct bora_dcps_entity *entity);

    /* These hold `qos_lock`. `adjust_inherited_qos` may change what a new entity inherits.
     * `check_qos` is given the user's QoS with that filled in, at creation and at each change. If
     * the entity is enabled, `apply_qos` is then given the copy that it will keep. `pass_on_qos`
     * follows a change, to update the entities that depend on it. */
    void (*adjust_inherited_qos)(struct bora_dcps_entity *entity, const void *options,
                                 bora_qos *inherited);
    int (*check_qos)(struct bora_dcps_entity *entity, const bora_qos *qos);
    int (*apply_qos)(struct bora_dcps_entity *entity, const bora_qos *qos);
    int (*pass_on_qos)(struct bora_dcps_entity *entity);

    /* Deletion, in order; each step is taken for all the entities of a deletion before the next.
     * `wake` ends any wait that is not on the entity's statuses. After it, no other thread uses the
     * entity. An enabled entity has two turns to wait for its peers, each given the time at which
     * it `began`. `destroy` also follows a failed creation, and `handle` is NULL then. */
    void (*wake)(struct bora_dcps_entity *entity);
    void (*linger)(struct bora_dcps_entity *entity, bora_time began);
    void (*linger_again)(struct bora_dcps_entity *entity, bora_time first_began, bora_time began);
    void (*destroy)(struct bora_dcps_entity *entity);
};

struct bora_dcps_entity {
    /* Constant. */
    const struct bora_entity_ops *ops;
    enum bora_dcps_kind kind;
    void *handle;
    bora_engine *engine;
    struct bora_statuses *statuses;
    struct bora_dcps_entity *parent; /* deleting it deletes this too; NULL at the top */
    struct bora_dcps_topic *topic;   /* an endpoint's; otherwise NULL */
    bool internal;  /* Bora made it, so it is not listed, nor deleted with its parent's contents */
    bora_guid guid; /* set by `enable` */

    /* Guarded by control's lock. */
    struct bora_link link; /* in its parent's `children`, or its engine's `entities` */
    struct bora_link children;
    size_t dependents; /* entities that have this one as their `topic` */

    /* Guarded by `qos_lock`. Each QoS is one allocation with all that it points to, or NULL. */
    bora_qos *qos; /* in force: what was given, inherited, or is its group's or topic's */
    bora_qos *given_qos;
    bora_qos *inherited_qos;                /* as of its creation */
    bora_qos *default_qos[BORA_DCPS_KINDS]; /* for its children */
    bool enabled;

    /* Only for the thread that deletes it. */
    bool drained; /* no call is using it any more */
    struct bora_dcps_entity *next_deleted;

    bora_listener listener; /* guarded by its slot's `listening` */
    /* Whom to tell of events. Whoever sets these then raises the statuses' signal, which orders
     * them before the next event. */
    _Atomic uint32_t listened;
    _Atomic(struct bora_waitset_entry *) waitsets[BORA_MAX_WAITSETS_PER_ENTITY];

    /* A subscriber's: data has come since any of its readers was read or listened to. Workers set
     * it with release and it is cleared with acquire, so a read sees all that it resets. */
    _Atomic bool data_on_readers;

    /* Each status as it was last got. Relaxed: two getters just split a change between them. */
    struct {
        _Atomic uint64_t total;
        _Atomic uint32_t current;
        _Atomic uint32_t lapsed;
    } reported[BORA_TALLIES];
};

struct bora_entity_request {
    const struct bora_entity_ops *ops;
    bora_engine *engine;             /* needed only if there is no parent */
    struct bora_dcps_entity *parent; /* the caller pins it, unless it is the parent of `topic` */
    struct bora_dcps_topic *topic;   /* the caller pins it */
    const void *options;
    const bora_qos *qos;           /* NULL if the kind has none */
    const bora_listener *listener; /* may be NULL */
    bool disabled;                 /* leave it for bora_enable(), whatever its factory says */
    bool builtin; /* it inherits no QoS, and `manual_enable` does not apply to it */
    bool internal;
};

/* `handle` points to a handle of the kind's own type. That is set before any of the entity's
 * callbacks can run, and is NULL after a failure. -EDEADLK in an inline callback. */
int bora_entity_create(const struct bora_entity_request *request, void *handle);

/* entity_deletion.c. Deletes its descendants too, and ignores NULL. -EBUSY, with nothing deleted,
 * if it has dependents, or if it or a descendant has a loan out. */
int bora_entity_delete(void *handle);

/* Deletes all of an engine's entities, without waiting for loans. */
void bora_entities_delete(bora_engine *engine);

/* entity_qos.c. The first three need `qos_lock`. Initialising works out what the entity inherits,
 * and then replaces. Replacing checks the QoS and puts it in force, or changes nothing. Refreshing
 * makes an enabled endpoint follow its group and its topic. */
int bora_entity_init_qos(struct bora_dcps_entity *entity,
                         const struct bora_entity_request *request);
int bora_entity_replace_qos(struct bora_dcps_entity *entity, const bora_qos *given);
int bora_entity_refresh_qos(struct bora_dcps_entity *endpoint, void *unused);
void bora_entity_free_qos(struct bora_dcps_entity *entity);

/* Pins an entity that has QoS and takes `qos_lock`; and undoes that, returning `result`. */
int bora_lock_qos(void *handle, struct bora_dcps_entity **entity);
int bora_unlock_qos(struct bora_dcps_entity *entity, int result);

/* entity_tree.c. Such as "writer". */
const char *bora_kind_name(enum bora_dcps_kind kind);

/* The handle must be pinned, or otherwise known to be open. */
static inline void *bora_entity_of(const void *handle)
{
    return bora_slot_of(handle)->entity;
}

static inline struct bora_control *bora_control_in(const struct bora_dcps_entity *entity)
{
    return &entity->engine->runtime.control;
}

static inline bora_guid bora_public_guid(const struct bora_rtps_guid *guid)
{
    bora_guid bytes;
    bora_guid_store(bytes.bytes, guid);
    return bytes;
}

/* In an options struct, 0 asks for the default and BORA_NO_WAIT for no time at all. */
static inline bora_duration bora_duration_or(bora_duration given, bora_duration fallback)
{
    if (given == 0)
        return fallback;
    return given < 0 ? 0 : given;
}
