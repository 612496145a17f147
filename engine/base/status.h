/* An entity's communication statuses (DDS 1.4, 2.2.4.1). Each is raised by one agent, a worker or
 * control, without waiting, and read by any thread. Zeroed is ready. */
#pragma once

#include "engine/base/list.h"
#include "engine/base/mailbox.h"
#include "engine/base/signal.h"
#include "engine/base/trie.h"

enum bora_event {
    BORA_EVENT_MATCHED,
    BORA_EVENT_INCOMPATIBLE, /* its detail is the policy's id */
    BORA_EVENT_DEADLINE,     /* the instance's handle */
    BORA_EVENT_WATCHDOG,     /* likewise, or 0 */
    BORA_EVENT_LIVELINESS,
    BORA_EVENT_LOST,
    BORA_EVENT_REJECTED, /* a bora_rejection */
    BORA_EVENT_INCONSISTENT,
    BORA_TALLIES,
    BORA_EVENT_DATA = BORA_TALLIES, /* which has no tally */
};

enum bora_rejection {
    BORA_ACCEPTED,
    BORA_OVER_INSTANCES,
    BORA_OVER_SAMPLES,
    BORA_OVER_SAMPLES_PER_INSTANCE,
    BORA_OVER_SIZE,
    BORA_MALFORMED,
    BORA_UNDECIDED, /* never reported: there is more to reclaim first */
};

/* A GUID that one thread stores and any reads. Relaxed: the last word is a checksum. */
struct bora_guid_cell {
    _Atomic uint64_t words[3];
};

static inline void bora_guid_cell_store(struct bora_guid_cell *cell, struct bora_key guid)
{
    atomic_store_explicit(&cell->words[0], guid.half[0], memory_order_relaxed);
    atomic_store_explicit(&cell->words[1], guid.half[1], memory_order_relaxed);
    atomic_store_explicit(&cell->words[2], guid.half[0] + guid.half[1], memory_order_relaxed);
}

/* Zero if the load raced a store. */
struct bora_key bora_guid_cell_load(const struct bora_guid_cell *cell);

/* The counts of one status. `total` and `current` are raised with release and read with acquire,
 * which publishes both the event itself and the other fields, which are relaxed. */
struct bora_tally {
    _Atomic uint64_t total;
    _Atomic uint32_t current; /* matched, or alive */
    _Atomic uint32_t lapsed;  /* not alive */
    _Atomic uint64_t detail;
    struct bora_guid_cell peer;
    bora_time quiet_until; /* the raising agent's: nothing is logged before this */
};

/* What one event adds to a tally. */
struct bora_occurrence {
    uint64_t total;
    int current;
    int lapsed;
    uint64_t detail;
    struct bora_key peer;
};

struct bora_statuses {
    struct bora_signal signal; /* raised after every event */
    /* Whether `observer` wants events. Set before a raise of `signal`, which orders it. */
    _Atomic bool watched;
    _Atomic bool closing;       /* the entity is being deleted, so waits end; likewise ordered */
    struct bora_link data_link; /* in the worker's `readers_with_data` */

    /* Set by the owner. The observer runs on whoever raised the event, and must not wait. */
    void (*observer)(struct bora_statuses *statuses, enum bora_event event);
    void *owner;
    struct bora_mailbox *reporter; /* control's, or NULL */
    struct bora_task report;       /* posted there now and then, with events as bits */

    _Atomic uint32_t changed; /* events as bits; set with release, and cleared by their reader */
    struct bora_tally tallies[BORA_TALLIES];
};

/* Tells the observer, and then wakes waiters: one may go straight on to look at a waitset. */
static inline void bora_status_notify(struct bora_statuses *statuses, enum bora_event event)
{
    uint32_t sleepers = bora_signal_count(&statuses->signal);
    if (bora_unlikely(atomic_load_explicit(&statuses->watched, memory_order_relaxed)))
        statuses->observer(statuses, event);
    if (sleepers)
        bora_signal_wake(&statuses->signal, sleepers);
}

void bora_status_raise(struct bora_statuses *statuses, enum bora_event event,
                       const struct bora_occurrence *occurrence, bora_time now);

static inline uint32_t bora_status_matched(const struct bora_statuses *statuses)
{
    return atomic_load_explicit(&statuses->tallies[BORA_EVENT_MATCHED].current,
                                memory_order_acquire);
}

static inline bool bora_is_closing(const struct bora_statuses *statuses)
{
    return atomic_load_explicit(&statuses->closing, memory_order_relaxed);
}
