#include "api/dcps/placement.h"

#include "api/dcps/error.h"
#include "pmd/sysfs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* A thread, as the check for starvation sees it. */
struct runner {
    char name[40];
    const cpu_set_t *cpus;
    unsigned priority; /* real-time, given or inherited; or 0 */
    bool given;
    bool spins;
};

struct plan {
    cpu_set_t allowed;
    cpu_set_t quiet; /* where no worker spins */
    unsigned inherited_priority;
    unsigned count;
    struct runner runners[BORA_MAX_WORKERS + 2];
};

static int pin(const struct plan *plan, const char *thread, unsigned cpu, cpu_set_t *cpus)
{
    if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &plan->allowed)) {
        char allowed[200];
        bora_cpus_print(allowed, sizeof allowed, &plan->allowed);
        return BORA_FAIL(-EINVAL, "CPU %u, for %s, is outside the affinity mask, which allows %s",
                         cpu, thread, allowed);
    }
    if (!CPU_ISSET(cpu, &plan->quiet))
        return BORA_FAIL(-EINVAL, "CPU %u, for %s, already has a spinning worker", cpu, thread);
    CPU_ZERO(cpus);
    CPU_SET(cpu, cpus);
    return 0;
}

static int enter(struct plan *plan, const char *name, struct bora_placement *placement,
                 unsigned priority, bool spins)
{
    if (priority > BORA_MAX_PRIORITY)
        return BORA_FAIL(-EINVAL, "the priority of %s is %u, and the most is %d", name, priority,
                         BORA_MAX_PRIORITY);
    placement->priority = priority;
    struct runner *runner = &plan->runners[plan->count++];
    *runner = (struct runner){.cpus = &placement->cpus,
                              .priority = priority ? priority : plan->inherited_priority,
                              .given = priority,
                              .spins = spins};
    snprintf(runner->name, sizeof runner->name, "%s", name);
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

static int place_worker(struct plan *plan, const bora_worker_options *worker, unsigned index,
                        struct bora_runtime_config *config)
{
    static const enum bora_run_mode modes[] = {[BORA_WORKER_SLEEPING] = BORA_RUN_SLEEPING,
                                               [BORA_WORKER_PINNED] = BORA_RUN_SPINNING,
                                               [BORA_WORKER_CALLER] = BORA_RUN_BY_CALLER};
    int result = check_worker(worker, index, config->worker_count);
    if (result < 0 || index >= config->worker_count)
        return result;
    char name[40];
    snprintf(name, sizeof name, "%sworker %u",
             worker->mode == BORA_WORKER_CALLER ? "the thread that steps " : "", index);
    config->modes[index] = modes[worker->mode];
    config->workers[index].cpus = plan->allowed;
    if (worker->mode == BORA_WORKER_PINNED) {
        if ((result = pin(plan, name, worker->cpu, &config->workers[index].cpus)) < 0)
            return result;
        CPU_CLR(worker->cpu, &plan->quiet);
    }
    return enter(plan, name, &config->workers[index], worker->priority,
                 worker->mode != BORA_WORKER_SLEEPING);
}

/* Under SCHED_FIFO a thread runs until it sleeps or a higher one wakes. One that spins never
 * sleeps, and a flood or a slow listener can keep any other busy; control, which must run, is the
 * exception.
 */
static bool can_starve(const struct runner *hog, const struct runner *victim, bool is_control)
{
    if (hog == victim || !hog->priority || CPU_COUNT(hog->cpus) != 1)
        return false;
    return hog->spins ? hog->priority >= victim->priority
                      : is_control && hog->given && hog->priority > victim->priority;
}

static int check_starvation(const struct plan *plan, const struct runner *victim, bool is_control)
{
    cpu_set_t left = *victim->cpus;
    for (const struct runner *hog = plan->runners; hog < plan->runners + plan->count; hog++) {
        if (!can_starve(hog, victim, is_control))
            continue;
        cpu_set_t taken;
        CPU_AND(&taken, &left, hog->cpus);
        CPU_XOR(&left, &left, &taken);
        if (CPU_COUNT(&left))
            continue;
        char cpu[16];
        bora_cpus_print(cpu, sizeof cpu, hog->cpus);
        return BORA_FAIL(-EINVAL,
                         "%s would starve: %s %s CPU %s at real-time priority %u, and it has no "
                         "other; leave it a CPU, or give it a higher priority",
                         victim->name, hog->name, hog->spins ? "spins on" : "can keep", cpu,
                         hog->priority);
    }
    return 0;
}

static int place_helpers(struct plan *plan, const bora_engine_options *options,
                         struct bora_runtime_config *config)
{
    if (options->control_cpu && !options->pin_control)
        return BORA_FAIL(-EINVAL, "control_cpu needs pin_control");
    if (options->dispatcher_cpu && !options->pin_dispatcher)
        return BORA_FAIL(-EINVAL, "dispatcher_cpu needs pin_dispatcher");

    /* Threads with no CPU of their own keep off the others', unless there are no more. */
    cpu_set_t shared = CPU_COUNT(&plan->quiet) ? plan->quiet : plan->allowed;
    config->control.cpus = shared;
    int result = options->pin_control
                     ? pin(plan, "control", options->control_cpu, &config->control.cpus)
                     : 0;
    if (result == 0 && options->pin_control && CPU_COUNT(&shared) > 1)
        CPU_CLR(options->control_cpu, &shared);
    config->dispatcher.cpus = shared;
    for (unsigned i = 0; i < config->worker_count; i++)
        if (config->modes[i] == BORA_RUN_SLEEPING)
            config->workers[i].cpus = shared;
    if (result == 0 && options->pin_dispatcher)
        result = pin(plan, "the dispatcher", options->dispatcher_cpu, &config->dispatcher.cpus);
    if (result == 0)
        result =
            enter(plan, "the dispatcher", &config->dispatcher, options->dispatcher_priority, false);
    return result < 0 ? result
                      : enter(plan, "control", &config->control, options->control_priority, false);
}

int bora_place_threads(const bora_engine_options *options, struct bora_runtime_config *config)
{
    struct plan plan = {0};
    struct sched_param own = {0};
    if (sched_getaffinity(0, sizeof plan.allowed, &plan.allowed) < 0 || sched_getparam(0, &own) < 0)
        return BORA_FAIL(-errno, "cannot read this thread's affinity and priority: %m");
    plan.quiet = plan.allowed;
    if (!(sched_getscheduler(0) & SCHED_RESET_ON_FORK))
        plan.inherited_priority = (unsigned)own.sched_priority;
    int result = 0;
    for (unsigned i = 0; result == 0 && i < BORA_MAX_WORKERS; i++)
        result = place_worker(&plan, &options->workers[i], i, config);
    if (result == 0)
        result = place_helpers(&plan, options, config);
    /* Control was entered last, and is reported first. */
    for (unsigned i = plan.count; result == 0 && i-- > 0;)
        if (!plan.runners[i].spins)
            result = check_starvation(&plan, &plan.runners[i], i == plan.count - 1);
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
