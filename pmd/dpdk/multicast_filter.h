/* Opens a NIC's filter to the groups that are joined, as narrowly as its driver can. The stack
 * drops whatever else gets through. For the thread that maintains the device, while that is
 * running. */
#pragma once

#include "pmd/dpdk/device.h"
#include "pmd/net/set.h"

#include <rte_ether.h>

/* From the narrowest. When a mode fails, as when a table is full, the filter moves to the next for
 * good. */
enum bora_filter_mode {
    BORA_FILTER_LIST,
    BORA_FILTER_ADDRESSES, /* each group as a further address of the NIC's own */
    BORA_FILTER_ALL_MULTICAST,
    BORA_FILTER_PROMISCUOUS,
    BORA_FILTER_NONE,   /* the driver has no say in what arrives */
    BORA_FILTER_KERNEL, /* the kernel also drives the NIC, and keeps its filter */
};

struct bora_mac_list {
    unsigned count;
    struct rte_ether_addr macs[BORA_SET_MAX + 1];
};

/* Zeroed at first. */
struct bora_multicast_filter {
    enum bora_filter_mode mode;
    bool settled;                /* the NIC has been given `wanted` */
    bool overflowed;             /* a virtual function's table has been full */
    struct bora_mac_list wanted; /* oldest first, so that a full table keeps discovery's group */
    struct bora_mac_list added;  /* one at a time */
};

/* After each start of the device. */
void bora_multicast_filter_reset(struct bora_multicast_filter *filter,
                                 const struct bora_device *device);

/* `groups` holds IP addresses, and may be changing. If some may go unheard, the device's `trouble`
 * says so. */
void bora_multicast_filter_follow(struct bora_multicast_filter *filter, struct bora_device *device,
                                  const struct bora_set *groups);
