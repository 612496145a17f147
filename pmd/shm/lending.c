#include "pmd/shm/lending.h"

#include "pmd/os/inlining.h"
#include "pmd/port/region.h"

#define RECLAIM_PERIOD_NS BORA_MILLISECOND
#define LONGEST_PAUSE_NS BORA_SECOND

static void reclaim_from(struct bora_shm_queue *queue, struct bora_neighbour *neighbour)
{
    struct bora_lender *lender = &neighbour->lenders[queue->index];
    bora_lender_reclaim(lender);
    if (lender->corrupt)
        bora_shm_mark_corrupt(queue, neighbour);
    if (bora_lender_out(lender) && bora_is_never(queue->reclaim_at)) {
        queue->reclaim_at = bora_after(queue->now, RECLAIM_PERIOD_NS);
        queue->timed_work_at = bora_earlier(queue->reclaim_at, queue->timed_work_at);
    }
}

void bora_shm_reclaim(struct bora_shm_queue *queue)
{
    queue->reclaim_at = BORA_NEVER;
    BORA_SHM_EACH_NEIGHBOUR(neighbour, queue->shared) {
        if (neighbour->lenders && bora_lender_out(&neighbour->lenders[queue->index]))
            reclaim_from(queue, neighbour);
    }
}

/* A neighbour that keeps what it has been lent is sent copies. One that has not read it yet is
 * waited for, as a full ring is. After that it is assumed to have stopped, and nothing large is
 * copied for it. */
BORA_NOINLINE static enum bora_external_send handle_full(struct bora_shm_queue *queue,
                                                         struct bora_neighbour *neighbour,
                                                         const struct bora_frame *frame,
                                                         uint32_t size)
{
    const struct bora_lender *lender = &neighbour->lenders[queue->index];
    struct bora_ring_writer *writer = &neighbour->link.writers[queue->index];
    bora_time since = bora_lender_waiting_since(lender);
    bool behind = !bora_is_never(since);
    if (behind && bora_shm_may_hold_back(queue, frame, since))
        return BORA_EXTERNAL_FULL;
    bool stopped =
        behind || (!bora_ring_has_room(writer, 1) &&
                   !bora_shm_may_hold_back(queue, frame, bora_ring_waiting_since(writer)));
    if (!stopped || size <= BORA_RING_MAX_DATAGRAM)
        return BORA_EXTERNAL_DECLINED;
    bora_shm_count(queue, BORA_PORT_SHM_RING_FULL, 1);
    return BORA_EXTERNAL_TAKEN;
}

static enum bora_external_send lend(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                                    const struct bora_frame *frame,
                                    const struct bora_external_buffer *external)
{
    struct bora_lender *lender = &neighbour->lenders[queue->index];
    if (!bora_lender_has_room(lender, external->size))
        reclaim_from(queue, neighbour);
    if (lender->refused || lender->corrupt)
        return BORA_EXTERNAL_DECLINED;
    if (!bora_lender_has_room(lender, external->size))
        return handle_full(queue, neighbour, frame, external->size);

    struct {
        struct bora_shm_descriptor descriptor;
        uint8_t datagram[BORA_MAX_DATAGRAM_WITH_EXTERNAL];
    } record;
    if (!bora_lender_describe(lender, external, &record.descriptor))
        return BORA_EXTERNAL_DECLINED;
    record.descriptor.udp_port = frame->to.port;
    memcpy(record.datagram, frame->data, frame->size);
    struct bora_ring_writer *writer = &neighbour->link.writers[queue->index];
    if (!bora_ring_put(writer, (struct bora_address){.port = frame->from_port},
                       (struct bora_address){0}, &record, sizeof record.descriptor + frame->size,
                       queue->now))
        return handle_full(queue, neighbour, frame, external->size);
    bora_shm_link_notify(&neighbour->link, writer, queue->now);

    /* Nobody is waiting for the records, so they are updated after sending. */
    bora_lender_note_sent(lender, external, queue->now);
    bora_shm_count(queue, BORA_PORT_SHM_TX_DATAGRAMS, 1);
    bora_shm_count(queue, BORA_PORT_SHM_LENT, 1);
    reclaim_from(queue, neighbour);
    return BORA_EXTERNAL_TAKEN;
}

BORA_HOT_PATH enum bora_external_send
bora_shm_send_external(struct bora_queue *base, const struct bora_frame *frame,
                       const struct bora_external_buffer *external, bora_time now)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    enum bora_external_send result = BORA_EXTERNAL_DECLINED;
    queue->now = now;
    bora_read_section_enter(&queue->section);
    struct bora_neighbour *neighbour = bora_shm_find(queue->shared, frame->to.ip);
    if (neighbour && neighbour->lenders && bora_region_of(external->buffer)->id)
        result = lend(queue, neighbour, frame, external);
    bora_read_section_leave(&queue->section);
    if (result == BORA_EXTERNAL_DECLINED)
        bora_shm_count(queue, BORA_PORT_SHM_NOT_LENT, 1);
    return result;
}

