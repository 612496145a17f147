/* A user's writer: the path from writing threads to the stateful writer on its home worker. Writing
 * never waits for an engine thread, except as reliable keep-all asks. */
#pragma once

#include "engine/history/change_pool.h"
#include "engine/history/writer_instances.h"
#include "engine/history/writer_queue.h"
#include "engine/runtime/endpoint.h"
#include "engine/runtime/write_time.h"
#include "engine/runtime/writer_group.h"
#include "engine/runtime/writer_policies.h"

struct bora_flow_control {
    uint32_t window;
    uint64_t bytes_per_second; /* 0: no limit */
    bool unpacked;
    uint32_t fragment_size; /* 0: what suits the path */
};

/* How a writing thread that is not the worker's has its change sent. */
enum bora_hand_over {
    BORA_BY_POSTING,  /* it tells the worker */
    BORA_BY_CLAIMING, /* it runs the worker itself, if that is asleep */
    BORA_BY_FLUSHING, /* it leaves the change in the queue, since the writer is suspended */
};

/* Why changes are held back, and how far the worker has been told of them. */
struct bora_holding {
    uint32_t suspensions;
    bool by_group;
    uint64_t flushed; /* these two are the queue's `written` and `written_weight` */
    uint64_t flushed_weight;
};

struct bora_data_writer {
    /* Constant, until deletion lifts the limits. */
    struct bora_simulation *simulation;
    struct bora_worker *home;
    struct bora_assertions *assertions; /* its participant's */
    bool keep_all;
    bool tells_instances;            /* false if it is keyed but untyped */
    bool keeps_for_ever;             /* acknowledged samples too */
    bora_duration max_blocking_time; /* 0 unless reliable keep-all */
    uint64_t window;
    uint64_t capacity; /* changes out at once */
    uint64_t max_instances;
    uint32_t instance_capacity; /* unsettled changes of one instance; 0: no limit */

    /* The writing threads', under the lock. */
    alignas(BORA_CACHE_LINE) struct bora_lock lock;
    struct bora_steady_clock clock; /* needs no lock */
    uint64_t written_weight;
    uint64_t known_pulled_weight;
    uint64_t known_settled_weight;
    uint64_t known_released;
    uint32_t loans;
    bora_time waits_until; /* for the change that was begun last; 0 if it did not wait */
    uint64_t
        acks_requested_at; /* how many had been written when acknowledgements were last requested */
    bool autodispose;
    uint8_t hand_over;    /* a bora_hand_over */
    bool is_numbered;     /* constant: its group gives its changes numbers */
    uint32_t set_nesting; /* coherent sets begun and not yet ended */
    uint32_t set_size;
    struct bora_writer_instances instances;
    struct bora_change_pool pool;
    struct bora_writer_queue queue;

    alignas(BORA_CACHE_LINE) struct bora_task wake;
    _Atomic uint32_t replaced; /* these two have yet to be counted; relaxed */
    _Atomic uint32_t refused;
    struct bora_task requests;

    /* The worker stores these with release, and then raises `progress`. */
    alignas(BORA_CACHE_LINE) _Atomic uint64_t done;
    _Atomic uint64_t pulled_weight;
    _Atomic uint64_t settled_weight;
    _Atomic uint64_t released;
    struct bora_signal progress;
    struct bora_guid_cell laggard; /* the reader that `done` waits for */

    alignas(BORA_CACHE_LINE) struct bora_stateful_writer protocol; /* the worker's */
    struct bora_writer_policies policies;                          /* likewise */
    bora_time prefetch_added_at;                                   /* likewise */
    bool warned_of_group;                                          /* likewise */
    bool written_inline;                                           /* likewise */
    struct bora_task group_warning;
    struct bora_holding holding;        /* the writing threads', under the lock */
    struct bora_payload_functions type; /* constant */
    struct bora_group_membership membership;
    struct bora_data_endpoint endpoint;
};

/* What `requests` can ask of the worker. */
enum {
    BORA_WRITER_START = 1,
    BORA_WRITER_RECOUNT = 2,
    BORA_WRITER_ASSERT = 4,
    BORA_WRITER_SOLICIT = 8,
};

/* Any thread; never waits. */
static inline void bora_data_writer_ask(struct bora_data_writer *writer, uint32_t orders)
{
    bora_mailbox_post(&writer->home->home.mailbox, &writer->requests, orders);
}

/* `writer` must be zeroed but for its callbacks and its group. Not from an inline callback, nor is
 * updating or closing. */
int bora_data_writer_open(struct bora_data_writer *writer,
                          const struct bora_endpoint_config *config,
                          const struct bora_flow_control *flow, struct bora_error *error);

