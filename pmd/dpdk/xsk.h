/* An AF_XDP socket whose memory is a pool of mbufs, one to a page.
 *
 * DPDK's driver attaches an XDP program of its own, and repeats its send call for as long as the
 * NIC is busy. So an xdp: port makes its own sockets, and vdev:net_af_xdp sends through this too.
 * Opening, borrowing and closing are for control, and the rest for the queue's thread. */
#pragma once

#include "pmd/dpdk/mbufs.h"
#include "pmd/port/port.h"

#define BORA_XSK_HELD_MBUFS (2048 + 1024 + 2048) /* in the fill, transmit and completion rings */
#define BORA_XSK_MTU 3438                        /* what a page holds beside the mbuf */

/* The kernel frees a queue or an XDP hook some milliseconds after its last user has gone. */
#define BORA_XSK_BUSY_TRIES 20
#define BORA_XSK_BUSY_WAIT_US 25000

/* For a failure to attach a program. It takes the interface's MTU. */
#define BORA_XSK_MTU_ADVICE                                                                        \
    "many drivers run XDP only with frames that fit a page, and the interface's MTU is %u: lower " \
    "it with 'ip link set DEV mtu 1500', or use udp:"

/* The kernel is the other side of both indices. */
struct bora_xsk_ring {
    _Atomic uint32_t *producer;
    _Atomic uint32_t *consumer;
    void *entries;
    uint32_t size;
    void *mapping; /* NULL if the ring is borrowed */
    size_t mapping_size;
};

struct bora_xsk {
    int fd;
    bool zero_copy;
    bool waiting; /* frames are in the transmit ring that the kernel has yet to take */
    bora_time retry_at;
    struct rte_mempool *pool;
    char *memory;
    struct bora_xsk_ring receive, fill, transmit, completion;
};

/* 0 if this process may use AF_XDP, or else a negative errno. */
int bora_xsk_check_privilege(struct bora_error *error);

/* In copy mode, on one queue of an interface. After a failure it must still be closed. */
int bora_xsk_open(struct bora_xsk *xsk, struct rte_mempool *pool, unsigned interface,
                  unsigned queue, struct bora_error *error);
void bora_xsk_close(struct bora_xsk *xsk);

/* Takes over the sending of a socket of DPDK's driver, which must then never send on it. It is not
 * closed, and cannot receive. */
int bora_xsk_borrow(struct bora_xsk *xsk, struct rte_mempool *pool, int fd, uint32_t transmit_size,
                    struct bora_error *error);

/* Frames that the kernel has dropped for want of room. Any thread. */
uint64_t bora_xsk_missed(const struct bora_xsk *xsk);

/* Like rte_eth_rx_burst and rte_eth_tx_burst, for at most BORA_BURST mbufs of the pool. */
unsigned bora_xsk_receive(struct bora_xsk *xsk, struct rte_mbuf **mbufs, unsigned room);
unsigned bora_xsk_transmit(struct bora_xsk *xsk, struct rte_mbuf **mbufs, unsigned count);

/* Offers the waiting frames again. If the link is down, they will never be delivered. */
void bora_xsk_retry(struct bora_xsk *xsk, bool link_up, bora_time now);

/* When bora_xsk_retry() is due. */
static inline bora_time bora_xsk_deadline(const struct bora_xsk *xsk)
{
    return xsk->waiting ? xsk->retry_at : BORA_NEVER;
}
