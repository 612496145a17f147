/* A DPDK Ethernet device, set up and kept connected: raw frames, no protocol.
 *
 * Open, maintain and close are for one thread at a time. A queue may use the driver only between
 * bora_device_enter() and bora_device_leave(), and if the link is up or the device is running;
 * unless its driver, like af_xdp, keeps the rings until it is closed. */
#pragma once

#include "pmd/dpdk/eal.h"
#include "pmd/dpdk/mbufs.h"
#include "pmd/dpdk/quirks.h"
#include "pmd/dpdk/xsk.h"
#include "pmd/os/read_section.h"
#include "pmd/port/spec.h"

struct bora_device_queue {
    alignas(64) struct bora_read_section section;
    int fd;                /* polls readable when frames have come; -1 if the driver has none */
    int interrupt_fd;      /* a NIC's, behind `fd`; another after each start */
    bora_counter refusals; /* bursts that found the transmit ring full */
    struct rte_mempool *pool;
    struct bora_buffer_returns returns;
    struct bora_xsk xsk; /* if the device has `xsks` */
};

/* What a NIC has agreed to do. A virtual device is asked for none of it. */
struct bora_device_offloads {
    bool rx_checksum; /* UDP's, like the next */
    bool tx_checksum;
    bool rss;
    bool vlan_filter;
    bool rx_interrupts; /* the queues' descriptors work as pmd/dpdk/interrupt.h says */
    bool link_events;
};

/* What the thread that maintains a device has found. Other threads read a copy of it, through
 * pmd/dpdk/device_control.h. */
struct bora_device_status {
    bool link_up;
    uint32_t link_ups;
    uint64_t bits_per_second; /* of a NIC's link; 0 if unknown */
    uint64_t missed;          /* frames dropped before any queue saw them */
    uint64_t mac;
    struct bora_error trouble; /* a warning for the port to pass on; or empty */
    struct bora_error outage;  /* why a NIC cannot be set up again, while that lasts; or empty */
};

struct bora_device {
    /* What queues read in each burst. The plain fields change only while it is not running. */
    _Atomic bool link_up;
    _Atomic bool running; /* its rings can be polled, even without a link */
    uint32_t starts;
    uint16_t id;
    bool alters_frames; /* frames are sent through pmd/dpdk/offload.h */
    bool xsks;          /* its queues are AF_XDP sockets, and send through pmd/dpdk/xsk.h */
    bool tagged;
    uint16_t vlan;
    struct bora_device_offloads offloads;

    /* What the device is. Opening it sets these. */
    const struct bora_quirks *quirks;
    const char *driver_name; /* DPDK's */
    bool hardware;           /* on the PCI bus */
    uint32_t mtu;
    unsigned queue_count;
    unsigned interface; /* index of the kernel interface underneath, or 0 */
    int packet_fd;      /* an AF_PACKET socket that opens that interface to multicast, or -1 */
    int event_fd;       /* polls readable when bora_device_maintain() is due early; or -1 */

    /* Only for the drivers of pmd/dpdk/driver.h. */
    const struct bora_driver *driver;
    void *driver_state;
    bool may_sleep; /* some worker may sleep on a queue's descriptor */
    int node;
    char name[64]; /* DPDK's, once probed */

    struct bora_device_status status;
    struct bora_device_queue queues[BORA_MAX_QUEUES];
};

/* The device must not move afterwards. On failure nothing is left open. */
int bora_device_open(struct bora_device *device, const struct bora_spec *spec,
                     const struct bora_port_config *config, struct bora_error *error);
void bora_device_close(struct bora_device *device);

/* Updates `status`, and returns when to be called again. */
bora_time bora_device_maintain(struct bora_device *device, bora_time now);

static inline bool bora_device_link_up(const struct bora_device *device)
{
    /* Pairs with the release in bora_device_set_link(): the driver's rings are in place. */
    return atomic_load_explicit(&device->link_up, memory_order_acquire);
}

static inline bool bora_device_is_running(const struct bora_device *device)
{
    /* Pairs with the release in bora_device_set_running(), in the same way. */
    return atomic_load_explicit(&device->running, memory_order_acquire);
}

/* Returns whether the link is up. Leave in either case. */
static inline bool bora_device_enter(const struct bora_device *device,
                                     struct bora_device_queue *queue)
{
    bora_read_section_enter(&queue->section);
    return bora_device_link_up(device);
}

static inline void bora_device_leave(struct bora_device_queue *queue)
{
    bora_read_section_leave(&queue->section);
}
