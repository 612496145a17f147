#include "pmd/shm/lender.h"

#include "pmd/os/inlining.h"
#include "pmd/os/unix_socket.h"
#include "pmd/port/region.h"

#include <errno.h>

void bora_lender_init(struct bora_lender *lender, struct bora_ring_header *ring, unsigned index,
                      int fd)
{
    *lender = (struct bora_lender){
        .returns = bora_shm_returns_of(ring), .fd = fd, .ring = (uint16_t)index};
    for (unsigned ticket = 0; ticket < BORA_SHM_TICKETS; ticket++)
        lender->free[ticket] = (uint8_t)ticket;
}

void bora_lender_close(struct bora_lender *lender)
{
    for (unsigned ticket = 0; ticket < BORA_SHM_TICKETS; ticket++)
        if (lender->tickets[ticket].buffer)
            bora_buffer_release(lender->tickets[ticket].buffer);
}

void bora_lender_reclaim(struct bora_lender *lender)
{
    struct bora_shm_returns *returns = lender->returns;
    lender->refused |= atomic_load_explicit(&returns->refuses, memory_order_relaxed) != 0;
    /* Pairs with the release in bora_borrower_publish(). */
    uint32_t returned = atomic_load_explicit(&returns->returned, memory_order_acquire);
    while (lender->returned != returned) {
        uint8_t number = atomic_load_explicit(
            &returns->tickets[lender->returned % BORA_SHM_TICKETS], memory_order_relaxed);
        struct bora_ticket *ticket = &lender->tickets[number];
        if (!ticket->buffer) {
            lender->corrupt = true;
            return;
        }
        bora_buffer_release(ticket->buffer);
        ticket->buffer = NULL;
        lender->bytes -= ticket->size;
        lender->returned++;
        lender->free[bora_lender_out(lender)] = number;
    }
}

static bool is_vacant(const struct bora_lender *lender, unsigned slot)
{
    return atomic_load_explicit(&lender->returns->unmapped[slot], memory_order_relaxed) ==
           lender->regions[slot];
}

/* Returns its slot, or BORA_SHM_SLOTS. */
BORA_NOINLINE static unsigned offer(struct bora_lender *lender, const struct bora_region *region)
{
    unsigned slot = 0;
    while (slot < lender->slots_used && !is_vacant(lender, slot))
        slot++;
    if (slot == BORA_SHM_SLOTS)
        return slot;
    struct bora_shm_region_offer message = {region->id, lender->ring, (uint16_t)slot};
    if (bora_send_with_fd(lender->fd, &message, sizeof message, region->fd) < 0) {
        /* A version that cannot borrow has closed the socket unseen. */
        lender->refused |= errno == EPIPE || errno == ECONNRESET;
        return BORA_SHM_SLOTS;
    }
    lender->regions[slot] = region->id;
    lender->slots_used += slot == lender->slots_used;
    return slot;
}

bool bora_lender_describe(struct bora_lender *lender, const struct bora_external_buffer *external,
                          struct bora_shm_descriptor *descriptor)
{
    const struct bora_region *region = bora_region_of(external->buffer);
    unsigned slot = 0;
    while (slot < lender->slots_used && lender->regions[slot] != region->id)
        slot++;
    if (slot == lender->slots_used && (slot = offer(lender, region)) == BORA_SHM_SLOTS)
        return false;
    descriptor->region = region->id;
    descriptor->offset = (uint32_t)(external->bytes - region->memory);
    descriptor->size = external->size;
    descriptor->slot = (uint8_t)slot;
    descriptor->ticket = lender->free[bora_lender_out(lender)];
    return true;
}

void bora_lender_note_sent(struct bora_lender *lender, const struct bora_external_buffer *external,
                           bora_time now)
{
    bora_buffer_retain(external->buffer);
    lender->tickets[lender->free[bora_lender_out(lender)]] =
        (struct bora_ticket){external->buffer, external->size};
    lender->lent_at[lender->lent++ % BORA_SHM_TICKETS] = now;
    lender->bytes += external->size;
}
