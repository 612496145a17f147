/* Turns engine options and BORA_* variables into the runtime's configuration, or one clear error.
 */
#pragma once

#include "engine/runtime/runtime.h"

#include <bora/engine.h>

const char *bora_port_setting(const bora_engine_options *options);

/* Fills all but the log's sink, the seed and the simulation. */
int bora_read_settings(const bora_engine_options *options, struct bora_runtime_config *config);
