#include "engine/runtime/waiter.h"

#include "engine/runtime/thread_scheduling.h"

#include <pthread.h>

/* A leader keeps the port while it runs user code only if it was back this soon, this many times
 * running. */
#define BRIEF_ABSENCE (200 * BORA_MICROSECOND)
#define BRIEF_ABSENCES 4

/* Leading is of no use for samples from this engine, or for guards, and costs more than following.
 * After some waits that ended so, a thread follows for a while. */
#define MOST_USELESS_LEADS 4
#define WAITS_TO_FOLLOW 64

/* A sleep before a spin takes about this long, however short it was meant to be. */
#define SHORTEST_SLEEP (50 * BORA_MICROSECOND)

/* What this thread's earlier waits for samples have shown. */
static _Thread_local struct {
    bora_time left_at;
    bora_time wrote_at; /* of its first write since it left; or 0 */
    /* The worker that it led just after writing, the last time. Only compared. */
    const struct bora_worker *awaits_answers;
    unsigned brief_absences;
    unsigned useless_leads;
    unsigned waits_to_follow;
    /* Another thread wrote during its last wait, so its samples may be answers to that thread. */
    bool makes_way;
    struct bora_arrivals arrivals;
    struct bora_wake_ahead ahead;
} history;

void bora_wait_note_write(struct bora_worker *worker)
{
    if (bora_is_set(history.wrote_at))
        return;
    history.wrote_at = worker->context.now;
    /* An answer that the write itself receives leaves no sleep to renew this. */
    if (history.awaits_answers != worker || !bora_leader_expect(worker))
        history.awaits_answers = NULL;
}

static bool step_own_workers(struct bora_runtime *runtime)
{
    bool stepped = false;
    for (unsigned i = 0; i < runtime->worker_count; i++) {
        if (bora_worker_is_mine(runtime->workers[i])) {
            bora_worker_poll(runtime->workers[i]);
            stepped = true;
        }
    }
    return stepped;
}

static void follow(struct bora_runtime *runtime)
{
    for (unsigned i = 0; i < runtime->worker_count; i++)
        bora_leader_follow(runtime->workers[i]);
}

static uint64_t samples_sent(const struct bora_worker *worker)
{
    return bora_counter_read(&worker->context.counters[BORA_COUNT_SENT]);
}

static void plan_spin(struct bora_wait *wait, const struct bora_forecast *forecast)
{
    struct bora_runtime *runtime = wait->runtime;
    wait->sent_before = samples_sent(wait->source);
    /* A follower would only see sooner what another thread has had to wake for. */
    bool gains = wait->leader.worker || wait->source->mode != BORA_RUN_SLEEPING;
    if (!gains || !bora_wake_ahead_is_due(&history.ahead, &runtime->spin_budget, forecast))
        return;
    if (history.ahead.spun && wait->leader.worker) /* so that an early sample wakes nobody */
        bora_leader_poll(&wait->leader);
    /* A preemption counts only if the thread was spinning, and not making way on purpose. */
    bool wanted = (bora_thread_was_preempted() && history.ahead.spun && !history.makes_way) ||
                  bora_cpus_are_crowded();
    wait->plan = bora_wake_ahead_plan(&history.ahead, &runtime->spin_budget, forecast, wanted);
}

