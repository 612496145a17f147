/* The record of what one queue has lent to one neighbour. It is private to the queue, so that a
 * neighbour's end releases exactly what it held. Nothing here waits or allocates. */
#pragma once

#include "pmd/port/external_buffer.h"
#include "pmd/shm/descriptor.h"

/* What a neighbour may hold of one queue: this many bytes, or this many buffers of any size. */
#define BORA_LENDER_BYTES (64u << 20)
#define BORA_LENDER_LEAST_BUFFERS 6

struct bora_lender {
    struct bora_shm_returns *returns;
    int fd; /* for offering regions; the link's */
    uint16_t ring;
    bool refused;
    bool corrupt; /* the neighbour has returned what it did not have */
    uint32_t lent;
    uint32_t returned;
    unsigned slots_used;
    uint64_t bytes;
    uint8_t free[BORA_SHM_TICKETS]; /* a stack, whose top is at `lent - returned` */
    uint32_t regions[BORA_SHM_SLOTS];
    bora_time lent_at[BORA_SHM_TICKETS]; /* by `lent`, going round */
    struct bora_ticket {
        struct bora_buffer *buffer; /* NULL while it is free */
        uint32_t size;
    } tickets[BORA_SHM_TICKETS];
};

void bora_lender_init(struct bora_lender *lender, struct bora_ring_header *ring, unsigned index,
                      int fd);

/* Releases all that is lent. Any thread, once the queue can no longer be using it. */
void bora_lender_close(struct bora_lender *lender);

/* Releases what the neighbour has returned. */
void bora_lender_reclaim(struct bora_lender *lender);

static inline unsigned bora_lender_out(const struct bora_lender *lender)
{
    return lender->lent - lender->returned;
}

static inline bool bora_lender_has_room(const struct bora_lender *lender, uint32_t size)
{
    unsigned out = bora_lender_out(lender);
    return out < BORA_LENDER_LEAST_BUFFERS ||
           (out < BORA_SHM_TICKETS && lender->bytes + size <= BORA_LENDER_BYTES);
}

/* When the oldest buffer that the neighbour has yet to look at was lent, or BORA_NEVER. */
static inline bora_time bora_lender_waiting_since(const struct bora_lender *lender)
{
    uint32_t taken = atomic_load_explicit(&lender->returns->taken, memory_order_relaxed);
    return taken == lender->lent ? BORA_NEVER : lender->lent_at[taken % BORA_SHM_TICKETS];
}

/* Given room. Fills in all but `udp_port`, and offers the region if it is new to the neighbour.
 * False if it cannot be offered. */
bool bora_lender_describe(struct bora_lender *lender, const struct bora_external_buffer *external,
                          struct bora_shm_descriptor *descriptor);

/* The descriptor that was made last has been sent. */
void bora_lender_note_sent(struct bora_lender *lender, const struct bora_external_buffer *external,
                           bora_time now);
