/* The object behind a bora_engine: the runtime, and the entities that have been created on it. */
#pragma once

#include "api/dcps/handle.h"
#include "api/dcps/settings/cpu_choice.h"
#include "api/dcps/settings/file_and_environment.h"
#include "engine/runtime/runtime.h"

#include <bora/bora.h>

struct bora_engine {
    struct bora_runtime runtime;
    struct bora_monitor *monitor; /* or NULL */
    bora_log_callback *on_log;
    void *log_context;
    int node; /* the NUMA node to keep memory on; see pmd/os/numa.h */
    struct bora_cpu_marks marks;
    char topic_workers[BORA_SETTING_SIZE];
    bora_allowed_multicast multicast;

    /* Guarded by control's lock. */
    struct bora_link entities; /* those with no parent: participants, waitsets and guards */
    struct bora_slots slots;
    struct bora_signal entity_deleted;
    struct bora_waitset_entries *spare_entries; /* left by deleted waitsets, for new ones */

    /* Held to enable an entity, or to use its QoS or filter. Take it before control's lock. */
    pthread_mutex_t qos_lock;
    bora_qos *default_participant_qos; /* guarded by that; may be NULL */
};

/* Opens an engine on a port that is already open, and that it then owns. With a simulation it runs
 * no thread, and every worker must be caller-run. `options->port` is not read. */
int bora_engine_open_on(const bora_engine_options *options, struct bora_port *port,
                        struct bora_simulation *simulation, uint64_t seed, bora_engine **engine);

static inline bora_time bora_time_of(const bora_engine *engine)
{
    return bora_monotonic_time(engine->runtime.simulation);
}
