#include "pmd/dpdk/ethdev_queue.h"

#include "pmd/dpdk/frames.h"
#include "pmd/dpdk/offload.h"
#include "pmd/dpdk/packet_socket.h"
#include "pmd/os/inlining.h"

#include <rte_ethdev.h>

#define COLLECT_AT (2 * BORA_BURST)
#define FULL_DEVICE_RETRY_NS (100 * BORA_MICROSECOND)
#define PACKET_SOCKET_POLL_NS (20 * BORA_MICROSECOND)
#define ARP_RETRY_NS BORA_MILLISECOND
#define IDLE_RETRY_NS (100 * BORA_MILLISECOND)

static unsigned transmit(struct bora_ethdev_queue *queue, struct rte_mbuf **mbufs, unsigned total)
{
    if (unlikely(!total))
        return 0;
    if (unlikely(queue->device->alters_frames))
        return bora_offload_transmit(queue->device, queue->index, mbufs, total);
    return rte_eth_tx_burst(queue->device->id, queue->index, mbufs, (uint16_t)total);
}

static bool transmit_copy(struct bora_ethdev_queue *queue, const struct bora_backlog_frame *frame)
{
    struct rte_mbuf *mbuf = bora_mbufs_take(queue->ring->pool);
    if (!mbuf)
        return false;
    memcpy(rte_pktmbuf_mtod(mbuf, void *), frame->bytes, frame->size);
    mbuf->pkt_len = mbuf->data_len = (uint16_t)frame->size;
    if (transmit(queue, &mbuf, 1))
        return true;
    bora_counter_add(&queue->ring->refusals, 1);
    rte_pktmbuf_free(mbuf);
    return false;
}

BORA_NOINLINE static void flush_backlog(struct bora_ethdev_queue *queue, bool link_up)
{
    struct bora_backlog *backlog = &queue->ip_stack->backlog;
    for (unsigned i = 0; i < BORA_BURST && backlog->ready; i++) {
        struct bora_backlog_frame *frame = bora_backlog_next(backlog);
        if (link_up && !transmit_copy(queue, frame))
            return;
        enum bora_port_counter sent = frame->hop ? BORA_PORT_TX_DATAGRAMS : BORA_PORT_TX_CONTROL;
        bora_backlog_remove(backlog, frame, link_up ? sent : BORA_PORT_TX_LINK_DOWN);
    }
}

static inline __attribute__((always_inline)) unsigned
deliver(struct bora_ethdev_queue *queue, unsigned total, struct bora_datagram *datagrams, bool nic)
{
    struct rte_mbuf **mbufs = queue->burst;
    /* A NIC has written the frames to memory, or to the last-level cache. */
    for (unsigned i = 0; nic && i < total; i++) {
        rte_prefetch0(rte_pktmbuf_mtod(mbufs[i], void *));
        rte_prefetch0(rte_pktmbuf_mtod_offset(mbufs[i], void *, RTE_CACHE_LINE_SIZE));
        rte_prefetch0(bora_mbuf_buffer(mbufs[i]));
    }
    unsigned received = 0;
    for (unsigned i = 0; i < total; i++) {
        struct rte_mbuf *mbuf = mbufs[i];
        if (unlikely(mbuf->nb_segs != 1 || queue->lent >= BORA_MBUFS_LENT_MOST)) {
            bora_queue_count(&queue->base,
                             mbuf->nb_segs != 1 ? BORA_PORT_RX_OVERSIZE : BORA_PORT_RX_NO_BUFFER,
                             1);
            rte_pktmbuf_free(mbuf);
            continue;
        }
        struct bora_datagram *datagram = &datagrams[received];
        bora_mbuf_lend(mbuf, ++queue->lent, datagram);
        bool verified = nic && bora_offload_receive(queue->device, mbuf);
        received += bora_stack_input(queue->ip_stack, rte_pktmbuf_mtod(mbuf, const uint8_t *),
                                     mbuf->data_len, verified, datagram, queue->polled_at);
    }
    return received;
}

