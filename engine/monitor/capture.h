/* One capture: a tap on every worker, read as one stream of records in order of time. For the
 * monitor's thread. Zeroed is idle. */
#pragma once

#include "engine/monitor/tap.h"

#include <stdio.h>

struct bora_runtime;

struct bora_capture {
    unsigned tap_count; /* 0 if idle */
    bool stopping;
    struct bora_tap *taps[BORA_MAX_QUEUES];
};

/* Writes the first records. False, having written a refusal, if the request is bad, memory is short
 * or the capture is not idle. */
bool bora_capture_start(struct bora_capture *capture, struct bora_runtime *runtime,
                        const struct bora_monitor_request *request, FILE *out);

/* Asks the workers to stop. Repeats are harmless. */
void bora_capture_stop(struct bora_capture *capture);

/* Stops at once, given that no worker will run again. */
void bora_capture_abort(struct bora_capture *capture);

/* Writes the records that are waiting, until it has passed `budget` bytes, or discards them if
 * `out` is NULL. Once the workers have stopped and nothing is left, writes the end and is idle. */
void bora_capture_read(struct bora_capture *capture, FILE *out, size_t budget);
