/* When a remote participant was last heard, in listening time: a clock for each worker that runs
 * only while that worker polls, so that a local stall expires no peer. Workers renew a lease, and
 * discovery/proxy_participant.c expires it. */
#pragma once

#include "engine/base/mailbox.h"
#include "engine/history/write_time.h"
#include "engine/match/rcu.h"
#include "engine/protocol/liveliness.h"
#include "pmd/port/port.h"

typedef struct {
    uint64_t ns;
} bora_listening_time;

/* The most that one poll adds to the listening time. A worker sleeps for less than this. */
#define BORA_LISTENING_CREDIT (250 * BORA_MILLISECOND)

/* What control sees of a worker. */
struct bora_home {
    struct bora_mailbox mailbox;
    /* The worker stores it, with release, after renewing leases; control loads it with acquire. */
    alignas(BORA_CACHE_LINE) _Atomic bora_listening_time listened;
};

struct bora_lease {
    struct bora_retired retired;
    _Atomic bora_listening_time
        heard[BORA_MAX_QUEUES]; /* each by its worker; ordered by `listened` */
    struct bora_liveliness_times liveliness_times;
    alignas(BORA_CACHE_LINE) struct bora_peer_clock
        clock; /* on its own line, as each sample reads it */
    /* Control's. Besides the participant, each match with one of its writers holds it. */
    unsigned holders;
    struct bora_rcu *rcu;
};

/* Control. The participant releases its hold only once the lease is out of the match table. */
static inline void bora_lease_release(struct bora_lease *lease)
{
    if (lease && --lease->holders == 0)
        bora_rcu_retire(lease->rcu, &lease->retired);
}
