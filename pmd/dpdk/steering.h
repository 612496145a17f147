/* rte_flow rules, which have a device put the datagrams for an address on one queue. They only save
 * a hand-over, so a rule that the device refuses is simply done without. For control. */
#pragma once

#include "pmd/dpdk/device.h"

#define BORA_STEERING_RULES 256

struct bora_steering_rule {
    struct bora_address to;
    struct rte_flow *flow;
};

/* A zeroed one has no rules, and takes none. */
struct bora_steering {
    bool available;
    bool rest_to_first; /* what no rule matches lands on queue 0, which then needs none */
    uint16_t device;
    uint32_t own_ip;
    unsigned count;
    struct bora_steering_rule rules[BORA_STEERING_RULES];
};

/* Finds out whether a running device takes rules. If so it stops spreading the rest, which is all
 * queue 0's business, over the queues. */
void bora_steering_open(struct bora_steering *steering, const struct bora_device *device,
                        uint32_t own_ip);

/* `to` is a group, or with no `ip` a unicast UDP port. The first rule for an address stands. */
void bora_steering_add(struct bora_steering *steering, struct bora_address to, unsigned queue);
void bora_steering_remove(struct bora_steering *steering, struct bora_address to);

void bora_steering_close(struct bora_steering *steering);
