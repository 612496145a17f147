/* A user's reader: the path from the stateful reader on its home worker to an inline callback, or
 * to reading threads. Reading never waits for an engine thread. */
#pragma once

#include "engine/history/selection.h"
#include "engine/runtime/endpoint.h"
#include "engine/runtime/reader_group.h"
#include "engine/runtime/service_reader.h"

struct bora_data_reader {
    struct bora_stateful_reader protocol; /* the worker's */
    struct bora_admission admission;      /* likewise, but for its history */

    alignas(BORA_CACHE_LINE) struct bora_lock lock; /* makes a thread the history's consumer */
    uint32_t consumer;                              /* the thread that last read or took */
    struct bora_reader_cache cache;

    alignas(BORA_CACHE_LINE) struct bora_data_endpoint endpoint;
    struct bora_task requests;
    bool durable;
    struct bora_reader_membership membership;
    struct bora_unacknowledged unacknowledged; /* a durability service's */
    struct bora_heap own_heap; /* used in place of the worker's if there are resource limits */
};

/* `reader` must be zeroed but for its callbacks, its group and `instance_events`, and the
 * protocol's `calls_user`. Not from an inline callback, nor is updating or closing. */
int bora_data_reader_open(struct bora_data_reader *reader,
                          const struct bora_endpoint_config *config, struct bora_error *error);

/* Takes on the policies that can change. -ENOMEM. */
int bora_data_reader_update(struct bora_data_reader *reader,
                            const struct bora_endpoint_config *config);

/* Once its statuses are closing, and no thread uses it. */
void bora_data_reader_close(struct bora_data_reader *reader);

/* Any thread. Gives back entries, linked through `next`, whose last share it had. */
void bora_data_reader_return(struct bora_data_reader *reader, struct bora_sample *first);

/* Any thread. Has the worker raise BORA_EVENT_DATA shortly. */
void bora_data_reader_announce_again(struct bora_data_reader *reader);

/* Ends a thread's turn as the consumer, and gives back the entries that its cache is done with. */
static inline void bora_data_reader_unlock(struct bora_data_reader *reader)
{
    struct bora_sample *spent = reader->cache.released;
    reader->cache.released = NULL;
    bora_unlock(&reader->lock);
    if (spent)
        bora_data_reader_return(reader, spent);
}

/* The time for a query. The clock is read only if something can expire. */
static inline bora_time bora_data_reader_now(const struct bora_data_reader *reader)
{
    return bora_unlikely(
               atomic_load_explicit(&reader->admission.history.expiring, memory_order_relaxed))
               ? bora_monotonic_time(reader->endpoint.runtime->simulation)
               : BORA_TIME_ZERO;
}

/* Whether the query would select anything: 1, 0, or -EAGAIN in an inline callback. */
int bora_data_reader_has(struct bora_data_reader *reader, struct bora_query query);
