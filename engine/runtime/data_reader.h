/* A user's reader: the path from the stateful reader on its home worker to an inline callback, or
 * to taking threads. Taking never waits for an engine thread. */
#pragma once

#include "engine/history/reader_history.h"
#include "engine/runtime/endpoint.h"

struct bora_data_reader {
    /* Set before opening; constant. */
    bora_payload_check *check; /* both NULL for an untyped reader */
    bora_payload_check *check_key;
    void (*on_sample)(struct bora_data_reader *reader, const struct bora_sample *sample);
    bool instance_events;

    bool keyed;
    struct bora_runtime *runtime;
    struct bora_worker *home;
    const struct bora_topic_entry *topic;

    struct bora_stateful_reader protocol; /* the worker's */
    struct bora_reader_history history;

    alignas(BORA_CACHE_LINE) pthread_mutex_t lock; /* makes a thread the history's consumer */
    _Atomic size_t loans;                          /* lowered with release, read with acquire */

    alignas(BORA_CACHE_LINE) struct bora_news news;
    struct bora_task resume;
    struct bora_delay_report overrun;
    uint64_t overrun_reports;  /* control's */
    struct bora_heap own_heap; /* used in place of the worker's if there are resource limits */
    struct bora_local_endpoint endpoint;
};

/* `reader` must be zeroed but for its first fields. Not from an inline callback, nor is closing. */
int bora_data_reader_open(struct bora_data_reader *reader,
                          const struct bora_endpoint_config *config, struct bora_error *error);
void bora_data_reader_close(struct bora_data_reader *reader);

/* Any thread. Gives back taken samples, linked through `next`. */
void bora_data_reader_return(struct bora_data_reader *reader, struct bora_sample *first);

/* Until there is a sample to take. -ETIMEDOUT or -EAGAIN. */
int bora_data_reader_wait(struct bora_data_reader *reader, int64_t timeout);
