#include "engine/runtime/thread_scheduling.h"

#include "engine/base/util.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#define ANSWER_LIFETIME (100 * BORA_MILLISECOND)
#define ORDINARY 20   /* less the niceness, so from 1 to 40 */
#define REAL_TIME 100 /* plus the priority */
#define DEADLINE 200

static int ask_urgency(void)
{
    struct sched_param parameters = {0};
    switch (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) {
    case SCHED_IDLE:
        return 0;
    case SCHED_FIFO:
    case SCHED_RR:
        sched_getparam(0, &parameters);
        return REAL_TIME + parameters.sched_priority;
    case SCHED_DEADLINE:
        return DEADLINE;
    default:
        return ORDINARY - getpriority(PRIO_PROCESS, 0); /* on Linux, the thread's own */
    }
}

static uint64_t ask_cpus(void)
{
    uint64_t words[sizeof(cpu_set_t) / sizeof(uint64_t)] = {0}, cpus = 0;
    sched_getaffinity(0, sizeof words, (cpu_set_t *)words);
    for (size_t i = 0; i < BORA_LENGTH(words); i++)
        cpus |= words[i];
    return cpus;
}

static _Thread_local struct {
    bora_time valid_until;
    uint64_t cpus;
    int urgency;
} known;

static void refresh(bora_time now)
{
    if (bora_before(now, known.valid_until))
        return;
    known.urgency = ask_urgency();
    known.cpus = ask_cpus();
    known.valid_until = bora_after(now, ANSWER_LIFETIME);
}

int bora_thread_urgency(bora_time now)
{
    refresh(now);
    return known.urgency;
}

uint64_t bora_thread_cpus(bora_time now)
{
    refresh(now);
    return known.cpus;
}

/* The fourth field of /proc/loadavg, as in "0.20 0.18 0.12 1/80 11206". 0 if it is not known. */
static long runnable_threads(void)
{
    char text[128] = "";
    int fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    char *slash = read(fd, text, sizeof text - 1) > 0 ? strchr(text, '/') : NULL;
    close(fd);
    const char *space = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    return space ? strtol(space, NULL, 10) : 0;
}

bool bora_thread_was_preempted(void)
{
    static _Thread_local long preemptions;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    bool preempted = usage.ru_nivcsw != preemptions;
    preemptions = usage.ru_nivcsw;
    return preempted;
}

bool bora_cpus_are_crowded(void)
{
    static _Thread_local long cpu_count;
    if (!cpu_count)
        cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) >= cpu_count &&
           runnable_threads() > cpu_count;
}
