/* Copies of samples on their way from workers to the main thread, which takes them a batch at a
 * time. It holds a bounded amount, and counts what it has no room for. */
#pragma once

#include <bora/reader.h>

#include <pthread.h>

struct cli_queued_sample {
    void *tag;
    bora_sample_info info;
    size_t size;   /* of the sample's payload or key */
    size_t copied; /* `size`, or 0 if the bytes were not wanted */
    uint8_t bytes[];
};

struct cli_batch {
    uint8_t *bytes;
    size_t size, taken;
    uint64_t dropped; /* samples that came after the batch was full */
};

struct cli_sample_queue {
    int wake_fd; /* readable when there may be a batch to collect */
    pthread_mutex_t lock;
    struct cli_batch filling;   /* under the lock */
    struct cli_batch collected; /* the main thread's */
};

/* False, with errno set, and nothing to close. */
bool cli_sample_queue_open(struct cli_sample_queue *queue);
void cli_sample_queue_close(struct cli_sample_queue *queue);

/* Any thread. The sample's bytes are kept only if `copy` is set. */
void cli_sample_queue_add(struct cli_sample_queue *queue, void *tag, const bora_loan *sample,
                          bool copy);

/* Replaces `collected` with all that has been added since the last call. */
void cli_sample_queue_collect(struct cli_sample_queue *queue);

/* The next sample of `collected`, or NULL. */
const struct cli_queued_sample *cli_sample_queue_next(struct cli_sample_queue *queue);
