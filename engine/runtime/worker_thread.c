#include "engine/runtime/worker_thread.h"

#include "engine/runtime/leader.h"
#include "engine/runtime/thread_scheduling.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

/* In a stream, which is STREAM_STEPS busy steps with no long gap, the thread spins for the next
 * datagram before it sleeps. After fewer, as in a control loop's cycle, spinning would only keep
 * the thread that was just woken off this CPU. The same goes if the sender shares the CPU, so a
 * spin that catches nothing starts the count again. */
#define SPIN_TIME (10 * BORA_MICROSECOND)
#define STREAM_STEPS 8
#define LONGEST_STREAM_GAP (200 * BORA_MICROSECOND)

/* Takes the gate. If it is claimed, the end of the claim wakes this thread. */
static void enter(struct bora_worker *worker)
{
    struct bora_mailbox *mailbox = &worker->home.mailbox;
    while (!bora_gate_enter(&mailbox->gate)) {
        poll(&(struct pollfd){.fd = mailbox->wake_fd, .events = POLLIN}, 1, -1);
        bora_eventfd_clear(mailbox->wake_fd);
    }
}

/* Returns whether it slept. */
static bool sleep_until_needed(struct bora_worker *worker)
{
    struct bora_mailbox *mailbox = &worker->home.mailbox;
    bora_time now = worker->context.now, deadline = bora_sleep_prepare(worker);
    if (bora_reached(now, deadline))
        return false;
    bora_sleep_set_alarm(&worker->sleep, bora_sleep_earliest(now, deadline), deadline);
    atomic_store_explicit(&worker->sleep.cpus, bora_thread_cpus(now), memory_order_relaxed);
    bora_leader_review(worker);
    bool sleeps = !bora_sleep_release_gate(worker), alarmed = false, has_input = false;
    struct epoll_event events[3];
    for (int i = sleeps ? epoll_wait(worker->sleep.fd, events, BORA_LENGTH(events), -1) : 0;
         i-- > 0;) {
        if (events[i].data.fd == mailbox->wake_fd)
            bora_eventfd_clear(mailbox->wake_fd);
        alarmed |= events[i].data.fd == worker->sleep.alarm_fd;
        has_input |= events[i].data.fd == worker->queue->fd;
    }
    enter(worker);
    if (has_input)
        bora_sleep_note_miss(&worker->sleep);
    if (alarmed)
        bora_leader_check(worker);
    return sleeps;
}

void *bora_worker_main(void *argument)
{
    struct bora_worker *worker = argument;
    bora_touch_stack();
    prctl(PR_SET_TIMERSLACK, BORA_MICROSECOND); /* the default 50 us would upset pacing */
    enter(worker);
    uint64_t busy_steps = 0;
    bora_time since = bora_now();
    enum bora_activity activity = BORA_SPINNING;
    while (!atomic_load_explicit(&worker->stopping, memory_order_relaxed)) {
        bora_time now = bora_now(), busy_at = worker->busy_at;
        unsigned work = bora_sleep_step(worker, now);
        /* The previous round ended when this one began, which saves reading the clock for it. */
        bora_counter_add(&worker->time_spent[activity], bora_elapsed(since, now));
        since = now;
        activity = work ? BORA_WORKING : BORA_SPINNING;
        if (work)
            busy_steps =
                bora_before(bora_after(busy_at, LONGEST_STREAM_GAP), now) ? 1 : busy_steps + 1;
        if (work || worker->mode == BORA_RUN_SPINNING)
            continue;
        bool spins = (busy_steps >= STREAM_STEPS && !bora_leader_is_waiting(worker)) ||
                     !bora_is_woken_by_port(worker);
        if (spins && bora_elapsed(worker->busy_at, now) < SPIN_TIME)
            continue;
        busy_steps = spins ? 0 : busy_steps;
        if (sleep_until_needed(worker))
            activity = BORA_ASLEEP;
    }
    return NULL;
}

void bora_worker_stop(struct bora_worker *worker)
{
    atomic_store_explicit(&worker->stopping, true, memory_order_relaxed);
    bora_mailbox_notify(&worker->home.mailbox);
    bora_thread_join(&worker->thread);
}
