/* The inside of pmd/dpdk/device.h: what Bora does for each family of DPDK drivers, and the steps in
 * device.c that the families share. For the thread that opens or maintains the device. Those that
 * return int give 0 or a negative errno. */
#pragma once

#include "pmd/dpdk/device.h"

/* What differs between drivers. All but `maintain` run under the EAL lock. */
struct bora_driver {
    unsigned held_mbufs;  /* most that one queue pair keeps to itself */
    bool rings_need_link; /* so the device never counts as running */
    bool page_each;       /* as in struct bora_mbufs_config */

    /* May be NULL. Checks what can be before the EAL starts, and sets `memory` and the device's
     * `node`. */
    int (*prepare)(struct bora_device *device, const struct bora_spec *spec,
                   enum bora_eal_memory *memory, struct bora_error *error);

    /* Gets the device from nothing to running, with the steps at the end of this file. */
    int (*open)(struct bora_device *device, const struct bora_spec *spec, struct bora_error *error);

    /* May be NULL. Follows the set-up of each receive queue. */
    void (*queue_ready)(struct bora_device *device, uint16_t index);

    /* Calls bora_device_set_link(), and returns when to be called again. */
    bora_time (*maintain)(struct bora_device *device, bora_time now);

    /* Undoes `open`, however far that got. */
    void (*close)(struct bora_device *device);
};

extern const struct bora_driver bora_driver_af_xdp;
extern const struct bora_driver bora_driver_memif;
extern const struct bora_driver bora_driver_pci;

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

/* Undoes those steps, however far they got. The first keeps the pools, for another set-up. */
void bora_device_release(struct bora_device *device);
void bora_device_remove(struct bora_device *device);

/* With false, these return only when no queue is in a burst. Stopping takes the link down. */
void bora_device_set_running(struct bora_device *device, bool running);
void bora_device_set_link(struct bora_device *device, bool up);

/* Sets the link from the kernel's interface under a virtual device, else from the driver. Returns
 * when to look again. */
bora_time bora_device_watch_link(struct bora_device *device, bora_time now);
