/* One kernel socket of a udp: port. It is bound to the exact address that it receives for, unicast
 * or multicast, so a datagram's destination is known without asking the kernel. */
#pragma once

#include "pmd/interface.h"

#include <netinet/in.h>

static inline struct sockaddr_in bora_udp_sockaddr(struct bora_address address)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons(address.port),
        .sin_addr.s_addr = htonl(address.ip),
    };
}

/* Returns a non-blocking descriptor or a negative errno. A unicast address is taken exclusively
 * (-EADDRINUSE); a multicast one is joined, and shared with other programs. */
int bora_udp_socket_open(const struct bora_interface *interface, struct bora_address address,
                         struct bora_error *error);
