/* What two processes exchange to lend buffers. Each ring has its own slots and tickets.
 *
 * The lender passes a region's file over the link's second socket, once, and names a slot for it.
 * A record for address 0 then starts with a descriptor, and the datagram follows. The borrower
 * hands the descriptor's ticket back when it is done. No count is shared, so either can die or lie
 * without harm to the other's records. */
#pragma once

#include "pmd/shm/ring.h"

#define BORA_SHM_SLOTS 256
#define BORA_SHM_TICKETS 256

struct bora_shm_region_offer {
    uint32_t region;
    uint16_t ring;
    uint16_t slot;
};

struct bora_shm_descriptor {
    uint32_t region;
    uint32_t offset;
    uint32_t size;
    uint16_t udp_port; /* the datagram's destination */
    uint8_t slot;
    uint8_t ticket;
};

/* The borrower writes it, in the page at the start of the ring. Its counts wrap around. */
struct bora_shm_returns {
    _Atomic uint32_t taken;    /* descriptors that it has dealt with or kept; only advice */
    _Atomic uint32_t returned; /* its release covers `tickets`, and all reading of their bytes */
    _Atomic uint32_t refuses;  /* it could not map a region, and wants copies; relaxed */
    _Atomic uint8_t tickets[BORA_SHM_TICKETS]; /* by `returned`, going round */
    _Atomic uint32_t unmapped[BORA_SHM_SLOTS]; /* the region that last left each slot; relaxed */
};

_Static_assert(sizeof(struct bora_ring_header) + sizeof(struct bora_shm_returns) <=
                   BORA_RING_HEADER,
               "they share a page");

static inline struct bora_shm_returns *bora_shm_returns_of(struct bora_ring_header *ring)
{
    return (struct bora_shm_returns *)(ring + 1);
}
