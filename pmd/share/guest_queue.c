#include "pmd/share/guest_queue.h"

#include "pmd/os/fd.h"
#include "pmd/os/inlining.h"
#include "pmd/os/memory.h"
#include "pmd/share/prefetch.h"
#include "pmd/share/protocol.h"

#include <errno.h>

/* NULL if there is no link to use. Leave the section in either case. */
static struct bora_shm_link *enter(struct bora_guest_queue *queue)
{
    bora_read_section_enter(&queue->section);
    /* Pairs with the release in publish_link(). */
    struct bora_shm_link *link = atomic_load_explicit(&queue->shared->link, memory_order_acquire);
    return atomic_load_explicit(&queue->shared->corrupt, memory_order_relaxed) ? NULL : link;
}

static void mark_corrupt(struct bora_guest_queue *queue, const struct bora_shm_link *link)
{
    bora_shm_link_mark_corrupt(link, &queue->shared->corrupt, queue->base.counters);
}

static unsigned drain(struct bora_guest_queue *queue, const struct bora_shm_link *link,
                      struct bora_ring_reader *reader, struct bora_datagram *datagrams,
                      unsigned room)
{
    unsigned received = 0;
    for (; room > 0; room--) {
        struct bora_datagram *datagram = &datagrams[received];
        enum bora_ring_result peeked = bora_ring_peek(reader, datagram);
        if (peeked == BORA_RING_CORRUPT)
            mark_corrupt(queue, link);
        if (peeked != BORA_RING_FOUND)
            break;
        if (bora_host_wants(&queue->shared->host, datagram->to))
            received += bora_rx_pools_copy(&queue->rx_pools, datagram, queue->base.counters);
        else
            bora_queue_count(&queue->base, BORA_PORT_RX_NOT_BOUND, 1);
        bora_ring_skip(reader, datagram->size);
    }
    return received;
}

BORA_NOINLINE static void trim(struct bora_guest_queue *queue, bora_time now)
{
    queue->trim_at = bora_after(now, BORA_TRIM_PERIOD_NS);
    bora_pool_trim(&queue->rx_pools.large);
    struct bora_shm_link *link = enter(queue);
    if (link)
        bora_ring_trim(&link->writers[queue->index]);
    bora_read_section_leave(&queue->section);
}

static unsigned receive_nothing(struct bora_queue *base, struct bora_datagram *datagrams,
                                bora_time now)
{
    (void)datagrams;
    struct bora_guest_queue *queue = (struct bora_guest_queue *)base;
    if (bora_reached(now, queue->trim_at))
        trim(queue, now);
    return 0;
}

/* An idle poll reads one cached line of each ring. */
BORA_HOT_PATH static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams,
                                      bora_time now)
{
    struct bora_guest_queue *queue = (struct bora_guest_queue *)base;
    if (bora_reached(now, queue->trim_at))
        trim(queue, now);
    struct bora_shm_link *link = enter(queue);
    unsigned received = 0;
    for (unsigned left = link ? link->in.rings : 0; left > 0; left--)
        if (!bora_ring_is_empty(&link->readers[left - 1]))
            received += drain(queue, link, &link->readers[left - 1], datagrams + received,
                              (BORA_BURST - received) / left);
    if (link)
        bora_share_prefetch(&link->writers[queue->index]);
    bora_read_section_leave(&queue->section);
    if (received)
        bora_queue_count(&queue->base, BORA_PORT_RX_DATAGRAMS, received);
    return received;
}

/* Wake-ups are cleared before sleeping, not after waking, when they would delay a datagram. */
static bool prepare_sleep(struct bora_queue *base)
{
    struct bora_guest_queue *queue = (struct bora_guest_queue *)base;
    bool woken = epoll_wait(base->fd, &(struct epoll_event){0}, 1, 0) > 0;
    struct bora_shm_link *link = enter(queue);
    if (link && woken)
        bora_shm_link_clear_wake_ups(link);
    bool empty = !link || bora_shm_link_prepare_sleep(link);
    bora_read_section_leave(&queue->section);
    return empty;
}

/* A datagram is built in private memory, so that the lines which the owner polls move only once. */
static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    return bora_pool_reserve(&((struct bora_guest_queue *)base)->frames, frame);
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    bora_pool_put(&((struct bora_guest_queue *)base)->frames, frame->handle);
}

static unsigned put_frames(struct bora_guest_queue *queue, struct bora_shm_link *link,
                           const struct bora_frame *frames, unsigned total, bora_time now)
{
    struct bora_ring_writer *writer = &link->writers[queue->index];
    unsigned put = 0;
    for (const struct bora_frame *frame = frames; put < total; put++, frame++)
        if (!bora_ring_put(writer, (struct bora_address){frame->dscp, frame->from_port}, frame->to,
                           frame->data, frame->size, now))
            break;
    if (bora_ring_must_wake(writer))
        bora_shm_link_wake(link);
    if (writer->corrupt)
        mark_corrupt(queue, link);
    return put;
}

/* A full ring is a full device: the rest of the frames stay the caller's. */
BORA_HOT_PATH static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                                          unsigned total, bora_time now)
{
    struct bora_guest_queue *queue = (struct bora_guest_queue *)base;
    struct bora_shm_link *link = enter(queue);
    unsigned taken = link ? put_frames(queue, link, frames, total, now) : total;
    bora_read_section_leave(&queue->section);
    bora_queue_count(&queue->base, link ? BORA_PORT_TX_DATAGRAMS : BORA_PORT_TX_LINK_DOWN, taken);
    for (unsigned i = 0; i < taken; i++)
        discard(base, &frames[i]);
    return taken;
}

int bora_guest_queue_init(struct bora_guest_queue *queue, struct bora_guest_shared *shared,
                          unsigned index)
{
    static const struct bora_queue_ops both = {
        receive, reserve, send_frames, discard, bora_queue_never_due, prepare_sleep};
    static const struct bora_queue_ops send_only = {receive_nothing, reserve, send_frames, discard,
                                                    bora_queue_never_due};
    queue->base.ops = index == 0 ? &both : &send_only;
    queue->index = index;
    queue->shared = shared;
    if ((queue->base.fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return -errno;
    int result = bora_pool_init(&queue->frames, 2 * BORA_BURST, BORA_SHARE_MAX_DATAGRAM, 0);
    return result == 0 && index == 0 ? bora_rx_pools_init(&queue->rx_pools) : result;
}

void bora_guest_queue_destroy(struct bora_guest_queue *queue)
{
    bora_fd_close(queue->base.fd);
    bora_pool_destroy(&queue->frames);
    bora_rx_pools_destroy(&queue->rx_pools);
}
