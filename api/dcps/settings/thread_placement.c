#include "api/dcps/settings/thread_placement.h"

#include "api/dcps/error.h"
#include "pmd/open.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* A thread, as the check for starvation sees it. */
struct thread {
    char name[40];
    const cpu_set_t *cpus;
    unsigned priority; /* real-time, given or inherited; or 0 */
    bool given;
    bool spins;
    const char *key; /* the setting to name if it starves another; see `refused_key` */
};

struct plan {
    struct bora_placement_request request;
    struct bora_placement_outcome *outcome;
    cpu_set_t allowed; /* the opening thread's */
    cpu_set_t reach;
    unsigned inherited_priority;
    unsigned count;
    struct thread threads[BORA_MAX_WORKERS + 2];
};

static int refuse_setting(const struct plan *plan, const char *key, int result)
{
    if (result < 0)
        plan->outcome->refused_key = key;
    return result;
}

/* Removes the unwanted CPUs, unless that would leave none. */
static void avoid_cpus(cpu_set_t *cpus, cpu_set_t unwanted)
{
    cpu_set_t left = bora_cpus_without(*cpus, unwanted);
    if (CPU_COUNT(&left))
        *cpus = left;
}

static cpu_set_t single_cpu(unsigned cpu)
{
    cpu_set_t cpus = {0};
    CPU_SET(cpu, &cpus);
    return cpus;
}

static int check_cpu(const struct plan *plan, const char *thread, unsigned cpu)
{
    if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &plan->reach)) {
        char allowed[200];
        bora_cpus_print(allowed, sizeof allowed, &plan->reach);
        return BORA_FAIL(-EINVAL, "CPU %u, for %s, is outside the affinity mask, which allows %s",
                         cpu, thread, allowed);
    }
    if (CPU_ISSET(cpu, &plan->outcome->marks.cpus))
        return BORA_FAIL(-EINVAL, "CPU %u, for %s, already has a spinning worker", cpu, thread);
    return 0;
}

static int add_thread(struct plan *plan, const char *name, struct bora_placement *placement,
                      struct thread thread)
{
    if (thread.priority > BORA_MAX_PRIORITY)
        return BORA_FAIL(-EINVAL, "the priority of %s is %u, and the most is %d", name,
                         thread.priority, BORA_MAX_PRIORITY);
    placement->priority = thread.priority;
    thread.cpus = &placement->cpus;
    thread.given = thread.priority;
    thread.priority = thread.given ? thread.priority : plan->inherited_priority;
    snprintf(thread.name, sizeof thread.name, "%s", name);
    plan->threads[plan->count++] = thread;
    return 0;
}

static int check_worker(const bora_worker_options *worker, unsigned index, unsigned count)
{
    if (worker->mode > BORA_WORKER_CALLER)
        return BORA_FAIL(-EINVAL, "workers[%u].mode is not a bora_worker_mode", index);
    if (index >= count && (worker->mode || worker->priority))
        return BORA_FAIL(-EINVAL,
                         "worker %u has a mode, CPU or priority, but worker_count (workers) is %u",
                         index, count);
    if (worker->cpu && worker->mode != BORA_WORKER_PINNED)
        return BORA_FAIL(-EINVAL, "workers[%u].cpu needs the mode BORA_WORKER_PINNED", index);
    if (worker->priority && worker->mode == BORA_WORKER_CALLER)
        return BORA_FAIL(-EINVAL, "workers[%u] has no thread to give a priority", index);
    return bora_check_reserved(worker->reserved, sizeof worker->reserved);
}

static const char *cpu_key(const struct plan *plan, unsigned worker)
{
    return plan->request.given->workers[worker].mode ? NULL : "worker_cpus";
}

static int place_worker(struct plan *plan, unsigned index, struct bora_runtime_config *config)
{
    static const enum bora_run_mode modes[] = {[BORA_WORKER_SLEEPING] = BORA_RUN_SLEEPING,
                                               [BORA_WORKER_PINNED] = BORA_RUN_SPINNING,
                                               [BORA_WORKER_CALLER] = BORA_RUN_BY_CALLER};
    const bora_worker_options *worker = &plan->request.options->workers[index];
    const char *key = !worker->priority                              ? cpu_key(plan, index)
                      : plan->request.given->workers[index].priority ? NULL
                                                                     : "worker_priorities";
    int result = check_worker(worker, index, config->worker_count);
    if (result < 0 || index >= config->worker_count)
        return refuse_setting(plan, worker->mode ? cpu_key(plan, index) : key, result);
    char name[40];
    snprintf(name, sizeof name, "%sworker %u",
             worker->mode == BORA_WORKER_CALLER ? "the thread that steps " : "", index);
    config->modes[index] = modes[worker->mode];
    config->workers[index].cpus = plan->allowed;
    if (worker->mode == BORA_WORKER_PINNED && worker->cpu != BORA_CPU_AUTO) {
        if ((result = check_cpu(plan, name, worker->cpu)) < 0)
            return refuse_setting(plan, cpu_key(plan, index), result);
        bora_cpu_mark(&plan->outcome->marks, plan->request.root, worker->cpu);
        config->workers[index].cpus = single_cpu(worker->cpu);
    }
    return add_thread(plan, name, &config->workers[index],
                      (struct thread){.priority = worker->priority,
                                      .spins = worker->mode != BORA_WORKER_SLEEPING,
                                      .key = key});
}

