/* How a sleeping worker's port passes between its thread and the threads that wait. The real loop,
 * leader, signal and mailbox run on a model of the kernel, of a port and of the worker's step. */
#include "pmd/os/counter.h" /* first, so that counting is no scheduling point */

#include <criterion/criterion.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static void model_clock(struct timespec *time);
#define clock_gettime(clock, time) ((void)(clock), model_clock(time))

#include "engine/base/eventfd.h"
#include "pmd/os/time.h"
#include "tests/unit/engine/explorer.h"

#define WAITERS 2

enum descriptor {
    WAKE,
    ALARM,
    PORT,
    LEADER,
    DESCRIPTORS
};

static struct {
    uint64_t now, alarm_at;
    bool readable[DESCRIPTORS];
    bool port_watched; /* by the worker's epoll instance */
    struct sleeper {
        unsigned descriptors; /* as bits */
        const void *futex, *port_futex;
        bool woken;
    } sleepers[2 * EXPLORER_THREADS];
} kernel;

static bool leader_fd_is_broken; /* on purpose, to show that the check bites */

static bool is_ready(const struct sleeper *sleeper, int fd)
{
    bool is_worker = sleeper->descriptors >> ALARM & 1;
    return sleeper->descriptors >> fd & 1 && kernel.readable[fd] &&
           (fd != PORT || !is_worker || kernel.port_watched);
}

static void update_sleepers(void)
{
    kernel.readable[ALARM] = kernel.alarm_at <= kernel.now;
    for (struct sleeper *sleeper = kernel.sleepers; sleeper < (&kernel.sleepers)[1]; sleeper++)
        if (sleeper->descriptors)
            sleeper->woken = is_ready(sleeper, WAKE) || is_ready(sleeper, ALARM) ||
                             is_ready(sleeper, PORT) || is_ready(sleeper, LEADER);
}

/* Returns the descriptors that ended the sleep, as bits. */
static unsigned sleep_on(struct sleeper wanted, bool blocks)
{
    struct sleeper *sleeper = kernel.sleepers;
    while (sleeper->descriptors || sleeper->futex)
        sleeper++;
    *sleeper = wanted;
    update_sleepers();
    explorer_await(blocks ? &sleeper->woken : NULL);
    unsigned ready = 0;
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        ready |= (unsigned)is_ready(sleeper, fd) << fd;
    *sleeper = (struct sleeper){0};
    return ready;
}

static void set_readable(int fd, bool readable)
{
    explorer_yield();
    kernel.readable[fd] = readable && !(fd == LEADER && leader_fd_is_broken);
    update_sleepers();
}

static int model_poll(struct pollfd *sources, size_t count, bool blocks)
{
    unsigned wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted |= sources[i].fd < 0 ? 0 : 1u << sources[i].fd;
    unsigned ready = sleep_on((struct sleeper){.descriptors = wanted}, blocks);
    for (size_t i = 0; i < count; i++)
        sources[i].revents = sources[i].fd >= 0 && ready >> sources[i].fd & 1 ? POLLIN : 0;
    return __builtin_popcount(ready);
}

static int model_epoll_wait(struct epoll_event *events)
{
    int count = 0;
    struct sleeper worker = {.descriptors = 1 << WAKE | 1 << ALARM | 1 << PORT};
    for (unsigned ready = sleep_on(worker, true); ready; ready &= ready - 1)
        events[count++].data.fd = __builtin_ctz(ready);
    return count;
}

static int model_epoll_ctl(int fd, const struct epoll_event *event)
{
    explorer_yield();
    kernel.port_watched = fd == PORT && event->events;
    update_sleepers();
    return 0;
}

static void model_set_alarm(const struct timespec *at)
{
    kernel.alarm_at = (uint64_t)at->tv_sec * BORA_SECOND + (uint64_t)at->tv_nsec;
    update_sleepers();
}

static int model_futex_wake(const void *word)
{
    int count = 0;
    for (struct sleeper *sleeper = kernel.sleepers; sleeper < (&kernel.sleepers)[1]; sleeper++) {
        bool wakes = !sleeper->woken && (sleeper->futex == word || sleeper->port_futex == word);
        sleeper->woken |= wakes;
        count += wakes;
    }
    return count;
}

static long model_futex_waitv(const void *vector);

