/* An AF_XDP socket on each receive queue of an interface, and the filter
 * that feeds them. Control only.
 *
 * They are in copy mode. With zero copy the NIC would receive everything into Bora's buffers, and a
 * stopped process would cut the host off. */
#pragma once

#include "pmd/dpdk/device.h"
#include "pmd/xdp/filter.h"

/* How many of a socket's mbufs are out, as received buffers or as frames to send. Its queue writes
 * this, and control once the sockets have been closed. */
struct bora_xdp_loans {
    alignas(64) unsigned count;
};

struct bora_xdp_sockets {
    struct bora_xdp_filter filter;
    uint32_t serial; /* the port's; tells these from earlier ones at the same address */
    unsigned interface_queues;
    unsigned count; /* one for each of those, up to BORA_XDP_QUEUES */
    bool has_device;
    struct bora_device device;
    struct bora_xdp_loans loans[BORA_XDP_QUEUES];
    struct rte_mempool *pools[BORA_XDP_QUEUES]; /* they outlast the device */
    struct bora_xdp_sockets *next;              /* the port's */
};

/* On failure nothing is left open. */
int bora_xdp_sockets_open(struct bora_xdp_sockets **opened, const struct bora_interface *interface,
                          const struct bora_port_config *config, struct bora_error *error);

/* Gives the interface back, once no queue uses the sockets. Mbufs that are out stay valid. */
void bora_xdp_sockets_close(struct bora_xdp_sockets *sockets);

/* After closing: whether every mbuf has come back. */
bool bora_xdp_sockets_are_idle(struct bora_xdp_sockets *sockets);
void bora_xdp_sockets_free(struct bora_xdp_sockets *sockets);

/* Follows the link. Returns how many frames have found a socket full. */
uint64_t bora_xdp_sockets_maintain(struct bora_xdp_sockets *sockets, bora_time now);
