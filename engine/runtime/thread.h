/* The engine's own threads, and the mutexes that application threads share with them. */
#pragma once

#include "pmd/os/error.h"
#include "pmd/os/mutex.h"

#include <sched.h>
#include <stdbool.h>

struct bora_thread {
    pthread_t id;
    bool started;
};

struct bora_placement {
    cpu_set_t cpus;
    unsigned priority; /* SCHED_FIFO's, or 0 to be scheduled as its creator is */
};

/* The thread takes no asynchronous signal, and the caller's affinity and mask are untouched. */
int bora_thread_start(struct bora_thread *thread, const char *name,
                      const struct bora_placement *placement, void *(*run)(void *), void *argument,
                      struct bora_error *error);

/* Does nothing for a thread that never started. */
void bora_thread_join(struct bora_thread *thread);

/* Faults in as much of this thread's stack as a worker can need. */
void bora_touch_stack(void);
