/* The objects behind the public handles. Each wraps the engine's own, and links it to its parent.
 * The lists and counts are guarded by control's lock. */
#pragma once

#include "api/dcps/error.h"
#include "api/dcps/handle.h"
#include "api/dcps/settings/cpu_choice.h"
#include "api/dcps/settings/file_and_environment.h"
#include "api/types/xtypes/converter.h"
#include "engine/runtime/data_reader.h"
#include "engine/runtime/data_writer.h"

#include <bora/bora.h>

struct bora_engine {
    struct bora_runtime runtime;
    struct bora_monitor *monitor; /* or NULL */
    bora_log_callback *on_log;
    void *log_context;
    int node; /* to keep memory on; see pmd/os/numa.h */
    struct bora_cpu_marks marks;
    char topic_workers[BORA_SETTING_SIZE];

    struct bora_link entities; /* participants, waitsets and guards */
    struct bora_slots slots;
    struct bora_signal departures;              /* raised when an entity has left its list */
    struct bora_waitset_entries *spare_entries; /* of waitsets that have been deleted */
    /* Held while an entity's options are used or changed. It comes before control's lock. */
    pthread_mutex_t settings;
};

enum bora_dcps_kind {
    BORA_DCPS_PARTICIPANT,
    BORA_DCPS_TOPIC,
    BORA_DCPS_WRITER,
    BORA_DCPS_READER,
    BORA_DCPS_WAITSET,
    BORA_DCPS_GUARD,
};

/* The first member of each. */
struct bora_dcps_entity {
    /* Constant. */
    enum bora_dcps_kind kind;
    void *handle;
    bora_engine *engine;
    struct bora_statuses *statuses;
    struct bora_dcps_participant *participant; /* its parent, or NULL */
    struct bora_dcps_topic *topic;             /* an endpoint's */

    struct bora_link link;
    struct bora_dcps_entity *next_doomed; /* the deleting thread's, like the next */
    bool doomed;
    bool enabled; /* under `settings` */

    bora_listener listener; /* under its slot's `listening` */
    /* Whom to tell of events. Whoever sets these then raises the statuses' signal. */
    _Atomic uint32_t listened;
    _Atomic(struct bora_waitset_entry *) waitsets[BORA_MAX_WAITSETS_PER_ENTITY];

    /* Each tally as it was last got. Relaxed: two getters just split a change between them. */
    struct {
        _Atomic uint64_t total;
        _Atomic uint32_t current;
        _Atomic uint32_t lapsed;
    } reported[BORA_TALLIES];
};

struct bora_dcps_participant {
    struct bora_dcps_entity entity;
    struct bora_link children; /* topics, writers and readers */
    bool manual_enable;
    struct bora_builtin_topics *feeds; /* or NULL */
    struct bora_statuses statuses;
    struct bora_local_participant local;
};

struct bora_dcps_topic {
    struct bora_dcps_entity entity;
    struct bora_topic_entry *entry;
    const bora_type *type;
    enum bora_fan_out fan_out;
    uint32_t group;
    bool builtin;
    struct bora_converter *converter; /* in the next, or NULL */
    struct bora_type_converter conversion;
    size_t endpoints;
    struct bora_statuses statuses;
};

/* An endpoint's QoS, with its own copy of all that it points to. */
struct bora_owned_qos {
    bora_qos qos;
    void *memory;
};

struct bora_dcps_writer {
    struct bora_dcps_entity entity;
    struct bora_owned_qos owned;
    struct bora_flow_control flow;
    bora_duration linger;
    bool disposed_all; /* the deleting thread's */
    bora_status_callback *on_deadline;
    void *context;

    /* Constant once enabled. */
    alignas(BORA_CACHE_LINE) const bora_type *type;
    bora_representation representation; /* as announced */
    /* What samples are serialised as. If the writer `adapts`, control stores it at any time; see
     * bora_encoding_count(). */
    _Atomic uint32_t version;
    bool adapts;
    size_t max_payload_size;
    size_t max_change_size;
    bool coherent;
    struct bora_data_writer core;
};

/* Read it once for each sample. */
static inline bora_representation bora_version_to_write(const struct bora_dcps_writer *writer)
{
    return (bora_representation)atomic_load_explicit(&writer->version, memory_order_relaxed);
}

struct bora_dcps_reader {
    struct bora_dcps_entity entity;
    struct bora_owned_qos owned;
    bora_duration watchdog;
    bora_status_callback *on_deadline;
    bora_filter_function *filter_function;
    struct bora_filter *filter; /* the worker's once enabled */

    /* Constant. */
    alignas(BORA_CACHE_LINE) const bora_type *type;
    bora_reader *handle;
    bora_sample_callback *on_sample;
    void *context;
    bool instance_events;
    /* A waitset has had a condition that reading can make true. Relaxed: the reader's lock orders
     * it. */
    _Atomic bool notifies_on_access;
    struct bora_data_reader core;
};

struct bora_dcps_guard {
    struct bora_dcps_entity entity;
    _Atomic bool triggered; /* set with release and read with acquire, for the application's sake */
    struct bora_statuses statuses;
};

