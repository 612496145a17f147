/* The thread that runs user code which may block: listeners, and the sink of log lines. */
#pragma once

#include "engine/base/log.h"
#include "engine/base/mailbox.h"
#include "engine/runtime/thread.h"

typedef void bora_log_sink(enum bora_severity severity, const char *line, void *argument);

struct bora_dispatcher {
    struct bora_mailbox mailbox; /* its tasks are given no context */
    struct bora_log log;
    bora_log_sink *sink;
    void *argument;
    _Atomic bool stopping; /* ordered by the log's signal */
    /* The worker of the reader whose listener last had data, or NULL. Only the dispatcher's. */
    struct bora_worker *source;
    struct bora_thread thread;
};

/* The dispatcher whose callback this thread is in, if any. */
extern _Thread_local struct bora_dispatcher *bora_current_dispatcher;

/* Any thread; never waits. */
static inline void bora_dispatcher_post(struct bora_dispatcher *dispatcher, struct bora_task *task,
                                        uint32_t orders)
{
    bora_mailbox_post(&dispatcher->mailbox, task, orders);
    bora_signal_raise(&dispatcher->log.written);
}

/* For a simulation, in place of the thread. Writes out every waiting line, and runs every task. */
void bora_dispatcher_step(struct bora_dispatcher *dispatcher);

void *bora_dispatcher_main(void *argument);

/* Returns once every line has been written. */
void bora_dispatcher_stop(struct bora_dispatcher *dispatcher);
