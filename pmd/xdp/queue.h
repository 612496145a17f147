/* The data path of an xdp: port: some of the interface's AF_XDP sockets, and a queue of a udp: port
 * for what goes through the kernel. Of W queues, queue N reads sockets N, N + W and so on, and
 * sends on socket N. Queue 0 also receives from the kernel. */
#pragma once

#include "pmd/net/headers.h"
#include "pmd/net/rx_cache.h"
#include "pmd/os/read_section.h"
#include "pmd/xdp/next_hops.h"
#include "pmd/xdp/sockets.h"

/* Control writes, but for `used` in `next_hops`. Queues use `sockets` only inside their sections,
 * and the host's addresses only while that is not NULL. */
struct bora_xdp_shared {
    _Atomic(struct bora_xdp_sockets *) sockets; /* NULL while everything goes through the kernel */
    _Atomic uint32_t own_ip;                    /* relaxed: it guards no other data */
    struct bora_host host;
    struct bora_next_hops next_hops;
};

struct bora_xdp_queue {
    alignas(64) struct bora_queue base;
    struct bora_read_section section;
    struct bora_xdp_shared *shared;
    struct bora_queue *kernel;
    unsigned index;
    unsigned stride;    /* the number of queues */
    bora_time retry_at; /* of sending */

    /* As of entering the section. Without sockets they are 0. */
    uint32_t serial;
    struct bora_xdp_state *state;
    const _Atomic bool *link_up;
    unsigned socket_count;
    unsigned turn; /* the socket to be read first */
    struct bora_xdp_socket *sockets[BORA_XDP_QUEUES];

    /* Queue 0's. */
    bora_time kernel_due;
    bora_time kernel_late;
    bora_time kernel_busy_at;
    uint32_t caught_up;
    unsigned held_count; /* datagrams from the kernel, waiting for the sockets to empty */
    unsigned overtaken;  /* by how many bursts */
    struct bora_datagram held[BORA_BURST];

    struct bora_rx_cache rx_cache;
    struct bora_tx_cache tx_cache;
};

/* Sets up a zeroed queue; `base.fd` becomes an epoll instance, which must be given the queue's
 * sockets. After a failure (negative errno) the caller must still close that, unless it is
 * negative. */
int bora_xdp_queue_init(struct bora_xdp_queue *queue, struct bora_xdp_shared *shared,
                        const struct bora_port *kernel, unsigned index);
