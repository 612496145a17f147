/* Decides where each of the engine's threads runs, and refuses a plan that would starve one. */
#pragma once

#include "api/dcps/settings/cpu_choice.h"
#include "engine/runtime/runtime.h"

#include <bora/engine.h>

struct bora_placement_request {
    const bora_engine_options *options; /* complete */
    const bora_engine_options *given;   /* what the program itself has set */
    const char *root;                   /* as in pmd/os/sysfs.h */
};

struct bora_placement_outcome {
    int node;                    /* the NIC's NUMA node, or BORA_NO_NODE */
    struct bora_cpu_marks marks; /* the caller's to clear, after a success */
    const char *refused_key;     /* the setting at fault, unless the program gave its value */
    char warning[160];           /* or empty */
};

/* Fills the modes and placements, once `worker_count` is set. Call it on the thread that opens the
 * engine, whose affinity and priority count. -EINVAL, or -EBUSY if no CPU is left, with the cause.
 */
int bora_place_threads(const struct bora_placement_request *request,
                       struct bora_runtime_config *config, struct bora_placement_outcome *outcome);

/* Faults in and locks the whole process, for good. Fails as mlockall() does, with the cause. */
int bora_lock_memory(void);