static void begin_sleeping(struct bora_wait *wait, bora_time now)
{
    wait->has_slept = true;
    wait->plan.from = BORA_NEVER;
    if (!wait->source) {
        follow(wait->runtime);
        return;
    }
    /* A leader makes system calls that are cancellation points, some while it holds the gate. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &wait->cancel_state);
    history.brief_absences = bora_elapsed(history.left_at, now) > BRIEF_ABSENCE
                                 ? 0
                                 : bora_min(history.brief_absences + 1, BRIEF_ABSENCES);
    bool wants =
        !history.waits_to_follow &&
        !bora_leader_could_starve_others(wait->source, bora_known_thread_id, bora_thread_cpus(now));
    bora_leader_begin(&wait->leader, wait->source, bora_thread_urgency(now), wants);
    history.waits_to_follow -= history.waits_to_follow > 0;
    if (bora_is_set(history.wrote_at))
        history.awaits_answers =
            bora_elapsed(history.wrote_at, now) <= BRIEF_ABSENCE ? wait->leader.worker : NULL;
    struct bora_forecast forecast = bora_forecast(&history.arrivals);
    wait->leader.keeps = history.brief_absences == BRIEF_ABSENCES;
    if (wait->leader.keeps && forecast.jitter <= BORA_LEADER_GRACE / 4)
        wait->leader.leaves_at = bora_earlier(forecast.due, wait->deadline);
    if (wait->runtime->spin_budget.percent)
        plan_spin(wait, &forecast);
}

static void sleep_until(struct bora_wait *wait, bora_time deadline)
{
    if (wait->leader.worker)
        bora_leader_wait(&wait->leader, wait->signal, wait->ticket, deadline);
    else
        bora_signal_sleep(wait->signal, wait->ticket, deadline);
}

static void end_spin(struct bora_wait *wait, bora_time now)
{
    bora_wake_ahead_end(&history.ahead, &wait->runtime->spin_budget, &wait->plan, now);
    wait->spinning = false;
}

static void spin(struct bora_wait *wait, bora_time now)
{
    if (!wait->spinning)
        bora_wake_ahead_begin(&wait->runtime->spin_budget, &wait->plan, now);
    wait->spinning = true;
    if (history.makes_way) /* the writer may need this very CPU */
        sched_yield();
    if (bora_reached(now, wait->plan.until))
        end_spin(wait, now);
    else if (wait->leader.worker)
        bora_leader_poll(&wait->leader);
}

static void await_signal(struct bora_wait *wait, bora_time now)
{
    if (!wait->has_slept)
        begin_sleeping(wait, now);
    do {
        bool sleeps = bora_before(bora_after(now, SHORTEST_SLEEP), wait->plan.from);
        if (sleeps)
            sleep_until(wait, bora_earlier(wait->deadline, wait->plan.from));
        else
            spin(wait, now);
        if (bora_signal_was_raised(wait->signal, wait->ticket))
            return;
        now = bora_now();
        if (sleeps && bora_reached(now, wait->plan.from))
            bora_wake_ahead_overslept(&history.ahead, bora_elapsed(wait->plan.from, now));
    } while (bora_before(now, wait->deadline));
}

int bora_wait_more(struct bora_wait *wait)
{
    struct bora_simulation *simulation = wait->runtime->simulation;
    if (wait->cancelled && atomic_load_explicit(wait->cancelled, memory_order_relaxed))
        return -EIDRM;
    if (wait->timeout <= 0)
        return -ETIMEDOUT;
    if (bora_current_worker)
        return -EAGAIN;
    bora_time now = bora_monotonic_time(simulation);
    if (!bora_is_set(wait->deadline))
        wait->deadline =
            wait->timeout == BORA_INFINITE ? BORA_NEVER : bora_after(now, wait->timeout);
    if (bora_reached(now, wait->deadline))
        return -ETIMEDOUT;

    if (simulation) {
        simulation->advance(simulation, wait->deadline);
        return 0;
    }
    if (wait->has_ticket) {
        await_signal(wait, now);
    } else if ((!wait->engine_thread && step_own_workers(wait->runtime)) || wait->spin) {
        follow(wait->runtime);
        return 0;
    }
    wait->ticket = bora_signal_prepare(wait->signal);
    wait->has_ticket = true;
    return 0;
}

static void judge_lead(const struct bora_leader *leader)
{
    history.useless_leads =
        leader->received ? 0 : bora_min(history.useless_leads + 1, MOST_USELESS_LEADS);
    if (history.useless_leads == MOST_USELESS_LEADS)
        history.waits_to_follow = WAITS_TO_FOLLOW;
}

void bora_wait_end(struct bora_wait *wait, bool holds)
{
    history.wrote_at = BORA_TIME_ZERO;
    if (!wait->has_slept || !wait->source)
        return;
    bora_time now = history.left_at = bora_now();
    if (holds)
        bora_arrivals_note(&history.arrivals, now);
    if (wait->runtime->spin_budget.percent)
        history.makes_way = samples_sent(wait->source) != wait->sent_before;
    if (wait->spinning)
        end_spin(wait, now);
    if (wait->leader.worker) {
        if (holds)
            judge_lead(&wait->leader);
        bora_leader_end(&wait->leader);
    }
    pthread_setcancelstate(wait->cancel_state, NULL);
}