/* Inside a section, while the device is running. */
BORA_NOINLINE static void follow_start(struct bora_ethdev_queue *queue)
{
    queue->starts = queue->device->starts;
    queue->packets_due =
        queue->device->quirks->bifurcated && queue->index == 0 ? BORA_TIME_ZERO : BORA_NEVER;
    bora_mbufs_refill_reserve(queue->ring->pool);
    bora_interrupt_reset(&queue->interrupt, queue->device);
}

BORA_NOINLINE static unsigned poll_packet_socket(struct bora_ethdev_queue *queue,
                                                 struct rte_mbuf **mbufs, unsigned room,
                                                 bora_time now)
{
    unsigned total =
        bora_packet_socket_receive(queue->device->packet_fd, queue->ring->pool, mbufs, room);
    queue->packets_due = total ? bora_after(now, 1) : bora_after(now, PACKET_SOCKET_POLL_NS);
    return total;
}

static inline unsigned poll_nic(struct bora_ethdev_queue *queue, uint16_t room, bora_time now)
{
    struct rte_mbuf **mbufs = queue->burst;
    if (unlikely(queue->starts != queue->device->starts))
        follow_start(queue);
    if (unlikely(bora_reached(now, bora_xsk_deadline(&queue->ring->xsk))))
        bora_xsk_retry(&queue->ring->xsk, bora_device_link_up(queue->device), now);
    /* The packet socket's frames share a burst with the ring, whose driver wants a multiple of
     * eight. */
    bool copies = unlikely(bora_reached(now, queue->packets_due));
    unsigned total =
        rte_eth_rx_burst(queue->device->id, queue->index, mbufs, copies ? room / 2 : room);
    bora_interrupt_note_poll(&queue->interrupt, queue->device, queue->index, total, now);
    return copies ? total + poll_packet_socket(queue, mbufs + total, room - total, now) : total;
}

/* Half a burst is kept for slow-path requests, so that a flood on queue 0 cannot shut out the
 * others. */
static uint16_t room_for_frames(const struct bora_ethdev_queue *queue)
{
    return queue->ip_stack->senders ? BORA_BURST / 2 : BORA_BURST;
}

/* What follows the driver's burst, up to leaving the device. Compiled twice, so that a virtual
 * device pays nothing for what a NIC needs. */
static inline __attribute__((always_inline)) unsigned finish_poll(struct bora_ethdev_queue *queue,
                                                                  struct bora_datagram *datagrams,
                                                                  unsigned total, bool nic)
{
    struct bora_stack_queue *ip_stack = queue->ip_stack;
    /* Released mbufs wait for an idle poll if they can, where they delay no sample. */
    if (total ? queue->lent >= COLLECT_AT : queue->lent > 0)
        bora_mbufs_collect(queue->ring->pool, &queue->ring->returns, &queue->lent);
    unsigned received = deliver(queue, total, datagrams, nic);
    if (unlikely(bora_reached(queue->polled_at, bora_stack_deadline(ip_stack))))
        received +=
            bora_stack_poll(ip_stack, datagrams + received, BORA_BURST - total, queue->polled_at);
    if (unlikely(ip_stack->backlog.ready))
        flush_backlog(queue, bora_device_link_up(queue->device));
    bora_device_leave(queue->ring);
    return received;
}

BORA_NOINLINE BORA_HOT_PATH static unsigned finish_virtual_poll(struct bora_ethdev_queue *queue,
                                                                struct bora_datagram *datagrams,
                                                                unsigned total)
{
    return finish_poll(queue, datagrams, total, false);
}

/* Frames left in the ring while the link is down would pass for new ones when it returned. */
static bool enter_to_poll(struct bora_ethdev_queue *queue, bora_time now)
{
    queue->polled_at = now;
    return likely(bora_device_enter(queue->device, queue->ring)) ||
           bora_device_is_running(queue->device);
}