static long model_futex(long call, const void *word, unsigned operation, uint32_t value)
{
    explorer_yield();
    if (call != SYS_futex)
        return model_futex_waitv(word);
    if (operation == FUTEX_WAKE_PRIVATE)
        return model_futex_wake(word);
    if (*(const uint32_t *)word == value)
        sleep_on((struct sleeper){.futex = word}, true);
    return 0;
}

static void model_clock(struct timespec *time)
{
    *time = bora_timespec(kernel.now);
}

static int model_poll_for(struct pollfd *sources, size_t count, int timeout)
{
    return model_poll(sources, count, timeout != 0);
}

static int model_epoll_change(int epoll, int operation, int fd, const struct epoll_event *event)
{
    (void)epoll, (void)operation;
    return model_epoll_ctl(fd, event);
}

#define poll model_poll_for
#define ppoll(sources, count, timeout, mask) ((void)(timeout), model_poll(sources, count, true))
#define epoll_wait(fd, events, count, timeout) model_epoll_wait(events)
#define epoll_ctl model_epoll_change
#define bora_eventfd_set(fd) set_readable(fd, true)
#define bora_eventfd_clear(fd) set_readable(fd, false)
#define timerfd_settime(fd, flags, setting, old) model_set_alarm(&(setting)->it_value)
#define syscall(number, word, operation, value, until, ...) \
    ((void)(until), model_futex(number, (const void *)(word), operation, value))
#define prctl(...) (void)0

// NOLINTBEGIN(bugprone-suspicious-include): for their atomics and system calls
#include "engine/base/mailbox.c"
#include "engine/base/signal.c"
#include "engine/runtime/leader.c"
#include "engine/runtime/worker_claim.c"
#include "engine/runtime/worker_sleep.c"
#include "engine/runtime/worker_thread.c"
// NOLINTEND(bugprone-suspicious-include)

static struct bora_worker the_worker;

static struct {
    struct bora_queue queue;
    /* As with shm, only a port that is prepared for sleep wakes anybody. */
    uint32_t notified;
    bool on_futex;
    int datagrams[WAITERS];
    struct waiter {
        struct bora_signal signal;
        bool waiting, has_sample;
    } waiters[WAITERS];
    struct bora_task task;
    int holders;
    bool shared;
} world;

/* ---- What the code under test calls ---- */

_Thread_local struct bora_worker *bora_current_worker;

/* The vector is the signal's word and the port's. */
static long model_futex_waitv(const void *vector)
{
    const struct futex_entry *entries = vector;
    const uint32_t *word = (const uint32_t *)(uintptr_t)entries->address; // NOLINT(*-int-to-ptr)
    if (*word != entries->value || world.notified)
        return -1;
    sleep_on((struct sleeper){.futex = word, .port_futex = &world.notified}, true);
    return *word == entries->value;
}

static bool prepare_as(bool on_futex)
{
    world.on_futex = on_futex;
    world.notified = 0;
    return !world.datagrams[0] && !world.datagrams[1];
}

static bool prepare_sleep(struct bora_queue *queue)
{
    (void)queue;
    set_readable(PORT, false);
    return prepare_as(false);
}

static bool prepare_futex_sleep(struct bora_queue *queue, struct bora_futexes *futexes)
{
    (void)queue;
    explorer_yield();
    futexes->words[futexes->count++] = (const _Atomic uint32_t *)&world.notified;
    return prepare_as(true);
}

static void cancel_futex_sleep(struct bora_queue *queue)
{
    (void)queue;
    explorer_yield();
    world.notified = 1;
}

static void deliver(struct waiter *waiter)
{
    waiter->has_sample = true;
    bora_signal_raise(&waiter->signal);
}

void bora_worker_begin_claim(struct bora_worker *worker)
{
    worker->context.now = (bora_time){kernel.now};
    world.shared |= ++world.holders != 1;
    explorer_yield();
}

void bora_worker_end_claim(struct bora_worker *worker)
{
    worker->jobs_put_off = false;
    worker->due_at = BORA_NEVER;
    world.holders--;
}

/* A burst is one datagram, and each calls for a job. */
unsigned bora_worker_step(struct bora_worker *worker, bora_time now)
{
    bora_worker_begin_claim(worker);
    worker->polled_at = now;
    unsigned work = world.task.orders ? bora_mailbox_run(&worker->home.mailbox, NULL, 1) : 0;
    int first = !world.datagrams[0];
    bool puts_off = world.datagrams[first] && worker->samples_first && !worker->jobs_put_off;
    if (world.datagrams[first]) {
        world.datagrams[first]--;
        deliver(&world.waiters[first]);
        work++;
    }
    bora_worker_end_claim(worker);
    if ((worker->jobs_put_off = puts_off))
        worker->due_at = BORA_TIME_ZERO;
    return work;
}

