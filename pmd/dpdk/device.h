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

/* Each queue's pool has this many mbufs beyond what the device itself can hold. */
#define BORA_MBUFS_SPARE 2048

struct bora_device_queue {
    alignas(64) struct bora_read_section section;
    int fd;                /* polls readable when frames have come; -1 if the driver has none */
    int interrupt_fd;      /* a NIC's, behind `fd`; another after each start */
    bora_counter refusals; /* bursts that found the transmit ring full */
    struct rte_mempool *pool;
    struct bora_buffer_returns returns;
    struct bora_xsk xsk; /* if the device has `xsks` */
};

struct bora_device;

/* What differs between drivers. All but `maintain` run under the EAL lock. */
struct bora_driver {
    unsigned held_mbufs;  /* most that one queue pair keeps to itself */
    bool rings_need_link; /* so the device never counts as running */
    bool page_each;       /* as in struct bora_mbufs_config */

    /* May be NULL. Checks what can be before the EAL starts, and sets `memory` and `node`. */
    int (*prepare)(struct bora_device *device, const struct bora_spec *spec,
                   struct bora_error *error);

    /* Gets the device from nothing to running, with the steps at the end of this file. */
    int (*open)(struct bora_device *device, const struct bora_spec *spec, struct bora_error *error);

    /* May be NULL. Follows the set-up of each receive queue. */
    void (*queue_ready)(struct bora_device *device, uint16_t index);

    /* Calls bora_device_set_link(), and returns when to be called again. */
    bora_time (*maintain)(struct bora_device *device, bora_time now);

    /* Undoes `open`, however far that got. */
    void (*close)(struct bora_device *device);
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

struct bora_device {
    _Atomic bool link_up;
    _Atomic bool running; /* its rings can be polled, even without a link */
    uint32_t starts;      /* changes only while it is not running */
    uint16_t id;
    bool alters_frames; /* sending takes pmd/dpdk/offload.h */
    bool xsks;          /* its queues are AF_XDP sockets, and send through pmd/dpdk/xsk.h */
    bool tagged;
    uint16_t vlan;
    struct bora_device_offloads offloads;
    uint32_t link_ups;        /* this and the next two are maintain's */
    uint64_t bits_per_second; /* of a NIC's link; 0 if unknown */
    uint64_t missed;          /* frames dropped before any queue saw them */
    uint32_t mtu;
    uint64_t mac;
    unsigned queue_count;

    const struct bora_driver *driver;
    void *driver_state;
    const struct bora_quirks *quirks;
    bool hardware; /* on the PCI bus */
    bool sleepers; /* some worker may sleep */
    enum bora_eal_memory memory;
    int node;
    int event_fd;              /* polls readable when upkeep is called for; or -1 */
    const char *driver_name;   /* DPDK's, once described */
    char name[64];             /* DPDK's, once probed */
    unsigned interface;        /* index of the kernel interface underneath, or 0 */
    int multicast_fd;          /* a packet socket that keeps its multicast filter open, or -1 */
    struct bora_error trouble; /* a warning from the driver's upkeep, for the port to pass on */
    struct bora_error outage;  /* why a NIC cannot be set up again, while that lasts; or empty */

    struct bora_device_queue queues[BORA_MAX_QUEUES];
};

/* The device must not move afterwards. On failure nothing is left open. */
int bora_device_open(struct bora_device *device, const struct bora_spec *spec,
                     const struct bora_port_config *config, struct bora_error *error);
void bora_device_close(struct bora_device *device);

/* Updates `link_up`, `link_ups` and `missed`, and returns when to be called again. */
static inline bora_time bora_device_maintain(struct bora_device *device, bora_time now)
{
    return device->driver->maintain(device, now);
}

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

/* For drivers. */

extern const struct bora_driver bora_driver_af_xdp;
extern const struct bora_driver bora_driver_memif;
extern const struct bora_driver bora_driver_pci;
extern const struct bora_driver bora_driver_xdp;

/* For both kinds of AF_XDP device. The second is their `maintain`. */
int bora_af_xdp_check_privilege(struct bora_error *error);
bora_time bora_af_xdp_watch(struct bora_device *device, bora_time now);

struct rte_eth_conf;
struct rte_eth_dev_info;
struct rte_eth_rxconf;

#define BORA_VDEV_DESCRIPTORS 1024

struct bora_device_rings {
    uint16_t rx_descriptors; /* the driver may round these */
    uint16_t tx_descriptors;
    uint32_t buffer_size;
    const struct rte_eth_rxconf *receiving; /* NULL for the driver's defaults */
};

int bora_device_probe(struct bora_device *device, const char *name, const char *arguments,
                      struct bora_error *error);
int bora_device_configure(struct bora_device *device, const struct bora_spec *spec,
                          struct bora_error *error);
int bora_device_start(struct bora_device *device, struct bora_error *error);

/* The two halves of bora_device_configure(). The first chooses the MTU. */
int bora_device_describe(struct bora_device *device, const struct bora_spec *spec,
                         struct rte_eth_dev_info *info, struct bora_error *error);
int bora_device_set_up(struct bora_device *device, const struct rte_eth_conf *conf,
                       struct bora_device_rings rings, struct bora_error *error);

/* A queue's pool, for a device that keeps `held` mbufs to itself. */
int bora_device_make_pool(struct bora_device *device, unsigned index, unsigned held,
                          uint32_t buffer_size, struct bora_error *error);

/* Undoes those steps, however far they got. The first keeps the pools, for another set-up. */
void bora_device_release(struct bora_device *device);
void bora_device_remove(struct bora_device *device);

/* With false, these return only when no queue is in a burst. Stopping takes the link down. */
void bora_device_set_running(struct bora_device *device, bool running);
void bora_device_set_link(struct bora_device *device, bool up);

/* Sets the link from the kernel's interface under a virtual device, else from the driver. Returns
 * when to look again. */
bora_time bora_device_watch_link(struct bora_device *device, bora_time now);

/* The same, and sets `missed` from the driver's statistics. */
bora_time bora_device_watch(struct bora_device *device, bora_time now);
