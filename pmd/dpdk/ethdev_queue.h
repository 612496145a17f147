/* The data path of a DPDK port: one RX/TX queue pair joined to one queue of the IP stack. */
#pragma once

#include "pmd/dpdk/interrupt.h"
#include "pmd/net/stack.h"
#include "pmd/os/wakeup.h"

struct bora_ethdev_queue {
    alignas(64) struct bora_queue base;

    /* What every poll reads, and the start of the burst, share a cache line. */
    alignas(64) struct bora_device *device;
    struct bora_device_queue *ring;
    struct bora_stack_queue *ip_stack;
    uint16_t index;
    bool has_interrupt;
    unsigned lent; /* received mbufs that have not been collected yet */
    bora_time polled_at;
    struct rte_mbuf *burst[BORA_BURST]; /* from the driver or for it, within one operation */

    uint32_t starts;       /* the device's, as last seen */
    bora_time packets_due; /* when to read the packet socket; BORA_NEVER without one */
    struct bora_interrupt interrupt;
    struct bora_wakeup *wakeup;
};

/* `wakeup` is queue 0's, which the others signal when they hand it work; or NULL if it never waits
 * on a descriptor. */
void bora_ethdev_queue_init(struct bora_ethdev_queue *queue, struct bora_device *device,
                            struct bora_stack_queue *ip_stack, uint16_t index,
                            struct bora_wakeup *wakeup);

/* Queue 0's last act: tells switches that the port's groups are no longer wanted. */
void bora_ethdev_queue_leave_groups(struct bora_ethdev_queue *queue);
