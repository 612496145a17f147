/* Opens a NIC's filter to the groups that are joined, as narrowly as its driver can. The stack
 * drops whatever else gets through. For control. */
#pragma once

#include "pmd/net/set.h"

#include <rte_ether.h>

/* From the narrowest. A filter moves on when its way fails, as when a table is full, for good. */
enum bora_filter_way {
    BORA_FILTER_LIST,
    BORA_FILTER_ADDRESSES, /* each group as a further address of the NIC's own */
    BORA_FILTER_ALL_MULTICAST,
    BORA_FILTER_PROMISCUOUS,
    BORA_FILTER_NONE, /* the driver has no say in what arrives */
};

struct bora_mac_list {
    unsigned count;
    struct rte_ether_addr macs[BORA_SET_MAX + 1];
};

/* Zeroed at first. */
struct bora_multicast_filter {
    enum bora_filter_way way;
    struct bora_mac_list added; /* by BORA_FILTER_ADDRESSES */
};

/* `groups` holds IP addresses. The device must be running. */
void bora_multicast_filter_follow(struct bora_multicast_filter *filter, uint16_t device,
                                  const struct bora_set *groups);
