/* Decides where each of the engine's threads runs, and refuses a plan that would starve one. */
#pragma once

#include "engine/runtime/runtime.h"

#include <bora/engine.h>

/* Fills the modes and placements, once `worker_count` is set. */
int bora_place_threads(const bora_engine_options *options, struct bora_runtime_config *config);

/* Faults in and locks the whole process, for good. */
int bora_lock_memory(void);
