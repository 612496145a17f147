#include "engine/match/rcu.h"

#include <rte_rcu_qsbr.h>

bool bora_rcu_init(struct bora_rcu *rcu, unsigned workers)
{
    *rcu = (struct bora_rcu){.qsbr = bora_allocate(rte_rcu_qsbr_get_memsize(workers))};
    if (!rcu->qsbr)
        return false;
    rte_rcu_qsbr_init(rcu->qsbr, workers);
    for (unsigned worker = 0; worker < workers; worker++)
        rte_rcu_qsbr_thread_register(rcu->qsbr, worker);
    return true;
}

static void free_all(struct bora_retired **list)
{
    while (*list) {
        struct bora_retired *object = *list;
        *list = object->next;
        free(object);
    }
}

void bora_rcu_destroy(struct bora_rcu *rcu)
{
    free_all(&rcu->retiring);
    free_all(&rcu->waiting);
    free(rcu->qsbr);
}

void bora_rcu_enter(struct bora_rcu *rcu, unsigned worker)
{
    rte_rcu_qsbr_thread_online(rcu->qsbr, worker);
}

void bora_rcu_leave(struct bora_rcu *rcu, unsigned worker)
{
    rte_rcu_qsbr_thread_offline(rcu->qsbr, worker);
}

bool bora_rcu_reclaim(struct bora_rcu *rcu)
{
    while (rcu->waiting || rcu->retiring) {
        if (!rcu->waiting) {
            rcu->waiting = rcu->retiring;
            rcu->retiring = NULL;
            rcu->token = rte_rcu_qsbr_start(rcu->qsbr);
            /* Pairs with the fence in going online: either the check sees that worker, or the
             * worker sees the new table. DPDK's release increment does not promise this. */
            rte_smp_mb();
        }
        if (!rte_rcu_qsbr_check(rcu->qsbr, rcu->token, false))
            return true;
        free_all(&rcu->waiting);
    }
    return false;
}
