/* Keeps memory on the NUMA node of the NIC that it serves. Not for workers. */
#pragma once

#include "pmd/os/sysfs.h"

/* Until bora_numa_leave(), pages that this thread touches first come from the node while it has
 * any. Threads that it starts meanwhile keep that preference. Does nothing, and returns false, for
 * BORA_NO_NODE or a thread that has a memory policy of its own. */
bool bora_numa_enter(int node);

/* Whether this thread has no memory policy. DPDK gives it one whenever its heap grows. */
bool bora_numa_is_unset(void);

/* Takes the result of bora_numa_enter() or bora_numa_is_unset(). If that was true, it leaves the
 * thread with no policy. */
void bora_numa_leave(bool was_unset);
