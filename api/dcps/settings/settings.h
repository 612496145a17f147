/* Turns engine options, BORA_* variables and the configuration file into the runtime's
 * configuration, or one clear error. */
#pragma once

#include "api/dcps/settings/file_and_environment.h"
#include "api/dcps/settings/thread_placement.h"

#define BORA_DEFAULT_PORT "shm+udp:lo"

struct bora_settings {
    bora_engine_options options; /* complete; it may point into `sources` */
    struct bora_setting_sources sources;
    struct bora_placement_outcome placement; /* its marks are the caller's, after a success */
    struct bora_runtime_config config; /* all but the log's sink, the seed and the simulation */
};

/* On the thread that opens the engine. After a failure the thread's error names the setting, and
 * there is nothing to release. */
int bora_read_settings(const bora_engine_options *options, struct bora_settings *settings);
