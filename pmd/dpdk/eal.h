/* DPDK's environment, for a library in somebody else's process. It can be started only once, so it
 * stays up until the process ends, while devices come and go. */
#pragma once

#include "pmd/os/error.h"

#include <pthread.h>
#include <stdbool.h>

enum bora_eal_memory {
    BORA_EAL_PLAIN,     /* for virtual devices only: the PCI bus is never looked at */
    BORA_EAL_HUGEPAGES, /* which NICs reach through an IOMMU */
    BORA_EAL_PHYSICAL,  /* hugepages, for a NIC with no IOMMU */
};

/* pthread_create() for a thread that calls DPDK. It takes none of the application's signals, and is
 * never real-time, since DPDK spins while it waits for its other threads and for devices. */
int bora_eal_create_thread(pthread_t *thread, void *(*run)(void *), void *argument,
                           bool takes_sigbus);

/* DPDK's device and pool set-up is not thread-safe. Everything below needs this lock. */
void bora_eal_lock(void);
void bora_eal_unlock(void);

/* Starts the EAL unless it is running, or with `attach` checks that the application has. The
 * calling thread's affinity and signal mask are left alone, and no device is probed. It fails if it
 * was started before with memory that will not do. */
int bora_eal_start(bool attach, enum bora_eal_memory memory, struct bora_error *error);

/* Whoever started it. */
bool bora_eal_is_running(void);

/* Fails like bora_fail(), adding the first error that DPDK logged on this thread since the lock
 * was taken. An application that started the EAL keeps its log, and nothing is added. */
int bora_eal_fail(struct bora_error *error, int code, const char *what);

/* Forgets that logged error, after a failure that has been dealt with. */
void bora_eal_clear_log_error(void);
