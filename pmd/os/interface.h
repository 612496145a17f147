/* What the kernel knows of its network interfaces. These make system calls. */
#pragma once

#include "pmd/os/error.h"
#include "pmd/os/subnet.h"

#include <net/if.h>
#include <netinet/in.h>

struct bora_interface_address {
    union {
        struct in6_addr ip6;
        uint32_t ip; /* host byte order */
    };
    unsigned prefix_length;
};

struct bora_interface {
    char name[IF_NAMESIZE];
    unsigned index; /* 0 if there is no such interface */
    uint32_t mtu;
    uint64_t mac;
    bool loopback;
    bool multicast;
    bool up;      /* as its administrator has set it */
    bool running; /* and it has a carrier */
    sa_family_t family;
    unsigned address_count;
    /* Those of `family` that can be used, best first. */
    struct bora_interface_address addresses[BORA_MAX_ADDRESSES];
    struct bora_subnet subnet; /* of the first, if that is IPv4 */
};

/* Describes an interface, which need not exist or have an address. With AF_UNSPEC its family is
 * IPv6 only if it has such addresses and no IPv4 one.
 *
 * `last` is the index that was found before, or 0. While no interface has the name, that one is
 * taken, since it has been renamed. "auto" is an interface that is running, carries multicast, has
 * an address and is not loopback: `last` if it will do, and otherwise the first. */
int bora_interface_read(const char *name, sa_family_t family, unsigned last,
                        struct bora_interface *interface, struct bora_error *error);

/* 0 if the interface that was read for `name` and `family` has an address. Otherwise -ENODEV or
 * -EADDRNOTAVAIL, with the cause and the remedy. */
int bora_interface_explain(const char *name, sa_family_t family,
                           const struct bora_interface *interface, struct bora_error *error);

/* Reads and explains an interface that must have an IPv4 address now. */
int bora_interface_find(const char *name, struct bora_interface *interface,
                        struct bora_error *error);

/* Whether one of its subnets has the address, which is of its family. */
bool bora_interface_is_on_link(const struct bora_interface *interface,
                               const struct bora_interface_address *address);

/* The IFF_* flags as the administrator has set them; 0 if there is no such interface. */
unsigned bora_interface_flags(unsigned index);

/* Whether it exists, is up and has a carrier. */
bool bora_interface_is_running(unsigned index);

/* 0 if the interface does not exist. */
uint32_t bora_interface_mtu(unsigned index);

bool bora_interface_is_ethernet(unsigned index);

/* `receive` and `transmit` include the combined queues. A driver that does not say has one each
 * way. */
struct bora_interface_queues {
    unsigned receive;
    unsigned transmit;
    unsigned combined;
};

struct bora_interface_queues bora_interface_queues(unsigned index);

/* In bits per second; 0 if it is unknown or the link is virtual. Some drivers take milliseconds to
 * answer, so ask only when the link comes up. */
uint64_t bora_interface_speed(unsigned index);
