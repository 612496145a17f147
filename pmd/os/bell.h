/* Wakes a thread that sleeps on a device's descriptor, for work that other threads have published.
 * Ringing makes a system call only if the sleeper has said that it is about to sleep. */
#pragma once

#include "pmd/os/error.h"

#include <stdalign.h>
#include <stdatomic.h>

struct bora_bell {
    alignas(64) _Atomic int listening;
    int event_fd;
    int fd; /* polls readable when the device's does, or the bell has rung */
};

/* On failure it must still be closed. */
int bora_bell_open(struct bora_bell *bell, int device_fd, struct bora_error *error);
void bora_bell_close(struct bora_bell *bell);

/* The sleeper, before its last look for work. */
void bora_bell_listen(struct bora_bell *bell);

/* Any thread, after publishing work. */
void bora_bell_ring(struct bora_bell *bell);
