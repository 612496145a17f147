/* How any thread asks an agent (a worker, or control) to do something. Tasks are embedded in the
 * objects that they concern, so posting never allocates, waits or fails. */
#pragma once

#include "engine/base/eventfd.h"
#include "engine/base/gate.h"
#include "engine/base/util.h"

struct bora_context;

struct bora_task {
    struct bora_task *next;
    _Atomic uint32_t orders; /* not zero while the task is in a mailbox */
    /* Runs on the agent, with every order posted since the last run. It may free the task. */
    void (*run)(struct bora_task *task, uint32_t orders, struct bora_context *context);
};

struct bora_mailbox {
    alignas(BORA_CACHE_LINE) _Atomic(struct bora_task *) posted; /* newest first */
    _Atomic bool rings_flag;
    struct bora_gate gate;
    int wake_fd; /* an eventfd; -1 for an agent that never sleeps */

    alignas(BORA_CACHE_LINE) struct bora_task *taken; /* the agent's own; oldest first */
};

/* Negative errno if the agent `sleeps` and no descriptor is to be had. */
int bora_mailbox_init(struct bora_mailbox *mailbox, bool sleeps);
void bora_mailbox_destroy(struct bora_mailbox *mailbox);

/* Any thread, after publishing work in a place that the agent polls. */
static inline void bora_mailbox_notify(struct bora_mailbox *mailbox)
{
    if (mailbox->wake_fd >= 0 && bora_gate_notify(&mailbox->gate))
        bora_eventfd_set(mailbox->wake_fd);
}

/* Any thread, after publishing work in a ring that the agent reads only when this flag is set. */
static inline void bora_mailbox_flag_rings(struct bora_mailbox *mailbox)
{
    /* Pairs with the exchange in bora_mailbox_take_rings_flag(). */
    atomic_exchange_explicit(&mailbox->rings_flag, true, memory_order_acq_rel);
    bora_mailbox_notify(mailbox);
}

/* The agent. If this is true, it must read its rings. */
static inline bool bora_mailbox_take_rings_flag(struct bora_mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->rings_flag, memory_order_relaxed) &&
           atomic_exchange_explicit(&mailbox->rings_flag, false, memory_order_acq_rel);
}

/* The agent. Whether a task has been posted, or the flag set, since it last looked. */
static inline bool bora_mailbox_has_work(struct bora_mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->posted, memory_order_relaxed) ||
           atomic_load_explicit(&mailbox->rings_flag, memory_order_relaxed);
}

/* Any thread. Tasks run in the order posted; one that is already waiting keeps its place. */
void bora_mailbox_post(struct bora_mailbox *mailbox, struct bora_task *task, uint32_t orders);

static inline bool bora_mailbox_has_tasks(struct bora_mailbox *mailbox)
{
    return mailbox->taken || atomic_load_explicit(&mailbox->posted, memory_order_relaxed);
}

/* The agent. Runs at most `limit` tasks and returns how many. */
unsigned bora_mailbox_run(struct bora_mailbox *mailbox, struct bora_context *context,
                          unsigned limit);
