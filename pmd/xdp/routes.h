/* Asks the kernel's routing and neighbour tables. Control only. */
#pragma once

#include "pmd/os/interface.h"

struct bora_routes {
    struct mnl_socket *socket;
    const struct bora_interface *interface;
    uint32_t sequence;
};

/* After a failure they must still be closed. */
int bora_routes_open(struct bora_routes *routes, const struct bora_interface *interface,
                     struct bora_error *error);

/* Accepts zeroed ones. */
void bora_routes_close(struct bora_routes *routes);

/* The Ethernet address that the kernel would send a unicast datagram to, or 0 if it has none. The
 * neighbour is marked as in use, so the kernel goes on checking it as it would for a socket. */
uint64_t bora_routes_resolve(struct bora_routes *routes, uint32_t ip);
