#include "api/dcps/settings/cpu_choice.h"

#include "engine/runtime/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define TRIES 16

cpu_set_t bora_cpus_without(cpu_set_t all, cpu_set_t unwanted)
{
    CPU_AND(&unwanted, &unwanted, &all);
    CPU_XOR(&all, &all, &unwanted);
    return all;
}

bool bora_cpus_include(cpu_set_t all, cpu_set_t part)
{
    CPU_AND(&all, &all, &part);
    return CPU_EQUAL(&all, &part);
}

static void *read_affinity(void *cpus)
{
    sched_getaffinity(0, sizeof(cpu_set_t), cpus);
    return NULL;
}

cpu_set_t bora_cpus_pinnable(const char *root, const cpu_set_t *allowed)
{
    struct bora_placement everywhere = {bora_cpus_isolated(root)};
    CPU_OR(&everywhere.cpus, &everywhere.cpus, allowed);
    cpu_set_t reach = *allowed;
    if (CPU_EQUAL(&everywhere.cpus, allowed))
        return reach;
    /* The only way to learn which CPUs the cgroup allows is to start a thread that asks for all. */
    cpu_set_t online = bora_cpus_online(root);
    struct bora_thread probe = {0};
    if (bora_cpus_include(everywhere.cpus, online))
        bora_thread_start(&probe, "bora-scout", &everywhere, read_affinity, &reach,
                          &(struct bora_error){""});
    bora_thread_join(&probe);
    return reach;
}

/* A CPU's mark is a read lock on the byte of that number in sysfs's directory of CPUs. */
static short lock(struct bora_cpu_marks *marks, const char *root, int command, short type,
                  unsigned cpu)
{
    if (!marks->open) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/sys/devices/system/cpu", root);
        marks->fd = open(path, O_RDONLY | O_CLOEXEC);
        marks->open = marks->fd >= 0;
    }
    struct flock range = {.l_type = type, .l_start = cpu, .l_len = 1};
    if (marks->open && fcntl(marks->fd, command, &range) == 0)
        return range.l_type;
    return F_UNLCK;
}

static bool is_marked_by_others(struct bora_cpu_marks *marks, const char *root, unsigned cpu)
{
    return lock(marks, root, F_OFD_GETLK, F_WRLCK, cpu) != F_UNLCK;
}

void bora_cpu_mark(struct bora_cpu_marks *marks, const char *root, unsigned cpu)
{
    lock(marks, root, F_OFD_SETLK, F_RDLCK, cpu);
    CPU_SET(cpu, &marks->cpus);
}

static int find_best(struct bora_cpu_marks *marks, const char *root, const cpu_set_t *candidates,
                     int node)
{
    cpu_set_t isolated = bora_cpus_isolated(root), near = bora_cpus_of_node(root, node);
    cpu_set_t online = bora_cpus_online(root), unmarked = {0};
    CPU_OR(&online, &online, candidates);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &online) && !CPU_ISSET(cpu, &marks->cpus) &&
            !is_marked_by_others(marks, root, cpu))
            CPU_SET(cpu, &unmarked);

    int best = -1, best_score = 0;
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, candidates) || !CPU_ISSET(cpu, &unmarked))
            continue;
        cpu_set_t core = bora_cpus_of_core(root, cpu);
        int score = 8 * bora_cpus_include(unmarked, core) + 4 * CPU_ISSET(cpu, &isolated) +
                    2 * CPU_ISSET(cpu, &near) + bora_cpus_include(isolated, core);
        if (score >= best_score) {
            best = (int)cpu;
            best_score = score;
        }
    }
    return best;
}

int bora_cpu_choose(struct bora_cpu_marks *marks, const char *root, const cpu_set_t *candidates,
                    int node)
{
    /* Of engines that start together and mark the same CPU, at least one sees the other's mark. */
    for (unsigned tries = 0; tries < TRIES; tries++) {
        int cpu = find_best(marks, root, candidates, node);
        if (cpu < 0)
            break;
        bora_cpu_mark(marks, root, (unsigned)cpu);
        if (!is_marked_by_others(marks, root, (unsigned)cpu))
            return cpu;
        lock(marks, root, F_OFD_SETLK, F_UNLCK, (unsigned)cpu);
        CPU_CLR((unsigned)cpu, &marks->cpus);
        usleep((unsigned)gettid() % 64 * 10);
    }
    return -1;
}

void bora_cpu_marks_clear(struct bora_cpu_marks *marks)
{
    if (marks->open)
        close(marks->fd);
    *marks = (struct bora_cpu_marks){0};
}