bora_time bora_worker_deadline(struct bora_worker *worker)
{
    return worker->jobs_put_off ? worker->context.now : bora_after(worker->polled_at, BORA_SECOND);
}

/* Every write is taken for one that an answer will follow. */
void bora_wait_note_write(struct bora_worker *worker)
{
    bora_leader_expect(worker);
}

uint64_t bora_thread_cpus(bora_time now)
{
    (void)now;
    return 1;
}

int bora_thread_urgency(bora_time now)
{
    (void)now;
    return 0;
}

void bora_worker_switch_callback(struct bora_worker *worker, struct bora_delay_report *report)
{
    worker->calling = report;
}

void bora_thread_join(struct bora_thread *thread)
{
    thread->started = false;
}

void bora_touch_stack(void)
{
}

/* ---- The threads ---- */

static void run_task(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)task, (void)orders, (void)context;
}

/* How the leader sleeps. In the last, the first miss has it go back to the descriptor. */
static enum {
    BY_DESCRIPTOR,
    BY_FUTEX,
    BY_FUTEX_FOR_NOW
} waking;
static bool fallback_is_broken; /* on purpose, like the leader's descriptor */

/* As the worker's thread leaves things when it sleeps. */
static void reset(void)
{
    static const struct bora_queue_ops ops = {.prepare_sleep = prepare_sleep,
                                              .prepare_futex_sleep = prepare_futex_sleep,
                                              .cancel_futex_sleep = cancel_futex_sleep};
    memset(&kernel, 0, sizeof kernel);
    memset(&world, 0, sizeof world);
    world.queue.ops = &ops;
    world.queue.fd = PORT;
    world.task.run = run_task;
    kernel.port_watched = true;
    kernel.now = BORA_SECOND;
    the_worker.context.now = the_worker.polled_at = (bora_time){kernel.now};
    kernel.alarm_at = 2 * BORA_SECOND;
    the_worker.queue = &world.queue;
    the_worker.due_at = BORA_NEVER;
    the_worker.jobs_put_off = false;
    the_worker.home.mailbox =
        (struct bora_mailbox){.wake_fd = WAKE, .gate.word = BORA_GATE_RUNNING};
    the_worker.sleep =
        (struct bora_sleep){.lead = BORA_LEAD_VACANT,
                            .has_futexes = waking != BY_DESCRIPTOR,
                            .on_futexes = waking != BY_DESCRIPTOR,
                            .futex_misses = waking == BY_FUTEX_FOR_NOW ? MOST_MISSES : 0,
                            .alarm_fd = ALARM,
                            .leader_fd = LEADER,
                            .alarm_at = (bora_time){kernel.alarm_at}};
}

/* The loop of bora_worker_main(), without its spinning and its accounts. */
static void worker_thread(void)
{
    for (;;) {
        sleep_until_needed(&the_worker);
        while (bora_sleep_step(&the_worker, (bora_time){kernel.now})) {
        }
    }
}

/* The loop of wait.c. */
static void wait_for_sample(struct waiter *waiter, int urgency, bool keep)
{
    struct bora_leader leader;
    waiter->waiting = true;
    bora_leader_begin(&leader, &the_worker, urgency, true);
    leader.keeps = keep;
    for (uint32_t ticket; ticket = bora_signal_prepare(&waiter->signal), !waiter->has_sample;) {
        if (leader.worker)
            bora_leader_wait(&leader, &waiter->signal, ticket, BORA_NEVER);
        else
            bora_signal_sleep(&waiter->signal, ticket, BORA_NEVER);
    }
    if (leader.worker)
        bora_leader_end(&leader);
    waiter->waiting = false;
}

static void waiter(void)
{
    wait_for_sample(&world.waiters[0], 0, false);
}

static void keeping_waiter(void)
{
    wait_for_sample(&world.waiters[0], 0, true);
}

static void spinning_waiter(void)
{
    struct bora_leader leader;
    bora_leader_begin(&leader, &the_worker, 0, true);
    if (leader.worker)
        bora_leader_poll(&leader);
    if (leader.worker)
        bora_leader_end(&leader);
}

static void other_waiter(void)
{
    wait_for_sample(&world.waiters[1], 0, false);
}

static void urgent_waiter(void)
{
    wait_for_sample(&world.waiters[1], 1, true);
}

