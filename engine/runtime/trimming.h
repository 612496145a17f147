/* Gives memory back after a burst. Control visits whatever can have grown once in each
 * BORA_TRIM_PERIOD_NS, and each frees what has been unused for some periods. Control only. */
#pragma once

#include "engine/history/change_pool.h"
#include "engine/protocol/context.h"

struct bora_control;

/* On the list while it is to be visited. */
struct bora_trimmer {
    struct bora_link link;
    void (*trim)(struct bora_trimmer *trimmer);
};

struct bora_trimming {
    struct bora_link trimmers;
    struct bora_change_store store; /* any thread */
    struct bora_timer timer;
    struct bora_heap_sweep {
        struct bora_task task;
        struct bora_worker *worker;
    } sweeps[BORA_MAX_QUEUES];
};

/* Once control has its port and its workers. */
void bora_trimming_start(struct bora_control *control);
