#include "pmd/dpdk/eal.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <rte_log.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The one attempt that a process gets. */
static struct {
    bool made;
    enum bora_eal_memory memory;
    int result;
    struct bora_error error;
} attempt;

static _Thread_local char log_error[200];

void bora_eal_clear_log_error(void)
{
    log_error[0] = '\0';
}

void bora_eal_lock(void)
{
    pthread_mutex_lock(&lock);
    bora_eal_clear_log_error();
}

void bora_eal_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

int bora_eal_fail(struct bora_error *error, int code, const char *what)
{
    /* Drivers return -1 for anything, which is not EPERM. */
    if (code >= -1)
        code = -EIO;
    return bora_fail(error, code, "%s: %s", what, *log_error ? log_error : strerror(-code));
}

/* The first error is the cause; those after it only report the failure further up. */
static ssize_t capture_log(void *cookie, const char *text, size_t size)
{
    (void)cookie;
    if (*log_error || rte_log_cur_msg_loglevel() > (int)RTE_LOG_ERR)
        return (ssize_t)size;
    size_t length = 0;
    for (; length < size && length < sizeof log_error - 1 && !iscntrl((unsigned char)text[length]);
         length++)
        log_error[length] = text[length];
    log_error[length] = '\0';
    if (strstr(log_error, "EAL: Error creating '")) /* its runtime directory, which is not used */
        bora_eal_clear_log_error();
    return (ssize_t)size;
}

/* Without a list, DPDK would start a thread on every CPU. This gives it one lcore on them all. */
static void list_cpus(char *text, size_t size)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    int used = snprintf(text, size, "--lcores=0@(");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            used += snprintf(text + used, size - (size_t)used, "%d,", cpu);
    text[used - 1] = ')';
}

/* The af_xdp driver's libraries would write to stderr. Which of them it has loaded depends on how
 * DPDK was built. */
static void silence_xdp_libraries(void)
{
    static const char *const setters[][2] = {{"libbpf.so.0", "libbpf_set_print"},
                                             {"libbpf.so.1", "libbpf_set_print"},
                                             {"libxdp.so.1", "libxdp_set_print"}};
    for (size_t i = 0; i < RTE_DIM(setters); i++) {
        void *library = dlopen(setters[i][0], RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        void *(*set_print)(void *) = dlsym(library, setters[i][1]);
        if (set_print)
            set_print(NULL);
        dlclose(library);
    }
}

static void *initialise(void *unused)
{
    (void)unused;
    FILE *log = fopencookie(NULL, "w", (cookie_io_functions_t){.write = capture_log});
    if (!log) {
        attempt.result = bora_fail_errno(&attempt.error, "cannot capture DPDK's log");
        return NULL;
    }
    rte_openlog_stream(log);

    static char lcores[16 + 5 * CPU_SETSIZE];
    list_cpus(lcores, sizeof lcores);
    /* Virtual devices' pools are mapped apart, so this memory is only for the drivers' state. */
    char *plain[] = {"bora", lcores,        "--no-telemetry", "--no-huge", "-m",
                     "64",   "--no-shconf", "--no-pci",       NULL};
    /* Allowing one device, which cannot exist, hides all the others until they are named. */
    char *huge[] = {"bora",
                    lcores,
                    "--no-telemetry",
                    "--in-memory",
                    "--allow=ffff:ff:1f.7",
                    attempt.memory == BORA_EAL_PHYSICAL ? "--iova-mode=pa" : "--iova-mode=va",
                    NULL};
    int result = attempt.memory == BORA_EAL_PLAIN ? rte_eal_init(RTE_DIM(plain) - 1, plain)
                                                  : rte_eal_init(RTE_DIM(huge) - 1, huge);
    if (result < 0)
        attempt.result = bora_eal_fail(&attempt.error, -rte_errno, "DPDK did not start");
    silence_xdp_libraries();
    return NULL;
}

int bora_eal_create_thread(pthread_t *thread, void *(*run)(void *), void *argument,
                           bool takes_sigbus)
{
    sigset_t blocked;
    sigfillset(&blocked);
    if (takes_sigbus)
        sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &blocked);
    if (sched_getscheduler(0) != SCHED_IDLE) { /* leaving SCHED_IDLE takes a privilege */
        pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
        pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
        pthread_attr_setschedparam(&attributes, &(struct sched_param){0});
    }
    int cause = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return cause;
}

/* rte_eal_init() pins its caller, and its threads inherit the caller's signal mask, so it runs on a
 * thread of its own. It learns through SIGBUS that a hugepage cannot be had. */
static void make_attempt(void)
{
    pthread_t thread;
    errno = bora_eal_create_thread(&thread, initialise, NULL, attempt.memory != BORA_EAL_PLAIN);
    attempt.made = !errno;
    if (attempt.made)
        pthread_join(thread, NULL);
    else
        attempt.result = bora_fail_errno(&attempt.error, "cannot make a thread to start DPDK");
}

bool bora_eal_is_running(void)
{
    return rte_lcore_count() > 0;
}

int bora_eal_start(bool attach, enum bora_eal_memory memory, struct bora_error *error)
{
    if (!attempt.made) {
        bool running = bora_eal_is_running();
        if (attach && !running)
            return bora_fail(error, -EINVAL, "call rte_eal_init before attaching to the EAL");
        if (running && !attach)
            return bora_fail(error, -EALREADY,
                             "this process has started DPDK itself; set attach_eal");
        if (running)
            return 0;
        attempt.result = 0;
        attempt.memory = memory;
        make_attempt();
    }
    if (attempt.result < 0)
        *error = attempt.error;
    else if (memory > attempt.memory)
        return bora_fail(error, -EALREADY,
                         "this process has started DPDK for another kind of device; open this "
                         "port first");
    return attempt.result;
}
