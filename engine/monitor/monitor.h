/* The monitor: a thread that serves snapshots and captures to viewers such as `bora top`, if they
 * run as the process's user or as root. It sleeps until a viewer connects, is never real-time, and
 * never waits for a viewer or a worker. */
#pragma once

#include "engine/runtime/thread.h"

struct bora_monitor;
struct bora_runtime;

/* NULL, with `error` set, on failure. */
struct bora_monitor *bora_monitor_open(struct bora_runtime *runtime, const cpu_set_t *cpus,
                                       struct bora_error *error);

/* Once the workers have stopped, and before control is destroyed. NULL is ignored. */
void bora_monitor_close(struct bora_monitor *monitor);
