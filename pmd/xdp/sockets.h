/* An AF_XDP socket on each receive queue of an interface, through DPDK's driver, and the filter
 * that feeds them. Control only.
 *
 * They are in copy mode. With zero copy the NIC would receive everything into Bora's buffers, and a
 * stopped process would cut the host off. */
#pragma once

#include "pmd/dpdk/device.h"
#include "pmd/xdp/filter.h"

struct bora_xdp_sockets {
    struct bora_xdp_filter filter;
    unsigned interface_queues;
    unsigned count;      /* one for each of those, up to BORA_XDP_QUEUES */
    unsigned per_device; /* all of them, or one */
    unsigned device_count;
    struct bora_device devices[BORA_XDP_QUEUES];
};

/* On zeroed memory, which must not move. After a failure they must still be closed. */
int bora_xdp_sockets_open(struct bora_xdp_sockets *sockets, const struct bora_interface *interface,
                          const struct bora_port_config *config, struct bora_error *error);
void bora_xdp_sockets_close(struct bora_xdp_sockets *sockets);

/* Follows the link. Returns how many frames have found a socket full. */
uint64_t bora_xdp_sockets_maintain(struct bora_xdp_sockets *sockets, uint64_t now);
