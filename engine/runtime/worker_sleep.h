/* How a worker that does not spin sleeps: which thread its port wakes, and when its alarm fires.
 *
 * The worker's thread sleeps on its mailbox, its alarm and its port. While there is a leader (see
 * leader.h) the port is lent: it wakes the leader, and not the worker's thread. The alarm is never
 * lent, so timers do not depend on a leader.
 *
 * Where samples come by shared memory, the leader sleeps on the futexes of their rings instead, and
 * the port is not lent: all other input, and any that finds no leader asleep, wakes the worker's
 * thread. So leading costs one system call, and leaving none. If that thread is woken too often,
 * leaders go back to the descriptor for a while.
 *
 * These are for whoever holds the gate, unless marked. */
#pragma once

#include "engine/base/util.h"

#include <stdatomic.h>

struct bora_futexes;
struct bora_worker;

enum bora_lead {
    BORA_LEAD_CLOSED, /* this worker cannot be led just now */
    BORA_LEAD_VACANT,
    BORA_LEAD_TAKEN,
    BORA_LEAD_KEPT,    /* vacant, but the port is still lent, until the alarm fires */
    BORA_LEAD_REVOKED, /* the port goes back to the worker's thread; the leader has yet to leave */
};

#define BORA_MANY_THREADS UINT32_MAX

struct bora_sleep {
    /* Any thread. Whoever changes `lead` then takes the gate or notifies it, and that orders it.
     * The others are relaxed. */
    _Atomic uint32_t lead;
    _Atomic int urgency; /* the highest of the worker's thread and of all that have waited */
    _Atomic unsigned inline_endpoints; /* endpoints that have inline callbacks */
    _Atomic uint32_t consumer; /* the one thread that reads its readers, 0, or BORA_MANY_THREADS */
    _Atomic uint64_t cpus;     /* of the worker's thread; see bora_thread_cpus() */

    /* Constant; -1 for a worker that never sleeps. */
    int fd;        /* the epoll instance that the worker's thread sleeps on */
    int alarm_fd;  /* a timerfd */
    int leader_fd; /* an eventfd that wakes the leader */

    bora_time alarm_at;
    unsigned futex_misses;  /* a score of how often input has lately passed the futexes by */
    unsigned futex_backoff; /* how many more times leaders are not to use them */
    bool has_futexes;       /* constant */
    bool on_futexes;        /* the leader sleeps on them, or the last one did */
    bool awaits_answer;     /* this claim has suppressed the port's wake-ups */
    bool port_lent;
    bool port_prepared; /* the port will show new input on its descriptor */
    bool unfinished;    /* the last step left work for the next */
};

#define BORA_SLEEP_CLOSED \
    ((struct bora_sleep){.fd = -1, .alarm_fd = -1, .leader_fd = -1, .alarm_at = BORA_NEVER})

/* For a worker that has its queue and mailbox, and whose `sleep` is closed. After a failure
 * (negative errno) it must still be closed. */
int bora_sleep_open(struct bora_worker *worker);
void bora_sleep_close(struct bora_sleep *sleep);

bool bora_is_woken_by_port(const struct bora_worker *worker);

/* Steps the worker, and records whether it may sleep afterwards. */
unsigned bora_sleep_step(struct bora_worker *worker, bora_time now);

/* When the worker must next be stepped, if nothing arrives. */
bora_time bora_sleep_deadline(struct bora_worker *worker);

/* Readies the port for a sleeper, and returns the deadline. If that is not after the context's
 * time, the worker must be stepped instead. */
bora_time bora_sleep_prepare(struct bora_worker *worker);

/* The same for a leader. It sets `on_futexes`, and gives the futexes to sleep on if so. */
bora_time bora_sleep_prepare_leader(struct bora_worker *worker, struct bora_futexes *futexes);

/* Input has needed the worker's thread. That counts against futexes, if they are in use. */
void bora_sleep_note_miss(struct bora_sleep *sleep);

void bora_sleep_lend_port(struct bora_worker *worker, bool lent);

/* Sets the alarm to `latest`, unless it will fire between the two times anyway. */
void bora_sleep_set_alarm(struct bora_sleep *sleep, bora_time earliest, bora_time latest);

/* How early an alarm for `deadline` may fire. Timers move with each sample: this saves setting the
 * alarm for each sample of a fast stream, and a wake-up for each sample of a slow one. */
static inline bora_time bora_sleep_earliest(bora_time now, bora_time deadline)
{
    return bora_after(deadline, -bora_elapsed(now, deadline) / 4);
}

/* Gives up the gate, and wakes a leader that waits for it. True if work is pending, for which the
 * worker's thread must run. */
bool bora_sleep_release_gate(struct bora_worker *worker);

/* The same for any other thread, which wakes the worker's if work is pending or `due`. */
void bora_sleep_release_and_wake(struct bora_worker *worker, bool due);