static int choose_cpu(struct plan *plan, unsigned index, struct bora_runtime_config *config)
{
    const bora_engine_options *options = plan->request.options;
    struct bora_cpu_marks *marks = &plan->outcome->marks;
    cpu_set_t reserved = bora_cpus_without(plan->allowed, marks->cpus);
    if (CPU_COUNT(&reserved) > 1) /* the last is for the application */
        CPU_ZERO(&reserved);
    if (options->pin_control)
        CPU_SET(options->control_cpu, &reserved);
    if (options->pin_dispatcher)
        CPU_SET(options->dispatcher_cpu, &reserved);
    cpu_set_t candidates = bora_cpus_without(plan->reach, reserved);
    int cpu = bora_cpu_choose(marks, plan->request.root, &candidates, plan->outcome->node);
    if (cpu >= 0) {
        config->workers[index].cpus = single_cpu((unsigned)cpu);
        return 0;
    }
    char reach[200];
    bora_cpus_print(reach, sizeof reach, &plan->reach);
    return refuse_setting(
        plan, cpu_key(plan, index),
        BORA_FAIL(-EBUSY,
                  "no CPU is left for worker %u to spin on: each of %s has a Bora thread "
                  "pinned to it, or is the last for the application",
                  index, reach));
}

static void warn_if_far(struct plan *plan, unsigned index, const struct bora_runtime_config *config)
{
    cpu_set_t near = bora_cpus_of_node(plan->request.root, plan->outcome->node);
    cpu_set_t far = bora_cpus_without(config->workers[index].cpus, near);
    char cpus[40];
    bora_cpus_print(cpus, sizeof cpus, &near);
    if (CPU_COUNT(&near) && CPU_COUNT(&far))
        snprintf(plan->outcome->warning, sizeof plan->outcome->warning,
                 "worker %u spins far from its NIC, whose NUMA node has the CPUs %s", index, cpus);
}

static int place_workers(struct plan *plan, struct bora_runtime_config *config)
{
    int result = 0;
    for (unsigned i = 0; result == 0 && i < BORA_MAX_WORKERS; i++)
        result = place_worker(plan, i, config);
    for (unsigned i = 0; result == 0 && i < config->worker_count; i++) {
        if (plan->request.options->workers[i].cpu == BORA_CPU_AUTO)
            result = choose_cpu(plan, i, config);
        if (config->modes[i] == BORA_RUN_SPINNING && plan->outcome->node != BORA_NO_NODE)
            warn_if_far(plan, i, config);
    }
    return result;
}

/* Under SCHED_FIFO a thread runs until it sleeps or a higher priority wakes. So a spinning thread
 * starves any other of no higher priority. A thread that sleeps can still be kept busy by a flood
 * or a slow listener, which is refused only if it would starve control. */
static bool can_starve(const struct thread *rival, const struct thread *starved, bool is_control)
{
    if (rival == starved || !rival->priority || CPU_COUNT(rival->cpus) != 1)
        return false;
    return rival->spins ? rival->priority >= starved->priority
                        : is_control && rival->given && rival->priority > starved->priority;
}

static int check_starvation(const struct plan *plan, const struct thread *starved, bool is_control)
{
    cpu_set_t left = *starved->cpus;
    for (const struct thread *rival = plan->threads; rival < plan->threads + plan->count; rival++) {
        if (!can_starve(rival, starved, is_control))
            continue;
        left = bora_cpus_without(left, *rival->cpus);
        if (CPU_COUNT(&left))
            continue;
        char cpu[16];
        bora_cpus_print(cpu, sizeof cpu, rival->cpus);
        plan->outcome->refused_key = rival->key;
        return BORA_FAIL(-EINVAL,
                         "%s would starve: %s %s CPU %s at real-time priority %u, and it has no "
                         "other; leave it a CPU, or give it a higher priority",
                         starved->name, rival->name, rival->spins ? "spins on" : "can keep", cpu,
                         rival->priority);
    }
    return 0;
}

