/* An AF_XDP socket on each receive queue of an interface, and the filter
 * that feeds them. Control only.
 *
 * They are in copy mode. With zero copy the NIC would receive everything into Bora's buffers, and a
 * stopped process would cut the host off. */
#pragma once

#include "pmd/dpdk/xsk.h"
#include "pmd/xdp/filter.h"

/* Its queue's, and control's once the sockets have been closed. */
struct bora_xdp_socket {
    alignas(64) unsigned lent; /* mbufs that are out, as received buffers or as frames to send */
    struct bora_xsk xsk;       /* its pool outlasts it */
    struct bora_buffer_returns returns;
};

struct bora_xdp_sockets {
    struct bora_xdp_filter filter;
    uint32_t serial;      /* set by the port; tells these from earlier ones at the same address */
    _Atomic bool link_up; /* relaxed: it guards no other data */
    unsigned interface;
    unsigned interface_queues;
    unsigned count;  /* one socket for each of those queues, up to BORA_XDP_QUEUES */
    uint64_t missed; /* frames that have found a socket full */
    struct bora_xdp_socket each[BORA_XDP_QUEUES];
    struct bora_xdp_sockets *next; /* in the port's list of closed ones */
};

/* On failure nothing is left open. */
int bora_xdp_sockets_open(struct bora_xdp_sockets **opened, const struct bora_interface *interface,
                          const struct bora_port_config *config, struct bora_error *error);

/* Gives the interface back, once no queue uses the sockets. Mbufs that are out stay valid. */
void bora_xdp_sockets_close(struct bora_xdp_sockets *sockets);

/* After closing: whether every mbuf has come back. */
bool bora_xdp_sockets_are_idle(struct bora_xdp_sockets *sockets);
void bora_xdp_sockets_free(struct bora_xdp_sockets *sockets);

/* Updates `link_up` and `missed`. */
void bora_xdp_sockets_maintain(struct bora_xdp_sockets *sockets);
