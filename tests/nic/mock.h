/* One NIC behind DPDK's ethdev calls, which behaves as the named driver's source says that it does.
 * Hold nic_lock() around any use of `nic` while a port is open. */
#pragma once

#include "tests/unit/pmd/frames.h"

#include <rte_ethdev.h>

#define NIC_SPEC "pci:0000:03:00.0,ip=192.0.2.1/24"
#define NIC_QUEUES 2
#define NIC_RING 1024
#define NIC_TABLE 64

struct nic_queue {
    struct rte_mempool *pool;
    struct rte_eth_rxconf conf;
    struct rte_mbuf *empty[NIC_RING];
    struct frame frames[8];
    unsigned arrived, shown; /* of `frames`; the driver sees only those that are shown */
    int fd;
    bool enabled;
    unsigned events, events_read;
};

struct rte_flow {
    bool used;
    uint16_t ethertype;
    uint32_t ip, mask;
    uint16_t udp_port, queue;
};

extern struct nic {
    const char *driver;
    char arguments[128];
    uint64_t mac;
    bool probed, started, isolated, cable, reported_link;
    bool link_masked; /* as ixgbe's interrupt is after a change */
    bool dead;        /* until it is reset or probed */
    bool hung;        /* the same, but only sending is affected */
    bool host_down;   /* a virtual function cannot be reset */
    bool host_silent; /* requests to it do not return */
    bool trusted, all_multicast;
    unsigned calls_waiting, gaps, starts, resets, probes;
    enum rte_eth_fc_mode pause;
    struct rte_eth_conf conf;
    uint64_t table[NIC_TABLE];
    struct rte_flow flows[16];
    struct nic_queue queues[NIC_QUEUES];
    struct rte_mbuf *held[NIC_RING]; /* in the transmit ring */
    unsigned held_count;
    uint64_t sent;
    unsigned datagrams; /* that have reached the wire */
    struct frame last_datagram;
    int kernel_fd; /* where the frames go that are left to the kernel */
} nic;

void nic_lock(void);
void nic_unlock(void);

/* These take the lock themselves. */
void nic_install(const char *driver);
void nic_plug(bool cable);
void nic_raise(enum rte_eth_event_type event);

/* A frame from the wire. Returns whether the NIC took it for DPDK. */
bool nic_receive(struct frame frame);

#define NIC(expression)                       \
    ({                                        \
        nic_lock();                           \
        __auto_type nic_value = (expression); \
        nic_unlock();                         \
        nic_value;                            \
    })
