/* Finds CPUs for workers to spin on. `root` is as in pmd/os/sysfs.h.
 *
 * An engine marks the CPUs where its workers spin with a file lock, which ends with its process, so
 * that no other engine on the machine chooses them. */
#pragma once

#include "pmd/os/sysfs.h"

cpu_set_t bora_cpus_without(cpu_set_t all, cpu_set_t unwanted);
bool bora_cpus_include(cpu_set_t all, cpu_set_t part);

/* Zeroed at first. */
struct bora_cpu_marks {
    bool open;
    int fd;
    cpu_set_t cpus;
};

/* The CPUs that a thread may be pinned to: those in `allowed`, and the isolated ones, which Linux
 * leaves out of every default affinity. If somebody has narrowed `allowed` on purpose, only
 * those. */
cpu_set_t bora_cpus_pinnable(const char *root, const cpu_set_t *allowed);

/* Marks a CPU as used by a spinning worker, even if another engine has marked it too. */
void bora_cpu_mark(struct bora_cpu_marks *marks, const char *root, unsigned cpu);

/* Marks and returns the best unmarked candidate, or -1. It prefers, in this order: no marked
 * hyperthread sibling; isolation; being on `node`; isolated siblings; the highest number. */
int bora_cpu_choose(struct bora_cpu_marks *marks, const char *root, const cpu_set_t *candidates,
                    int node);

void bora_cpu_marks_clear(struct bora_cpu_marks *marks);
