/* What the kernel knows of its network interfaces. These make system calls. */
#pragma once

#include "pmd/subnet.h"

#include <net/if.h>

struct bora_interface {
    char name[IF_NAMESIZE];
    unsigned index;
    struct bora_subnet subnet; /* its first IPv4 address */
    uint32_t mtu;
    bool loopback;
    bool multicast;
};

/* Finds an interface that has an IPv4 address. "auto" is the first that is running, carries
 * multicast and is not loopback. -ENODEV, -EADDRNOTAVAIL. */
int bora_interface_find(const char *name, struct bora_interface *interface,
                        struct bora_error *error);

/* Whether it exists, is up and has a carrier. */
bool bora_interface_is_running(unsigned index);

/* 0 if the interface does not exist. */
uint32_t bora_interface_mtu(unsigned index);

bool bora_interface_is_ethernet(unsigned index);

/* The first two include the combined ones. A driver that does not say has one each way. */
struct bora_interface_queues {
    unsigned receive;
    unsigned transmit;
    unsigned combined;
};

struct bora_interface_queues bora_interface_queues(unsigned index);

/* In bits per second; 0 if it is unknown or the link is virtual. Some drivers take milliseconds to
 * answer, so ask only when the link comes up. */
uint64_t bora_interface_speed(unsigned index);