static void send_to(int waiter)
{
    explorer_yield();
    world.datagrams[waiter]++;
    if (world.notified)
        return;
    world.notified = 1;
    if (world.on_futex) {
        explorer_yield();
        if (model_futex_wake(&world.notified) || fallback_is_broken)
            return;
    }
    set_readable(PORT, true);
}

static void network(void)
{
    send_to(0);
    send_to(1);
}

static void guard(void)
{
    explorer_yield();
    deliver(&world.waiters[0]);
    send_to(1);
}

static void writer(void)
{
    if (bora_worker_claim(&the_worker))
        bora_worker_release(&the_worker);
    else
        bora_mailbox_post(&the_worker.home.mailbox, &world.task, 1);
}

static void asking_waiter(void)
{
    kernel.now = kernel.alarm_at - BORA_LEADER_GRACE;
    writer();
    waiter();
}

static void fire_alarm(void)
{
    explorer_yield();
    kernel.now = kernel.alarm_at;
    update_sleepers();
}

/* Nobody shared the worker, and no task or waiter was slept on. Input and jobs have been dealt
 * with, or the alarm will see to that in the stated time. And more input would wake somebody. */
static bool is_sound(void)
{
    for (int i = 0; i < WAITERS; i++)
        if (world.waiters[i].waiting && world.waiters[i].has_sample)
            return false;
    if (world.shared || world.task.orders || the_worker.home.mailbox.gate.word != BORA_GATE_ASLEEP)
        return false;
    if (the_worker.sleep.lead == BORA_LEAD_KEPT)
        return kernel.alarm_at <= kernel.now + BORA_LEADER_GRACE;
    bool watched = kernel.port_watched || the_worker.sleep.lead == BORA_LEAD_TAKEN;
    return watched && !the_worker.jobs_put_off && !world.notified && !world.datagrams[0] &&
           !world.datagrams[1];
}

static size_t violations(void (*first)(void), void (*second)(void), void (*third)(void))
{
    struct exploration exploration = {.reset = reset,
                                      .threads = {worker_thread, first, second, third},
                                      .holds = is_sound,
                                      .most_preemptions = third ? 2 : 3};
    explore(&exploration);
    cr_log_info("%zu interleavings", exploration.runs);
    return exploration.violations;
}

Test(hand_over, a_leader_that_leaves_strands_no_input)
{
    cr_assert_eq(violations(waiter, network, NULL), 0);
    cr_assert_eq(violations(keeping_waiter, network, NULL), 0);
    cr_assert_eq(violations(waiter, guard, NULL), 0);
    cr_assert_eq(violations(asking_waiter, network, NULL), 0);
}

Test(hand_over, a_write_goes_out_whoever_leads)
{
    cr_assert_eq(violations(waiter, network, writer), 0);
    cr_assert_eq(violations(keeping_waiter, network, writer), 0);
}

Test(hand_over, followers_get_their_samples)
{
    cr_assert_eq(violations(keeping_waiter, network, other_waiter), 0);
    cr_assert_eq(violations(waiter, network, urgent_waiter), 0);
}

Test(hand_over, the_alarm_may_fire_at_any_moment)
{
    cr_assert_eq(violations(keeping_waiter, network, fire_alarm), 0);
}

Test(hand_over, the_explorer_finds_a_leader_that_is_never_woken)
{
    leader_fd_is_broken = true;
    cr_assert_eq(violations(waiter, network, NULL), 1);
}

Test(hand_over, a_leader_on_futexes_strands_no_input)
{
    waking = BY_FUTEX_FOR_NOW;
    cr_assert_eq(violations(keeping_waiter, network, NULL), 0);
    cr_assert_eq(violations(waiter, guard, NULL), 0);
    cr_assert_eq(violations(asking_waiter, network, NULL), 0);
    cr_assert_eq(violations(spinning_waiter, network, NULL), 0);
}

Test(hand_over, a_leader_on_futexes_holds_up_no_other_thread)
{
    waking = BY_FUTEX;
    cr_assert_eq(violations(waiter, network, writer), 0);
    cr_assert_eq(violations(waiter, network, urgent_waiter), 0);
    cr_assert_eq(violations(waiter, network, fire_alarm), 0);
}

Test(hand_over, the_explorer_finds_a_futex_that_nobody_sleeps_on)
{
    waking = BY_FUTEX;
    fallback_is_broken = true;
    cr_assert_eq(violations(waiter, network, NULL), 1);
}
