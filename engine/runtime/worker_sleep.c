#include "engine/runtime/worker_sleep.h"

#include "engine/base/eventfd.h"
#include "engine/runtime/worker.h"
#include "pmd/os/fd.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

/* A port that cannot wake a sleeper is polled, less often the longer it has been idle. */
#define SHORTEST_POLL_INTERVAL (20 * BORA_MICROSECOND)
#define LONGEST_POLL_INTERVAL (2 * BORA_MILLISECOND)

/* A miss adds this to `futex_misses`, and a leader's step takes one off. Each point past what is
 * tolerated doubles the back-off. */
#define MISS_WEIGHT 3
#define TOLERATED_MISSES 6
#define MOST_MISSES 16

static bool watch(struct bora_sleep *sleep, int operation, int fd, uint32_t events)
{
    return epoll_ctl(sleep->fd, operation, fd, &(struct epoll_event){events, {.fd = fd}}) == 0;
}

/* Linux lets epoll instances nest five deep. This one is the fifth for a shared NIC among several
 * ports. */
int bora_sleep_open(struct bora_worker *worker)
{
    struct bora_sleep *sleep = &worker->sleep;
    sleep->has_futexes = worker->queue->ops->prepare_futex_sleep && bora_kernel_has_futex_waitv();
    bool opened =
        (sleep->fd = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
        (sleep->alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) >= 0 &&
        (sleep->leader_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0 &&
        watch(sleep, EPOLL_CTL_ADD, worker->home.mailbox.wake_fd, EPOLLIN) &&
        watch(sleep, EPOLL_CTL_ADD, sleep->alarm_fd, EPOLLIN) &&
        (worker->queue->fd < 0 || watch(sleep, EPOLL_CTL_ADD, worker->queue->fd, EPOLLIN));
    return opened ? 0 : -errno;
}

void bora_sleep_close(struct bora_sleep *sleep)
{
    const int fds[] = {sleep->fd, sleep->alarm_fd, sleep->leader_fd};
    for (size_t i = 0; i < BORA_LENGTH(fds); i++)
        bora_fd_close(fds[i]);
}

bool bora_is_woken_by_port(const struct bora_worker *worker)
{
    return worker->queue->fd >= 0 && !worker->queue->partly_polled;
}

unsigned bora_sleep_step(struct bora_worker *worker, bora_time now)
{
    unsigned work = bora_worker_step(worker, now);
    worker->sleep.port_prepared = false;
    worker->sleep.unfinished = work && bora_reached(now, worker->due_at);
    return work;
}

bora_time bora_sleep_deadline(struct bora_worker *worker)
{
    bora_time now = worker->context.now;
    bora_time deadline = worker->sleep.unfinished ? now : bora_worker_deadline(worker);
    if (bora_is_woken_by_port(worker))
        return deadline;
    bora_duration interval =
        bora_longer(bora_elapsed(worker->busy_at, now) / 4, SHORTEST_POLL_INTERVAL);
    return bora_earlier(deadline, bora_after(now, bora_shorter(interval, LONGEST_POLL_INTERVAL)));
}

bora_time bora_sleep_prepare(struct bora_worker *worker)
{
    struct bora_queue *queue = worker->queue;
    bora_time now = worker->context.now, deadline = bora_sleep_deadline(worker);
    if (bora_reached(now, deadline) || worker->sleep.port_prepared || !queue->ops->prepare_sleep)
        return deadline;
    worker->sleep.port_prepared = queue->ops->prepare_sleep(queue);
    return worker->sleep.port_prepared ? bora_sleep_deadline(worker)
                                       : now; /* the port may have changed it */
}

bora_time bora_sleep_prepare_leader(struct bora_worker *worker, struct bora_futexes *futexes)
{
    struct bora_sleep *sleep = &worker->sleep;
    bora_time now = worker->context.now;
    futexes->count = 0;
    if (sleep->on_futexes) {
        sleep->port_prepared = false; /* a wake-up by futex leaves nothing on the descriptor */
    } else {
        bora_time deadline = bora_sleep_prepare(worker);
        if (!sleep->has_futexes || bora_reached(now, deadline))
            return deadline;
    }
    if (sleep->futex_backoff)
        sleep->futex_backoff--;
    else if (!worker->queue->ops->prepare_futex_sleep(worker->queue, futexes))
        return now;
    sleep->on_futexes = futexes->count > 0;
    return sleep->on_futexes ? bora_sleep_deadline(worker) : bora_sleep_prepare(worker);
}

void bora_sleep_note_miss(struct bora_sleep *sleep)
{
    if (!sleep->on_futexes || sleep->futex_backoff)
        return;
    sleep->futex_misses = (unsigned)bora_min(sleep->futex_misses + MISS_WEIGHT, MOST_MISSES);
    if (sleep->futex_misses > TOLERATED_MISSES)
        sleep->futex_backoff = 1u << (sleep->futex_misses - TOLERATED_MISSES);
}

/* Changing what an epoll instance watches does not wake the thread that sleeps on it. */
void bora_sleep_lend_port(struct bora_worker *worker, bool lent)
{
    if (worker->sleep.port_lent != lent)
        watch(&worker->sleep, EPOLL_CTL_MOD, worker->queue->fd, lent ? 0 : EPOLLIN);
    worker->sleep.port_lent = lent;
}

void bora_sleep_set_alarm(struct bora_sleep *sleep, bora_time earliest, bora_time latest)
{
    if (bora_reached(sleep->alarm_at, earliest) && bora_reached(latest, sleep->alarm_at))
        return;
    sleep->alarm_at = latest;
    struct itimerspec setting = {.it_value = bora_timespec(latest.ns)};
    timerfd_settime(sleep->alarm_fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

bool bora_sleep_release_gate(struct bora_worker *worker)
{
    uint32_t left = bora_gate_release(&worker->home.mailbox.gate);
    if (left & BORA_GATE_WANTED)
        bora_eventfd_set(worker->sleep.leader_fd);
    return left & BORA_GATE_PENDING;
}

void bora_sleep_release_and_wake(struct bora_worker *worker, bool due)
{
    if (bora_sleep_release_gate(worker))
        bora_eventfd_set(worker->home.mailbox.wake_fd);
    else if (due)
        bora_mailbox_notify(&worker->home.mailbox);
}