/* For threads with no CPU of their own. Linux balances no load between isolated CPUs. */
static cpu_set_t find_shared_cpus(const struct plan *plan)
{
    const cpu_set_t *spinning = &plan->outcome->marks.cpus;
    cpu_set_t shared = bora_cpus_without(plan->allowed, *spinning);
    if (!CPU_COUNT(&shared))
        return plan->allowed;
    avoid_cpus(&shared, bora_cpus_isolated(plan->request.root));
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, spinning))
            avoid_cpus(&shared, bora_cpus_of_core(plan->request.root, cpu));
    return shared;
}

static int place_sleeping_threads(struct plan *plan, struct bora_runtime_config *config)
{
    const bora_engine_options *options = plan->request.options, *given = plan->request.given;
    if (options->control_cpu && !options->pin_control)
        return BORA_FAIL(-EINVAL, "control_cpu needs pin_control");
    if (options->dispatcher_cpu && !options->pin_dispatcher)
        return BORA_FAIL(-EINVAL, "dispatcher_cpu needs pin_dispatcher");
    int result;
    if (options->pin_control && (result = check_cpu(plan, "control", options->control_cpu)) < 0)
        return refuse_setting(plan, given->pin_control ? NULL : "control_cpu", result);
    if (options->pin_dispatcher &&
        (result = check_cpu(plan, "the dispatcher", options->dispatcher_cpu)) < 0)
        return refuse_setting(plan, given->pin_dispatcher ? NULL : "dispatcher_cpu", result);

    cpu_set_t shared = find_shared_cpus(plan);
    config->control.cpus = options->pin_control ? single_cpu(options->control_cpu) : shared;
    if (options->pin_control)
        avoid_cpus(&shared, config->control.cpus);
    config->dispatcher.cpus =
        options->pin_dispatcher ? single_cpu(options->dispatcher_cpu) : shared;
    if (plan->outcome->node != BORA_NO_NODE) {
        cpu_set_t near = bora_cpus_of_node(plan->request.root, plan->outcome->node);
        avoid_cpus(&shared, bora_cpus_without(shared, near));
    }
    for (unsigned i = 0; i < config->worker_count; i++)
        if (config->modes[i] == BORA_RUN_SLEEPING)
            config->workers[i].cpus = shared;

    struct thread dispatcher = {.priority = options->dispatcher_priority,
                                .key = given->dispatcher_priority ? NULL : "dispatcher_priority"};
    if ((result = add_thread(plan, "the dispatcher", &config->dispatcher, dispatcher)) < 0)
        return result;
    return add_thread(plan, "control", &config->control,
                      (struct thread){.priority = options->control_priority});
}

int bora_place_threads(const struct bora_placement_request *request,
                       struct bora_runtime_config *config, struct bora_placement_outcome *outcome)
{
    *outcome = (struct bora_placement_outcome){
        .node = bora_spec_numa_node(request->root, request->options->port)};
    struct plan plan = {.request = *request, .outcome = outcome};
    struct sched_param own = {0};
    if (sched_getaffinity(0, sizeof plan.allowed, &plan.allowed) < 0 || sched_getparam(0, &own) < 0)
        return BORA_FAIL(-errno, "cannot read this thread's affinity and priority: %m");
    plan.reach = bora_cpus_pinnable(request->root, &plan.allowed);
    if (!(sched_getscheduler(0) & SCHED_RESET_ON_FORK))
        plan.inherited_priority = (unsigned)own.sched_priority;
    int result = place_workers(&plan, config);
    if (result == 0)
        result = place_sleeping_threads(&plan, config);
    /* Control was added last, and is checked first. */
    for (unsigned i = plan.count; result == 0 && i-- > 0;)
        if (!plan.threads[i].spins)
            result = check_starvation(&plan, &plan.threads[i], i == plan.count - 1);
    if (result < 0)
        bora_cpu_marks_clear(&outcome->marks);
    return result;
}

int bora_lock_memory(void)
{
    if (mlockall(MCL_CURRENT | MCL_FUTURE) == 0)
        return 0;
    int cause = errno;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return BORA_FAIL(-cause,
                     "lock_memory: cannot lock this process's memory (%s), of which it may lock "
                     "%llu KiB; set 'ulimit -l unlimited', or grant CAP_IPC_LOCK",
                     strerror(cause), (unsigned long long)limit.rlim_cur >> 10);
}
