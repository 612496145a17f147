/* A priority-inheriting mutex, so that a low-priority holder cannot hold up a real-time thread. */
#pragma once

#include <pthread.h>

static inline void bora_mutex_init(pthread_mutex_t *lock)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}