/* While the handle is pinned, or otherwise known to be open. */
static inline void *bora_entity_of(const void *handle)
{
    return bora_slot_of(handle)->entity;
}

static inline int bora_unpin(const void *handle, int result)
{
    bora_slot_unpin(bora_slot_of(handle), BORA_PIN);
    return result;
}

/* Pins for a call that may lock or allocate, so -EDEADLK in an inline callback. */
static inline int bora_pin_outside_callback(const void *handle)
{
    int result = bora_refuse_in_callback();
    return result < 0 ? result : bora_handle_pin(handle, 0);
}

/* Opens an engine on a port that is already open, and that it then owns. With a simulation it runs
 * no thread, and every worker must be caller-run. `options->port` is not read. */
int bora_engine_open_on(const bora_engine_options *options, struct bora_port *port,
                        struct bora_simulation *simulation, uint64_t seed, bora_engine **engine);

/* entity.c. With control's lock: gives a zeroed entity, whose `kind`, `statuses` and any parents
 * are set, a handle and a place in its list. It is pinned, and disabled if it is an endpoint.
 * -ENOMEM.
 */
int bora_entity_enlist(struct bora_dcps_entity *entity, bora_engine *engine,
                       const bora_listener *listener);

/* The same for an endpoint of a topic that is pinned. It takes the lock itself. */
int bora_endpoint_enlist(struct bora_dcps_entity *entity, const bora_listener *listener);

/* Enables an endpoint that has just been enlisted, if that is automatic, and unpins it. After a
 * failure it has been deleted. */
int bora_endpoint_complete(struct bora_dcps_entity *entity);

/* deletion.c. Any kind but a topic that has endpoints. NULL is ignored. */
int bora_entity_delete(void *handle);
void bora_entities_open(bora_engine *engine);
/* Deletes all that is left, loans or not. The slots go only after the runtime. */
void bora_entities_delete(bora_engine *engine);
void bora_entities_close(bora_engine *engine);

/* Each kind's own part of starting, under `settings`, and of ending, once no thread uses it. */
int bora_writer_start(struct bora_dcps_writer *writer);
int bora_reader_start(struct bora_dcps_reader *reader);

/* Deleting a writer, once no other thread can use it: it lingers, counted from `since`, and then
 * disposes its instances if its policy says so; it lingers again for those; and it ends. */
void bora_writer_wind_down(struct bora_dcps_writer *writer, bora_time since);
bool bora_writer_dispose_all(
    struct bora_dcps_writer *writer); /* false if there was nothing to do */
void bora_writer_await_disposes(struct bora_dcps_writer *writer, bora_time since,
                                bora_time written_at);
void bora_writer_end(struct bora_dcps_writer *writer);
void bora_reader_end(struct bora_dcps_reader *reader);
void bora_topic_end(struct bora_dcps_topic *topic);
void bora_participant_end(struct bora_dcps_participant *participant);
void bora_waitset_end(struct bora_dcps_entity *entity);

/* bora_topic_create(), for a participant that is pinned. */
int bora_topic_add(struct bora_dcps_participant *participant, const char *name,
                   const bora_type *type, const bora_topic_options *options, bool builtin,
                   bora_topic **handle);

/* bora_writer_create(), for any topic. It gives up the caller's pin on that. */
int bora_writer_add(struct bora_dcps_topic *topic, const bora_writer_options *options,
                    bora_writer **handle);

/* Of a participant or an endpoint; zero if it has been deleted. */
bora_guid bora_guid_of(const void *handle);

/* Of an endpoint, without a pin: each call that follows finds out for itself if it has gone since.
 */
static inline const bora_type *bora_type_of(const void *handle)
{
    struct bora_slot *slot = bora_slot_of(handle);
    return slot && bora_slot_is_open(atomic_load_explicit(&slot->word, memory_order_relaxed),
                                     handle, 0)
               ? atomic_load_explicit(&slot->type, memory_order_relaxed)
               : NULL;
}

/* The message for a failure of the write path, naming any reader that held the writer back. */
int bora_writer_failure(struct bora_dcps_writer *writer, int result, const char *timeout_message);

static inline struct bora_control *bora_control_in(const struct bora_dcps_entity *entity)
{
    return &entity->engine->runtime.control;
}

/* Of an endpoint, enabled or not. */
static inline struct bora_worker *bora_home_of(const struct bora_dcps_entity *endpoint)
{
    return endpoint->engine->runtime.workers[endpoint->topic->entry->home];
}

static inline bora_guid bora_public_guid(const struct bora_rtps_guid *guid)
{
    bora_guid bytes;
    bora_guid_store(bytes.bytes, guid);
    return bytes;
}

static inline bora_time bora_time_of(const bora_engine *engine)
{
    return bora_monotonic_time(engine->runtime.simulation);
}

/* What a duration in an options struct means. */
static inline bora_duration bora_duration_or(bora_duration given, bora_duration fallback)
{
    if (given == 0)
        return fallback;
    return given < 0 ? 0 : given;
}