/* Most polls find nothing to do, and end here. */
BORA_HOT_PATH static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams,
                                      bora_time now)
{
    struct bora_ethdev_queue *queue = (struct bora_ethdev_queue *)base;
    unsigned total = 0;
    if (enter_to_poll(queue, now))
        total =
            rte_eth_rx_burst(queue->device->id, queue->index, queue->burst, room_for_frames(queue));
    const struct bora_stack_queue *ip_stack = queue->ip_stack;
    if (total || queue->lent || ip_stack->backlog.ready ||
        bora_reached(queue->polled_at, bora_stack_deadline(ip_stack)))
        return finish_virtual_poll(queue, datagrams, total);
    bora_device_leave(queue->ring);
    return 0;
}

static void wake_first(struct bora_ethdev_queue *queue)
{
    if (queue->wakeup && bora_slow_ring_pending(&queue->ip_stack->slow_ring))
        bora_wakeup_signal(queue->wakeup);
}

BORA_HOT_PATH static unsigned receive_from_nic(struct bora_queue *base,
                                               struct bora_datagram *datagrams, bora_time now)
{
    struct bora_ethdev_queue *queue = (struct bora_ethdev_queue *)base;
    unsigned total = enter_to_poll(queue, now) ? poll_nic(queue, room_for_frames(queue), now) : 0;
    unsigned received = finish_poll(queue, datagrams, total, true);
    wake_first(queue);
    return received;
}

static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    return bora_mbufs_reserve(((struct bora_ethdev_queue *)base)->ring->pool, frame);
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    bora_mbufs_give(((struct bora_ethdev_queue *)base)->ring->pool, frame->handle);
}

/* Sends the first `run` mbufs of the queue's burst, and returns how many the device took. */
static unsigned send_run(struct bora_ethdev_queue *queue, unsigned run)
{
    unsigned sent = transmit(queue, queue->burst, run);
    bora_queue_count(&queue->base, BORA_PORT_TX_DATAGRAMS, sent);
    if (unlikely(sent < run))
        bora_counter_add(&queue->ring->refusals, 1);
    return sent;
}

static enum bora_route route(struct bora_ethdev_queue *queue, const struct bora_frame *frame,
                             bora_time now)
{
    enum bora_route route = bora_stack_route(queue->ip_stack, frame, now);
    flush_backlog(queue, true);
    wake_first(queue);
    return route == BORA_ROUTE_BUSY ? bora_stack_route(queue->ip_stack, frame, now) : route;
}

/* For a frame whose headers the stack does not have ready. False if it is still the caller's. */
BORA_NOINLINE static bool send_routed(struct bora_ethdev_queue *queue,
                                      const struct bora_frame *frame, bora_time now)
{
    enum bora_route way = route(queue, frame, now);
    if (way == BORA_ROUTE_READY) {
        queue->burst[0] = bora_mbuf_of_frame(frame);
        return send_run(queue, 1);
    }
    if (way == BORA_ROUTE_TAKEN)
        discard(&queue->base, frame);
    return way == BORA_ROUTE_TAKEN;
}

static unsigned send_on_link(struct bora_ethdev_queue *queue, const struct bora_frame *frames,
                             unsigned total, bora_time now)
{
    for (unsigned taken = 0;; taken++) {
        unsigned run = 0;
        for (const struct bora_frame *frame = &frames[taken];
             frame < frames + total && bora_stack_output(queue->ip_stack, frame); frame++)
            queue->burst[run++] = bora_mbuf_of_frame(frame);
        unsigned sent = send_run(queue, run);
        taken += sent;
        if (likely(taken == total) || sent < run || !send_routed(queue, &frames[taken], now))
            return taken;
    }
}

BORA_NOINLINE static unsigned drop_all(struct bora_ethdev_queue *queue,
                                       const struct bora_frame *frames, unsigned total)
{
    for (unsigned i = 0; i < total; i++)
        discard(&queue->base, &frames[i]);
    bora_queue_count(&queue->base, BORA_PORT_TX_LINK_DOWN, total);
    return total;
}

