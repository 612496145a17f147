/* The thread that runs user code which may block: it hands log lines to their sink. */
#pragma once

#include "engine/base/log.h"
#include "engine/runtime/thread.h"

typedef void bora_log_sink(enum bora_severity severity, const char *line, void *argument);

struct bora_dispatcher {
    struct bora_log log;
    bora_log_sink *sink;
    void *argument;
    _Atomic bool stopping; /* ordered by the log's signal */
    struct bora_thread thread;
};

/* The dispatcher's thread, or a simulation. Writes out every waiting line. */
void bora_dispatcher_step(struct bora_dispatcher *dispatcher);

void *bora_dispatcher_main(void *argument);

/* Returns once every line has been written. */
void bora_dispatcher_stop(struct bora_dispatcher *dispatcher);
