/* rte_flow rules, which have a device put the datagrams for an address on one queue. They only save
 * passing datagrams between workers, so a rule that the device refuses is simply done without. For
 * the thread that maintains the device, while that is running.
 *
 * A NIC that the kernel also drives gives Bora only what a rule matches, and the kernel the rest.
 * There the port's own address has a rule, and what is not addressed to it has one only while the
 * kernel has no use for its interface. */
#pragma once

#include "pmd/dpdk/device.h"

#define BORA_STEERING_RULES 256

struct bora_steering_request {
    struct bora_address to; /* a group, or with no `ip` a unicast UDP port */
    unsigned queue;
};

struct bora_steering_requests {
    unsigned count;
    struct bora_steering_request list[BORA_STEERING_RULES];
};

struct bora_steering {
    const struct bora_device *device;
    bool available;
    bool rest_to_first; /* what no rule matches lands on queue 0, which then needs none */
    bool shared;        /* with a kernel that uses its interface */
    uint32_t own_ip;
    struct rte_flow *own, *arp, *multicast; /* on a NIC that the kernel also drives */
    struct bora_steering_requests tried;
    struct rte_flow *flows[BORA_STEERING_RULES]; /* for each of those; NULL if it was refused */
};

/* After each start of the device; earlier rules are forgotten. Finds out whether it takes rules. If
 * so it stops spreading the rest, which is all queue 0's business, over the queues. It fails only
 * if the device would receive nothing. */
int bora_steering_open(struct bora_steering *steering, const struct bora_device *device,
                       uint32_t own_ip, struct bora_error *error);

/* Makes and removes rules to suit. */
void bora_steering_follow(struct bora_steering *steering,
                          const struct bora_steering_requests *steered);

/* Looks whether the kernel has begun or ceased to use its interface. If so it returns true, and
 * bora_steering_follow() must be called again. */
bool bora_steering_follow_kernel(struct bora_steering *steering);

void bora_steering_close(struct bora_steering *steering);

/* The index of an address's request, or -1. */
int bora_steering_find(const struct bora_steering_requests *steered, struct bora_address to);
