/* What a requester and a replier share: a writer, a reader, and waiting for the next sample. Each
 * is a child of its writer, so it goes when that does. A wait pins only the endpoint that it is on,
 * whose deletion ends it. A failure is a negative errno, and sets bora_last_error(). */
#pragma once

#include "api/dcps/entity.h"

#define BORA_WATCHED_REPLIERS 16

/* The repliers that a requester reaches, by the GUIDs of their writers. */
struct bora_repliers {
    uint64_t writer_events; /* bora_match_events() of its endpoints, when these were found */
    uint64_t reader_events;
    size_t count;
    bool incomplete; /* there are more */
    bora_guid writers[BORA_WATCHED_REPLIERS];
};

struct bora_request_endpoints {
    bora_writer *writer;
    bora_reader *reader;
};

struct bora_dcps_request_end {
    struct bora_dcps_entity entity;
    struct bora_statuses statuses;
    struct bora_request_endpoints endpoints; /* constant once it has been created */

    /* A requester's. The worker's filter may run before the reader's entity id is stored, but not
     * for a reply to this requester. Both atomics stand alone, so they are relaxed. */
    _Atomic uint32_t reader_entity;
    _Atomic bool calling;
    struct bora_lock lock; /* guards the next */
    struct bora_repliers repliers;
};

/* The filter function of a requester's reader. It is no inline callback of the user's, so it does
 * not keep application threads from running the worker. */
bool bora_is_own_reply(const bora_loan *reply, void *handle);

/* `filter` is for the reader, and is given the new handle as its context. It may be NULL. */
int bora_request_end_create(bora_topic *written, bora_topic *read,
                            const bora_request_options *options, bora_filter_function *filter,
                            void *handle);
int bora_request_end_delete(void *handle);

/* Zeroed after a failure. */
int bora_request_end_endpoints(void *handle, struct bora_request_endpoints *endpoints);

struct bora_awaited_sample {
    void *sample;
    uint64_t reply_to;      /* if not 0, samples that are related to any other are dropped */
    bool until_match_event; /* also stop once the reader's count of these is not the next */
    uint64_t match_events;

    bora_request_id id; /* set from the sample that is taken, like the next */
    uint64_t related_sequence;
};

/* Takes the next sample: 1 if it did, or 0 if it stopped for a match event. -ETIMEDOUT comes
 * without a cause. */
int bora_request_end_take(void *handle, struct bora_awaited_sample *awaited, bora_duration timeout);

/* How often an endpoint has gained or lost a match. */
static inline uint64_t bora_match_events(const struct bora_statuses *statuses)
{
    uint64_t current = bora_status_matched(statuses);
    return 2 * atomic_load_explicit(&statuses->tallies[BORA_EVENT_MATCHED].total,
                                    memory_order_acquire) -
           current;
}
