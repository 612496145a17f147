#include "bench/common/process.h"

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

atomic_bool bora_bench_ending;

static void end(int signal_number)
{
    (void)signal_number;
    bora_bench_ending = true;
}

void bora_bench_catch_signals(void)
{
    signal(SIGINT, end);
    signal(SIGTERM, end);
}

void *bora_bench_need(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

void bora_bench_require_cpu(uint64_t cpu)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 || !CPU_ISSET(cpu, &allowed))
        errx(EXIT_FAILURE, "CPU %u is outside this process's affinity mask", (unsigned)cpu);
}

void bora_bench_pin(uint64_t cpu)
{
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) < 0)
        err(EXIT_FAILURE, "cannot run on CPU %u", (unsigned)cpu);
}

double bora_bench_resident_kib(pid_t process)
{
    char path[32], line[128];
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, sizeof line, file))
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    return strtod(line + strcspn(line, " "), NULL) * getpagesize() / 1024;
}
