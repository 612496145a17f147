/* What this process has borrowed from one neighbour: its regions, which control maps and unmaps,
 * and the tickets that queue 0 hands back. It outlives the neighbour until nothing is held. */
#pragma once

#include "pmd/os/read_section.h"
#include "pmd/port/external_buffer.h"
#include "pmd/port/pool.h"
#include "pmd/shm/descriptor.h"

struct bora_mapping {
    /* 0 unless it may be opened. Control's release covers `memory` and `size`. */
    _Atomic uint32_t region;
    /* Datagrams that name this slot. Queue 0's release pairs with control's acquire, so that
     * reading comes before unmapping. */
    _Atomic uint32_t holders;
    _Atomic bool opened; /* some datagram has got at it; relaxed */
    uint32_t mapped;     /* control's: the region that is there, or 0 */
    const uint8_t *memory;
    size_t size;
};

struct bora_borrower {
    unsigned ring_count;
    bool has_mapped; /* control's: false if there has never been a region to trim */
    /* Queue 0's. The last datagram that came before its region was mapped. */
    const struct bora_mapping *awaited; /* or NULL */
    uint32_t awaited_region;
    bora_time awaited_since;
    struct bora_borrowed_ring {
        struct bora_shm_returns *returns; /* which goes with the neighbour */
        uint32_t taken;                   /* these three are queue 0's */
        uint32_t returned;
        bool changed;
        struct bora_mapping mappings[BORA_SHM_SLOTS];
    } rings[];
};

/* The header of a pool's buffer, while its datagram has an external buffer. */
struct bora_borrowing {
    struct bora_buffer buffer;
    struct bora_shm_descriptor descriptor;
    struct bora_mapping *mapping;
    uint32_t ip; /* of the lender */
    unsigned ring;
};

_Static_assert(sizeof(struct bora_borrowing) <= BORA_POOL_HEADER, "it must fit");

/* Queue 0, while the neighbour is there. */
static inline void bora_borrower_return(struct bora_borrowed_ring *ring, uint8_t ticket)
{
    atomic_store_explicit(&ring->returns->tickets[ring->returned++ % BORA_SHM_TICKETS], ticket,
                          memory_order_relaxed);
    ring->changed = true;
}

/* Likewise. Shows the lender what has been taken and returned. */
void bora_borrower_publish(struct bora_borrower *borrower);

/* Queue 0. `change` is 1 or -1. */
static inline void bora_mapping_hold(struct bora_mapping *mapping, int change)
{
    uint32_t holders = atomic_load_explicit(&mapping->holders, memory_order_relaxed);
    atomic_store_explicit(&mapping->holders, holders + (uint32_t)change, memory_order_release);
}

/* The rest is for control. */

/* NULL if memory is short. */
struct bora_borrower *bora_borrower_create(const struct bora_ring_reader *readers,
                                           unsigned ring_count);

/* Maps a region that has been offered on the socket. -EAGAIN if none has, and -ECONNRESET if none
 * ever will. After any other failure the neighbour is asked for copies. */
int bora_borrower_receive_region(struct bora_borrower *borrower, int fd, struct bora_error *error);

/* Whether some datagram may still be waiting for its region. */
bool bora_borrower_is_awaited(const struct bora_borrower *borrower);

/* While the neighbour is there: unmaps the regions that it has retired. `section` is queue 0's. */
void bora_borrower_trim(struct bora_borrower *borrower, const struct bora_read_section *section);

/* Once it has gone: unmaps the regions that nothing is held in. True if none is left. */
bool bora_borrower_unmap_unheld(struct bora_borrower *borrower);

/* Unmaps everything. Accepts NULL. */
void bora_borrower_destroy(struct bora_borrower *borrower);
