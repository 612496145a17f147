/* A user's writer: the path from writing threads to the stateful writer on its home worker. Writing
 * never waits for an engine thread, except as reliable keep-all asks. */
#pragma once

#include "engine/history/change_pool.h"
#include "engine/history/writer_ring.h"
#include "engine/runtime/endpoint.h"

/* With max_samples, a keep-last writer has room for this many more on their way to the wire. */
#define BORA_KEEP_LAST_BACKLOG 256

struct bora_flow_control {
    uint32_t window;
    uint64_t bytes_per_second; /* 0: no limit */
};

struct bora_data_writer {
    /* Constant. */
    struct bora_runtime *runtime;
    struct bora_worker *home;
    bool keep_all;
    uint32_t depth;
    int64_t max_blocking_time; /* 0 unless reliable keep-all */
    uint64_t window;
    uint64_t capacity; /* changes out at once */

    /* The writing threads', under the lock. */
    alignas(BORA_CACHE_LINE) pthread_mutex_t lock;
    uint64_t written_weight;
    uint64_t known_pulled_weight;
    uint64_t known_settled_weight;
    uint64_t known_released;
    uint32_t loans;
    struct bora_change_pool pool;
    struct bora_writer_ring ring;

    alignas(BORA_CACHE_LINE) struct bora_task wake;
    _Atomic uint32_t replaced; /* these two have yet to be counted; relaxed */
    _Atomic uint32_t refused;
    struct bora_task recount;

    /* The worker stores these with release, and then raises `progress`. */
    alignas(BORA_CACHE_LINE) _Atomic uint64_t done;
    _Atomic uint64_t pulled_weight;
    _Atomic uint64_t settled_weight;
    _Atomic uint64_t released;
    struct bora_signal progress;
    /* The reader that `done` waits for. Relaxed: the last word is a checksum of the others. */
    _Atomic uint64_t laggard[3];

    alignas(BORA_CACHE_LINE) struct bora_stateful_writer protocol; /* the worker's */
    bool warned_of_group;                                          /* likewise */
    struct bora_task group_warning;
    struct bora_local_endpoint endpoint; /* control's */
};

/* `writer` must be zeroed. Not from an inline callback, nor is closing. */
int bora_data_writer_open(struct bora_data_writer *writer,
                          const struct bora_endpoint_config *config,
                          const struct bora_flow_control *flow, struct bora_error *error);
void bora_data_writer_close(struct bora_data_writer *writer);

/* Gives a change to fill, and holds the lock until bora_data_writer_finish() or _lend().
 * -ETIMEDOUT, -EAGAIN, -ENOBUFS or -ENOMEM, without the lock. */
int bora_data_writer_begin(struct bora_data_writer *writer, size_t size,
                           struct bora_change **change);

/* Sends the change on its way and unlocks. -ENOBUFS if keep-last found no room: it is dropped. */
int bora_data_writer_finish(struct bora_data_writer *writer, struct bora_change *change);

/* Unlocks, and lets the caller keep the change until it commits or cancels. */
void bora_data_writer_lend(struct bora_data_writer *writer);

/* These fail as beginning and finishing do, and the change then stays on loan. */
int bora_data_writer_commit(struct bora_data_writer *writer, struct bora_change *change);
int bora_data_writer_cancel(struct bora_data_writer *writer, struct bora_change *change);

bool bora_data_writer_has_loans(struct bora_data_writer *writer);

/* Until all written so far is sent and acknowledged. -ETIMEDOUT or -EAGAIN. */
int bora_data_writer_wait_done(struct bora_data_writer *writer, int64_t timeout);

/* Any thread. False if no reader is known to be holding the writer back. */
bool bora_data_writer_laggard(struct bora_data_writer *writer, struct bora_rtps_guid *reader);
