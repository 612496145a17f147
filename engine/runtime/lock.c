#include "engine/runtime/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

_Thread_local uint32_t bora_known_thread_id;

static void forget_thread_id(void)
{
    bora_known_thread_id = 0;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_thread_id);
}

uint32_t bora_learn_thread_id(void)
{
    return bora_known_thread_id = (uint32_t)gettid();
}

/* The kernel passes the word on. The two operations on it here give that the usual order. */
void bora_lock_wait(struct bora_lock *lock)
{
    int saved = errno;
    while (syscall(SYS_futex, &lock->word, FUTEX_LOCK_PI_PRIVATE, 0, NULL, NULL, 0) < 0)
        sched_yield(); /* the holder is exiting, or the kernel is short of memory */
    errno = saved;
    (void)atomic_load_explicit(&lock->word, memory_order_acquire);
}

void bora_lock_hand_over(struct bora_lock *lock)
{
    atomic_fetch_or_explicit(&lock->word, 0, memory_order_release);
    syscall(SYS_futex, &lock->word, FUTEX_UNLOCK_PI_PRIVATE, 0, NULL, NULL, 0);
}
