/* The data path of a DPDK port: one RX/TX queue pair joined to one lane of the stack. */
#pragma once

#include "pmd/bell.h"
#include "pmd/dpdk/interrupt.h"
#include "pmd/net/stack.h"

/* How a queue's spare mbufs are shared out. Past the last limit frames are dropped, so what is left
 * is always there for the next burst and for sending. */
#define BORA_ETHDEV_LENT_MOST (BORA_DEVICE_SPARE_MBUFS - 8 * BORA_BURST)
#define BORA_ETHDEV_LENT_SCARCE (BORA_ETHDEV_LENT_MOST - BORA_BURST)
#define BORA_ETHDEV_LENT_PLENTY 1024

/* Makes a received mbuf the datagram's buffer. `lent` counts those that are out, and this one. */
static inline void bora_ethdev_lend(struct rte_mbuf *mbuf, unsigned lent,
                                    struct bora_datagram *datagram)
{
    datagram->buffer = bora_mbuf_buffer(mbuf);
    /* Relaxed: no other thread knows of the buffer yet. */
    atomic_store_explicit(&datagram->buffer->references, 1, memory_order_relaxed);
    datagram->supply = lent <= BORA_ETHDEV_LENT_PLENTY   ? BORA_SUPPLY_PLENTY
                       : lent <= BORA_ETHDEV_LENT_SCARCE ? BORA_SUPPLY_SCARCE
                                                         : BORA_SUPPLY_RESERVE;
}

struct bora_ethdev_queue {
    alignas(64) struct bora_queue base;
    const struct bora_device *device;
    struct bora_device_queue *ring;
    struct bora_lane *lane;
    uint16_t index;
    unsigned lent; /* received mbufs that have not been collected yet */
    uint64_t polled_at;
    struct bora_interrupt interrupt;
    struct bora_bell *bell;
};

/* `bell` is queue 0's, which the others ring when they hand it work; or NULL if it never waits on a
 * descriptor. */
void bora_ethdev_queue_init(struct bora_ethdev_queue *queue, struct bora_device *device,
                            struct bora_lane *lane, uint16_t index, struct bora_bell *bell);

/* Queue 0's last act: tells switches that the port's groups are no longer wanted. */
void bora_ethdev_queue_leave_groups(struct bora_ethdev_queue *queue);