static bool is_mapped(const struct bora_mapping *mapping, uint32_t region)
{
    return atomic_load_explicit(&mapping->region, memory_order_relaxed) == region;
}

static bool runs_short(struct bora_pool *pool)
{
    bora_pool_collect(pool);
    return pool->left < pool->reserve + BORA_BURST;
}

void bora_shm_await_regions(struct bora_shm_queue *queue)
{
    bool short_of_buffers = runs_short(&queue->rx_pools.small) ||
                            runs_short(&queue->rx_pools.large) || runs_short(&queue->borrowings);
    queue->awaits_regions = false;
    BORA_SHM_EACH_NEIGHBOUR(neighbour, queue->shared) {
        struct bora_borrower *borrower = neighbour->borrower;
        if (!borrower || !borrower->awaited)
            continue;
        if (is_mapped(borrower->awaited, borrower->awaited_region) ||
            bora_elapsed(borrower->awaited_since, queue->now) > LONGEST_PAUSE_NS)
            borrower->awaited = NULL;
        neighbour->paused = borrower->awaited && short_of_buffers;
        queue->awaits_regions |= borrower->awaited != NULL;
    }
}

BORA_NOINLINE bool bora_shm_borrow(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                                   unsigned ring, struct bora_datagram *datagram)
{
    struct bora_shm_descriptor descriptor;
    if (datagram->size - sizeof descriptor > BORA_MAX_DATAGRAM_WITH_EXTERNAL) {
        bora_shm_mark_corrupt(queue, neighbour);
        return false;
    }
    memcpy(&descriptor, datagram->data, sizeof descriptor);
    datagram->data += sizeof descriptor;
    datagram->size -= sizeof descriptor;
    datagram->to = (struct bora_address){.ip = neighbour->ip, .port = descriptor.udp_port};

    struct bora_borrowed_ring *borrowed = &neighbour->borrower->rings[ring];
    borrowed->taken++;
    borrowed->changed = queue->has_unpublished = true;
    queue->timed_work_at = BORA_TIME_ZERO;
    bool open = bora_shm_is_open(queue->shared, descriptor.udp_port);
    if (!open)
        bora_shm_count(queue, BORA_PORT_RX_NOT_BOUND, 1);
    if (!open || !bora_datagram_copy_to_pool(&queue->borrowings, datagram, queue->base.counters)) {
        bora_borrower_return(borrowed, descriptor.ticket);
        return false;
    }
    struct bora_borrowing *borrowing = (struct bora_borrowing *)datagram->buffer;
    borrowing->buffer.has_external = true;
    borrowing->buffer.home = &queue->released;
    borrowing->descriptor = descriptor;
    borrowing->mapping = &borrowed->mappings[descriptor.slot];
    borrowing->ip = neighbour->ip;
    borrowing->ring = ring;
    bora_mapping_hold(borrowing->mapping, 1);
    queue->borrowed++;
    if (!is_mapped(borrowing->mapping, descriptor.region)) {
        neighbour->borrower->awaited = borrowing->mapping;
        neighbour->borrower->awaited_region = descriptor.region;
        neighbour->borrower->awaited_since = queue->now;
        queue->awaits_regions = true;
    }
    return true;
}

static void give_back(struct bora_shm_queue *queue, struct bora_borrowing *borrowing)
{
    /* An address is reused in the end, so the mapping must be this neighbour's too. */
    struct bora_neighbour *neighbour = bora_shm_find(queue->shared, borrowing->ip);
    struct bora_borrower *borrower = neighbour ? neighbour->borrower : NULL;
    if (borrower && borrowing->ring < borrower->ring_count &&
        borrowing->mapping ==
            &borrower->rings[borrowing->ring].mappings[borrowing->descriptor.slot]) {
        bora_borrower_return(&borrower->rings[borrowing->ring], borrowing->descriptor.ticket);
        queue->has_unpublished = true;
    }
    bora_mapping_hold(borrowing->mapping, -1);
    queue->borrowed--;
    borrowing->buffer.has_external = false;
    borrowing->buffer.home = &queue->borrowings.returns;
    bora_pool_put(&queue->borrowings, &borrowing->buffer);
}

void bora_shm_return(struct bora_shm_queue *queue)
{
    for (struct bora_buffer *next, *buffer = bora_buffer_collect(&queue->released); buffer;
         buffer = next) {
        next = buffer->next;
        give_back(queue, (struct bora_borrowing *)buffer);
    }
    if (!queue->has_unpublished)
        return;
    queue->has_unpublished = false;
    BORA_SHM_EACH_NEIGHBOUR(neighbour, queue->shared) {
        if (neighbour->borrower)
            bora_borrower_publish(neighbour->borrower);
    }
}
