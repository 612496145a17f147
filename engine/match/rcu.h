/* Frees what control has unpublished once no worker can still be reading it, by rte_rcu_qsbr. A
 * worker is online only within a step, so one that is asleep holds nothing back.
 *
 * Control never waits for a grace period: it asks later. pmd/os/read_section.h does wait, and
 * interrupts every CPU, which suits closing a socket but not a table that changes with each
 * match. */
#pragma once

#include "engine/base/util.h"

/* The first member of anything that is retired. Workers never read it. */
struct bora_retired {
    struct bora_retired *next;
};

struct bora_rcu {
    struct rte_rcu_qsbr *qsbr;
    /* Control's. */
    struct bora_retired *retiring; /* since the grace period under way began */
    struct bora_retired *waiting;  /* for the end of `token`'s */
    uint64_t token;
};

/* False if memory is short. */
bool bora_rcu_init(struct bora_rcu *rcu, unsigned workers);

/* Once no worker runs. */
void bora_rcu_destroy(struct bora_rcu *rcu);

/* A worker brackets its use of published memory with these. */
void bora_rcu_enter(struct bora_rcu *rcu, unsigned worker);
void bora_rcu_leave(struct bora_rcu *rcu, unsigned worker);

/* Control. `object` came from malloc(), and is unpublished by the next bora_rcu_reclaim(). */
static inline void bora_rcu_retire(struct bora_rcu *rcu, struct bora_retired *object)
{
    object->next = rcu->retiring;
    rcu->retiring = object;
}

/* Control. Frees what it can; true if something is still waiting. */
bool bora_rcu_reclaim(struct bora_rcu *rcu);