/* Takes on the policies that can change. -ENOMEM. */
int bora_data_writer_update(struct bora_data_writer *writer,
                            const struct bora_endpoint_config *config);

void bora_data_writer_close(struct bora_data_writer *writer);

/* Gives a change to fill, and holds the lock until bora_data_writer_finish() or _lend().
 * -ETIMEDOUT, -EAGAIN, -EIDRM, -ENOBUFS or -ENOMEM, without the lock. */
int bora_data_writer_begin(struct bora_data_writer *writer, size_t size,
                           struct bora_change **change);

/* Sends the change on its way, or drops it, and unlocks. Its traits say whether it ends its
 * instance. Fails as beginning does, or with -ENOSPC at the limit on instances, -ENOENT if it
 * unregisters what is not registered, or -E2BIG if a coherent set is at its limit. */
int bora_data_writer_finish(struct bora_data_writer *writer, struct bora_change *change);

/* The same, and on success gives the sequence number that the change will have. */
int bora_data_writer_finish_numbered(struct bora_data_writer *writer, struct bora_change *change,
                                     uint64_t *sequence);

/* Finishes `*change` for a caller that has another sample ready. If that one can be begun at once,
 * the lock is kept and `*change` becomes its change; otherwise NULL. */
int bora_data_writer_continue(struct bora_data_writer *writer, struct bora_change **change,
                              size_t next_size);

/* Unlocks, and lets the caller keep the change until it commits or cancels. */
void bora_data_writer_lend(struct bora_data_writer *writer);

/* These fail as beginning and finishing do, and the change then stays on loan. */
int bora_data_writer_commit(struct bora_data_writer *writer, struct bora_change *change);
int bora_data_writer_cancel(struct bora_data_writer *writer, struct bora_change *change);

/* With the lock. Registers a new instance, whose key the caller fills in. -ENOSPC or -ENOMEM. */
int bora_data_writer_add_instance(struct bora_data_writer *writer, struct bora_key key,
                                  size_t key_size, struct bora_writer_instance **instance);

static inline void bora_label_change(struct bora_change *change, size_t size,
                                     const struct bora_write_times *times)
{
    change->size = (uint32_t)size;
    change->timestamp = times->timestamp;
    change->write_time = times->write_time;
    change->traits = times->traits;
}

/* Gives up a change that was begun, and unlocks. */
static inline void bora_data_writer_abort(struct bora_data_writer *writer,
                                          struct bora_change *change)
{
    bora_change_pool_put(&writer->pool, change);
    bora_unlock(&writer->lock);
}

/* Ends a coherent set, which stays open after a failure. -EINVAL if none was begun. */
int bora_data_writer_end_set(struct bora_data_writer *writer);

/* With the lock. The first makes a change the end of the open set. The second sends that whatever
 * room is left, and unlocks. If the set is `abandoned`, a skipped sequence number comes first, so
 * that readers do not take it for complete. */
void bora_data_writer_label_marker(struct bora_data_writer *writer, struct bora_change *marker);
void bora_data_writer_send_marker(struct bora_data_writer *writer, struct bora_change *marker,
                                  bool abandoned);

enum bora_hold_order {
    BORA_SUSPEND, /* these two nest */
    BORA_RESUME,
    BORA_SUSPEND_GROUP, /* these two do not */
    BORA_RESUME_GROUP,
    BORA_FLUSH,
};

/* Holds changes back while the writer or its group is suspended. -EINVAL to resume a writer that is
 * not, or -EAGAIN. */
int bora_data_writer_hold(struct bora_data_writer *writer, enum bora_hold_order order);

static inline enum bora_hand_over bora_usual_hand_over(const struct bora_data_writer *writer)
{
    return writer->home->mode == BORA_RUN_SLEEPING ? BORA_BY_CLAIMING : BORA_BY_POSTING;
}

/* For deletion, once no other thread can use the writer. Abandons an open coherent set. From then
 * on no change waits for room, or is refused for want of it. */
void bora_data_writer_lift_limits(struct bora_data_writer *writer);

/* For deletion: until all written so far has had its first transmission. -ETIMEDOUT. */
int bora_data_writer_wait_sent(struct bora_data_writer *writer, bora_duration timeout);

/* Until all written so far is sent and acknowledged. -ETIMEDOUT, -EAGAIN or, unless `lingering`,
 * -EIDRM. */
int bora_data_writer_wait_done(struct bora_data_writer *writer, bora_duration timeout,
                               bool lingering);

/* Any thread. False if no reader is known to be holding the writer back. */
bool bora_data_writer_laggard(struct bora_data_writer *writer, struct bora_rtps_guid *reader);
