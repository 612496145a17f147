/* The search for the largest datagram that one path carries, after RFC 8899. It says what size to
 * probe next, and is told what became of each probe. It needs no ICMP. Pure. */
#pragma once

#include "engine/protocol/destination.h"

struct bora_path_mtu {
    uint16_t size;      /* what may be sent: the base size, or one that a probe has shown */
    uint16_t ceiling;   /* what the port can send */
    uint16_t too_large; /* the least that is known not to pass; above the ceiling if none is */
    uint16_t lost_size; /* probes of this size have been lost so many times in a row */
    uint8_t losses;
    bool confirmed;  /* a probe of `size` has passed */
    bool too_narrow; /* not even the base size passes */
    bool in_doubt;   /* `size` is to be probed again */
    bool may_grow;   /* and so is the next size up */
};

/* For a zeroed search, and whenever the port's MTU may have changed. */
void bora_path_mtu_limit(struct bora_path_mtu *mtu, uint16_t ceiling);

/* 0 if there is nothing to find out. */
uint16_t bora_path_mtu_next(const struct bora_path_mtu *mtu);

void bora_path_mtu_passed(struct bora_path_mtu *mtu, uint16_t size);
void bora_path_mtu_lost(struct bora_path_mtu *mtu, uint16_t size);

/* For when even a small probe was lost, so that the latest losses say nothing about size. */
static inline void bora_path_mtu_forget_losses(struct bora_path_mtu *mtu)
{
    mtu->losses = 0;
}
