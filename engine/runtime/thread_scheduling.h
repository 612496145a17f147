/* Asks the kernel how the calling thread is scheduled. These make system calls, and never wait. */
#pragma once

#include "pmd/os/time.h"

#include <stdbool.h>
#include <stdint.h>

/* Higher for a thread that the scheduler prefers, by policy, priority and niceness. The answer may
 * be 100 ms old. */
int bora_thread_urgency(bora_time now);

/* The CPUs that it may run on, each as bit `cpu % 64`. The answer may be as old. */
uint64_t bora_thread_cpus(bora_time now);

/* Whether the thread has been preempted since it last asked. */
bool bora_thread_was_preempted(void);

/* Whether it may run on any CPU, and more threads are ready to run than there are CPUs. */
bool bora_cpus_are_crowded(void);
