/* Decides when what a subscriber's readers have staged from one publisher enters their histories:
 * sets together or not at all, and changes in the publisher's order (RTPS 2.5, 8.7.5 and 8.7.6).
 *
 * The readers may have different home workers, and none may wait for another. So each decision is a
 * round: a task that visits those workers three times, to survey their streams, to judge the oldest
 * of what is staged, and to apply the result. A subscriber has one round at a time, and the worker
 * that is running it owns its state. With one worker, a round is three short loops. */
#pragma once

#include "engine/history/group_stream.h"

#define BORA_KNOWN_WRITER_SETS 16
#define BORA_ROUND_SPAN 256 /* changes that are in no set, decided in one round */

/* All numbers are group sequence numbers unless marked. */
struct bora_group_round {
    struct bora_publisher_proxy *publisher; /* NULL between rounds */
    unsigned pass;
    uint32_t homes;    /* workers, as bits */
    uint32_t to_visit; /* in this pass */
    uint32_t version;  /* the newest of the publisher's writer sets whose streams are all open */
    bool has_closed;   /* some stream's writer has gone */
    uint64_t highest;  /* the furthest that any stream has got */

    /* The oldest that is staged. */
    uint64_t first;
    bool is_set;

    /* If that is a set. */
    uint64_t end; /* 0 while it is not known */
    bool has_marker;
    uint32_t writer_set;
    uint32_t set_version; /* of that writer set; 0 if it is not known */
    bora_time ended_at;   /* when something first showed that the set is over */
    bool spoiled;
    bool overtaken;                 /* something older has come since the survey */
    bool lagging[BORA_GROUP_WAITS]; /* some stream has not shown its part */

    /* If it is not. */
    uint64_t progress[BORA_GROUP_WAITS];   /* the least of any stream */
    uint64_t overdue[BORA_GROUP_WAITS];    /* the newest change that has waited that long */
    uint64_t limit;                        /* a set or an unseen change may follow this */
    uint64_t doubt;                        /* an undiscovered writer may have changes after this */
    uint64_t until;                        /* changes up to here are committed */
    uint64_t staged[BORA_ROUND_SPAN / 64]; /* those after `until`, as bits */
    uint64_t committed;

    enum {
        BORA_ROUND_WAITS,
        BORA_ROUND_COMMITS,
        BORA_ROUND_DROPS,
    } result;
    bool progressed;
};

/* A subscriber with GROUP presentation. Zeroed but for its constants is ready. */
struct bora_group_subscriber {
    /* Constant. */
    bool coherent;
    bool ordered;
    struct bora_mailbox *homes[BORA_MAX_QUEUES];
    struct bora_mailbox *control;

    size_t publishers; /* control's: the proxies that have not been freed */

    /* Any worker pushes a publisher and then counts it. Whoever counts the first starts the rounds.
     * The changes of `requests` pair with each other, and hand over all that follows. */
    alignas(BORA_CACHE_LINE) _Atomic(struct bora_publisher_proxy *) requested;
    _Atomic uint32_t requests;
    /* Odd while entries are entering. A consumer that reads the same even count before and after
     * taking from the histories has seen no commit in part. Sequentially consistent. */
    _Atomic uint64_t commits;

    struct bora_task task;
    struct bora_publisher_proxy *taken; /* from `requested` */
    uint64_t rounds;
    uint64_t order; /* above that of every entry so far */
    struct bora_group_round round;
};

/* What a subscriber knows of one publisher. */
struct bora_publisher_proxy {
    struct bora_group_subscriber *subscriber; /* constant */
    struct bora_task free_task;               /* posted to control with the last reference */
    _Atomic uint32_t references;

    /* Control makes a writer's streams, and only then publishes a writer set that has the writer.
     * Its release of `version` pairs with the acquire in begin_round(). The rest are relaxed. */
    _Atomic uint32_t homes;
    _Atomic uint32_t unopened; /* streams that their workers have yet to open */
    _Atomic uint32_t version;
    _Atomic uint64_t writer_sets[BORA_KNOWN_WRITER_SETS]; /* each a version, and then a digest */

    struct bora_link streams[BORA_MAX_QUEUES]; /* each is that worker's */

    _Atomic bool is_requested; /* whoever sets it owns `next`, until begin_round() clears it */
    struct bora_publisher_proxy *next;

    /* The round's. */
    uint64_t committed;      /* the newest change that has been */
    uint64_t spoiled_until;  /* as for a stream */
    uint32_t oldest_version; /* writer sets before it have a writer whose stream has gone */
};

void bora_group_subscriber_init(struct bora_group_subscriber *subscriber);

/* Worker `home`. Something has changed in one of the publisher's streams. */
void bora_group_request_round(struct bora_publisher_proxy *publisher, unsigned home);

/* Any thread that has a reference. */
static inline void bora_publisher_proxy_retain(struct bora_publisher_proxy *publisher)
{
    atomic_fetch_add_explicit(&publisher->references, 1, memory_order_relaxed);
}

static inline void bora_publisher_proxy_release(struct bora_publisher_proxy *publisher)
{
    /* The last one's acquire pairs with the others' releases. */
    if (atomic_fetch_sub_explicit(&publisher->references, 1, memory_order_acq_rel) == 1)
        bora_mailbox_post(publisher->subscriber->control, &publisher->free_task, 1);
}