BORA_HOT_PATH static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                                          unsigned total, bora_time now)
{
    struct bora_ethdev_queue *queue = (struct bora_ethdev_queue *)base;
    unsigned taken = likely(bora_device_enter(queue->device, queue->ring))
                         ? send_on_link(queue, frames, total, now)
                         : drop_all(queue, frames, total);
    bora_device_leave(queue->ring);
    return taken;
}

static bora_time deadline(const struct bora_queue *base)
{
    const struct bora_ethdev_queue *queue = (const struct bora_ethdev_queue *)base;
    bora_time deadline =
        bora_earlier(bora_stack_deadline(queue->ip_stack), bora_xsk_deadline(&queue->ring->xsk));
    if (queue->ip_stack->backlog.ready)
        return bora_earlier(deadline, bora_after(queue->polled_at, FULL_DEVICE_RETRY_NS));
    /* A sleeper on the descriptor has to look for joins, link changes and queue 0's ARP answers. */
    bora_duration longest_sleep =
        queue->index && queue->ip_stack->backlog.count ? ARP_RETRY_NS : IDLE_RETRY_NS;
    return base->fd < 0 ? deadline
                        : bora_earlier(deadline, bora_after(queue->polled_at, longest_sleep));
}

/* Without a link the worker sleeps only briefly, since the device may be started again meanwhile.
 */
static bool arm_interrupt(struct bora_ethdev_queue *queue)
{
    bool ready = true, link_up = bora_device_enter(queue->device, queue->ring);
    if (link_up)
        ready = queue->starts == queue->device->starts &&
                bora_interrupt_arm(&queue->interrupt, queue->device, queue->index);
    else if (bora_device_is_running(queue->device)) /* or an event would end every sleep */
        bora_interrupt_arm(&queue->interrupt, queue->device, queue->index);
    bora_device_leave(queue->ring);
    queue->base.partly_polled = !link_up || !queue->interrupt.proven;
    if (!bora_is_never(queue->packets_due)) /* the packet socket may end the sleep */
        queue->packets_due = BORA_TIME_ZERO;
    return ready;
}

static bool prepare_sleep(struct bora_queue *base)
{
    struct bora_ethdev_queue *queue = (struct bora_ethdev_queue *)base;
    if (queue->has_interrupt && !arm_interrupt(queue))
        return false;
    if (!queue->wakeup || queue->index)
        return true;
    bora_wakeup_arm(queue->wakeup);
    return bora_is_set(bora_stack_deadline(queue->ip_stack));
}

void bora_ethdev_queue_init(struct bora_ethdev_queue *queue, struct bora_device *device,
                            struct bora_stack_queue *ip_stack, uint16_t index,
                            struct bora_wakeup *wakeup)
{
    static const struct bora_queue_ops plain = {receive, reserve, send_frames, discard, deadline};
    static const struct bora_queue_ops nic = {receive_from_nic, reserve,  send_frames,
                                              discard,          deadline, prepare_sleep};
    queue->base.ops = device->hardware || device->xsks || wakeup ? &nic : &plain;
    queue->base.fd = wakeup && index == 0 ? wakeup->fd : device->queues[index].fd;
    queue->base.partly_polled = queue->has_interrupt = device->offloads.rx_interrupts;
    queue->starts = device->starts - 1; /* so that the first poll follows it */
    queue->packets_due = BORA_NEVER;
    queue->wakeup = wakeup;
    queue->device = device;
    queue->ring = &device->queues[index];
    queue->ip_stack = ip_stack;
    queue->index = index;
}

void bora_ethdev_queue_leave_groups(struct bora_ethdev_queue *queue)
{
    struct bora_backlog *backlog = &queue->ip_stack->backlog;
    bool link_up = bora_device_enter(queue->device, queue->ring);
    /* A device that takes nothing is not waited for: switches also age members out. */
    for (unsigned tries = 0; tries <= BORA_SET_SLOTS / BORA_BURST; tries++) {
        bora_igmp_leave_all(&queue->ip_stack->stack->slow_path.igmp, queue->polled_at);
        if (!backlog->ready)
            break;
        flush_backlog(queue, link_up);
    }
    bora_device_leave(queue->ring);
}
