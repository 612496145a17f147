/* One kernel socket of a udp: port. It receives one group, or what comes to one UDP port on the
 * interface, so a datagram's destination is known without asking the kernel. */
#pragma once

#include "pmd/os/interface.h"
#include "pmd/port/port.h"

union bora_sockaddr {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static inline struct sockaddr_in bora_udp_sockaddr(struct bora_address address)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons(address.port),
        .sin_addr.s_addr = htonl(address.ip),
    };
}

struct bora_udp_options {
    uint8_t multicast_ttl; /* 0 for the kernel's default */
    /* On loopback: a group's socket also receives what this host's programs send to the group
     * through other interfaces, if one of them has joined it there. It joins nothing there itself,
     * and gets nothing from another host. */
    bool hears_host_multicast;
    bool gro; /* the kernel may join datagrams: see receive.c */
};

/* Returns a non-blocking descriptor or a negative errno. A unicast address, which may be the
 * wildcard, is taken exclusively (-EADDRINUSE). A multicast one is joined, and shared with other
 * programs. */
int bora_udp_socket_open(const struct bora_interface *interface, union bora_sockaddr local,
                         struct bora_udp_options options, struct bora_error *error);

/* Takes a UDP port on behalf of an interface that need not exist, against every other reservation
 * with that name and every socket that is bound to no interface. Returns as above. */
int bora_udp_socket_reserve(const char *name, uint16_t udp_port, struct bora_error *error);

/* Whether the kernel's route to an address of the interface's family leaves from one of its own. */
bool bora_udp_routes_through(const struct bora_interface *interface, union bora_sockaddr to);
