/* An eventfd that wakes a thread sleeping on a device's descriptor, for work that other threads
 * have published. Signalling makes a system call only if the sleeper has armed it. */
#pragma once

#include "pmd/os/error.h"

#include <stdalign.h>
#include <stdatomic.h>

struct bora_wakeup {
    alignas(64) _Atomic int armed;
    int event_fd;
    int fd; /* polls readable when the device's does, or after a signal */
};

/* On failure it must still be closed. */
int bora_wakeup_open(struct bora_wakeup *wakeup, int device_fd, struct bora_error *error);
void bora_wakeup_close(struct bora_wakeup *wakeup);

/* The sleeper, before its last look for work. */
void bora_wakeup_arm(struct bora_wakeup *wakeup);

/* Any thread, after publishing work. */
void bora_wakeup_signal(struct bora_wakeup *wakeup);
