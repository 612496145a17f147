/* Leader and followers. A thread that waits for samples sleeps on a sleeping worker's port itself
 * and runs the worker's steps, so that a sample wakes one thread and not two. One thread at a time
 * is that leader. The others, the followers, sleep on their signals.
 *
 * The leader holds the gate only for a step, as a claim does, so any thread can still transmit
 * while it sleeps. It is never less urgent than the worker's thread, and it runs no user code: a
 * worker with inline callbacks has no leader. */
#pragma once

#include "engine/runtime/worker.h"

/* The longest that input waits for a leader which has kept the port and not come back. */
#define BORA_LEADER_GRACE BORA_MILLISECOND

/* The state of one wait. */
struct bora_leader {
    struct bora_worker *worker; /* NULL unless this thread leads */
    int urgency;
    /* The waiter may set these two after beginning. If it `keeps` a port that is lent, that stays
     * lent for up to BORA_LEADER_GRACE after the wait, which saves system calls and wake-ups if it
     * is soon back. */
    bool keeps;
    bora_time leaves_at; /* when it expects to, if so; or BORA_NEVER */
    unsigned steps;      /* that it has run, not counting idle polls */
    bool has_input;
    bool received; /* one of them found work */
    bool polled;
    struct bora_futexes futexes; /* to sleep on, in place of the descriptor */
};

/* Any thread that is about to wait for the worker's samples, but not in an inline callback. Leads
 * the worker if it `wants` to and may, and otherwise sees that it can follow. `urgency` is from
 * bora_thread_urgency(). Never waits. */
void bora_leader_begin(struct bora_leader *leader, struct bora_worker *worker, int urgency,
                       bool wants);

/* The same, for a thread that waits for something else. */
void bora_leader_follow(struct bora_worker *worker);

/* Any thread, by its id, when it reads a reader of the worker that another thread read last. */
void bora_leader_note_consumer(struct bora_worker *worker, uint32_t thread);

/* Whether a thread could be kept off all its `cpus` while the worker's thread could run, and
 * another thread would then miss samples. It must not lead. */
static inline bool bora_leader_could_starve_others(struct bora_worker *worker, uint32_t thread,
                                                   uint64_t cpus)
{
    uint32_t consumer = atomic_load_explicit(&worker->sleep.consumer, memory_order_relaxed);
    return consumer && consumer != thread &&
           atomic_load_explicit(&worker->sleep.cpus, memory_order_relaxed) & ~cpus;
}

/* With the gate, for a thread that is about to write and then to lead, so that a prompt answer does
 * not wake the worker's thread. It lends the port now, if the alarm allows. If leaders use futexes
 * it suppresses their wake-ups instead, and returns true. */
bool bora_leader_expect(struct bora_worker *worker);

/* After that has returned true, before the gate is released. Receives an answer that has come
 * already, as it can if the write gave its reader this CPU. Returns as bora_sleep_prepare() does.
 */
bora_time bora_leader_receive_answer(struct bora_worker *worker);

/* The leader. Steps the worker once if it has work, and otherwise sleeps until it has, until the
 * signal is raised, or until `deadline`. It may stop being the leader instead. */
void bora_leader_wait(struct bora_leader *leader, struct bora_signal *signal, uint32_t ticket,
                      bora_time deadline);

/* The same, but it polls the port and never sleeps. */
void bora_leader_poll(struct bora_leader *leader);

/* The leader, before it runs user code. It wakes nobody, unless work is left over. */
void bora_leader_end(struct bora_leader *leader);

/* Any thread. Whether the worker has a leader, which can do what its own thread would spin for. */
static inline bool bora_leader_is_waiting(struct bora_worker *worker)
{
    return atomic_load_explicit(&worker->sleep.lead, memory_order_relaxed) == BORA_LEAD_TAKEN;
}

/* The worker's thread, holding the gate, before it sleeps: lends the port if there is a leader, and
 * takes it back if there is none. */
void bora_leader_review(struct bora_worker *worker);

/* The same, when the alarm has woken it: revokes the lead of a thread that has left input waiting.
 */
void bora_leader_check(struct bora_worker *worker);
