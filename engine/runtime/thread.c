#include "engine/runtime/thread.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

int bora_thread_start(struct bora_thread *thread, const char *name,
                      const struct bora_placement *placement, void *(*run)(void *), void *argument,
                      struct bora_error *error)
{
    /* Faults stay deliverable, so that the application's crash handler sees one in a callback. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++)
        sigdelset(&blocked, faults[i]);

    /* A new thread inherits its creator's mask. Setting it by attribute is lost under sanitizers.
     */
    sigset_t own;
    pthread_sigmask(SIG_BLOCK, &blocked, &own);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (placement->priority) {
        pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
        pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
        pthread_attr_setschedparam(&attributes, &(struct sched_param){(int)placement->priority});
    }
    int result = pthread_attr_setaffinity_np(&attributes, sizeof placement->cpus, &placement->cpus);
    if (result == 0)
        result = pthread_create(&thread->id, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    if (result == EPERM && placement->priority)
        return bora_fail(error, -EPERM,
                         "thread %s may not have SCHED_FIFO priority %u: raise 'ulimit -r' to "
                         "that, or grant CAP_SYS_NICE",
                         name, placement->priority);
    if (result != 0)
        return bora_fail(error, -result, "cannot start thread %s: %s", name, strerror(result));
    pthread_setname_np(thread->id, name);
    thread->started = true;
    return 0;
}

void bora_thread_join(struct bora_thread *thread)
{
    if (thread->started)
        pthread_join(thread->id, NULL);
    thread->started = false;
}

__attribute__((noinline)) void bora_touch_stack(void)
{
    char stack[64 * 1024];
    explicit_bzero(stack, sizeof stack);
}
