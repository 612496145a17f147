/* What pci.c, which sets a NIC up, shares with nic_watch.c, which keeps it running. */
#pragma once

#include "pmd/dpdk/driver.h"

/* From the mildest. */
enum bora_nic_recovery {
    BORA_NIC_NOTHING,
    BORA_NIC_RESTART, /* empties its rings */
    BORA_NIC_RESET,
    BORA_NIC_PROBE, /* gives it up, and takes it anew */
};

struct bora_nic {
    struct bora_spec spec;
    const char *key; /* the driver key from its quirks, once the driver is known */

    /* DPDK's threads set these and then write to `event_fd`. Relaxed: they guard no other data. */
    _Atomic bool was_reset;
    _Atomic bool was_removed;
    _Atomic unsigned link_events;

    /* The rest is nic_watch.c's. */
    enum bora_nic_recovery needs;
    bool just_started;
    bora_time retry_at; /* the NIC is left alone until then */
    bora_time statistics_at;
    uint64_t missed; /* this and the next two as last read */
    uint64_t sent;
    uint64_t refusals;
    unsigned stalled_checks;
};

/* Stops the NIC, applies the recovery and starts it. If that fails it stays stopped. The queues
 * keep their pools and descriptors. Not under the EAL lock. */
int bora_nic_recover(struct bora_device *device, enum bora_nic_recovery recovery,
                     struct bora_error *error);

/* The driver's `maintain`. It can take seconds. */
bora_time bora_nic_watch(struct bora_device *device, bora_time now);
