/* An ordinary application thread that waits on a waitset, or listeners, in place of inline
 * callbacks: either takes, and makes the same calls. Main thread only. A failure ends the program.
 */
#pragma once

#include <bora/bora.h>
#include <pthread.h>

#define BORA_PERF_MAX_READERS 3

/* Zeroed is closed. */
struct bora_perf_consumer {
    bool listens; /* set in place of opening it */
    bora_waitset *waitset;
    bora_guard *stop;
    pthread_t thread;
    size_t count;
    struct bora_perf_source {
        bora_reader *reader;
        bora_sample_callback *on_sample;
        void *context;
    } sources[BORA_PERF_MAX_READERS];
};

void bora_perf_consumer_open(struct bora_perf_consumer *consumer, bora_engine *engine);
void bora_perf_consumer_add(struct bora_perf_consumer *consumer, struct bora_perf_source source);

/* Before the engine is closed. Afterwards no callback runs. */
void bora_perf_consumer_close(struct bora_perf_consumer *consumer);
