#include "pmd/xdp/queue.h"

#include "pmd/dpdk/frames.h"
#include "pmd/os/fd.h"
#include "pmd/os/inlining.h"

#include <errno.h>

/* Polling the kernel's sockets takes a system call, so it is done when the AF_XDP sockets are idle.
 * Once the kernel has had nothing for QUIET, that is at most once in POLL. Even under load, it is
 * done once in LATE. */
#define KERNEL_QUIET_NS (50 * BORA_MILLISECOND)
#define KERNEL_POLL_NS (20 * BORA_MICROSECOND)
#define KERNEL_LATE_NS (200 * BORA_MICROSECOND)

/* As many bursts as a socket's ring holds. After that, what is in it came later. */
#define OVERTAKEN_MOST 32

BORA_NOINLINE static void take_sockets(struct bora_xdp_queue *queue,
                                       struct bora_xdp_sockets *sockets)
{
    queue->serial = sockets ? sockets->serial : 0;
    queue->state = sockets ? sockets->filter.state : NULL;
    queue->link_up = sockets ? &sockets->link_up : NULL;
    queue->socket_count = queue->turn = 0;
    for (unsigned i = queue->index; sockets && i < sockets->count; i += queue->stride)
        queue->sockets[queue->socket_count++] = &sockets->each[i];
}

static void enter(struct bora_xdp_queue *queue)
{
    bora_read_section_enter(&queue->section);
    /* Pairs with the release in publish_sockets(). */
    struct bora_xdp_sockets *sockets =
        atomic_load_explicit(&queue->shared->sockets, memory_order_acquire);
    if (unlikely((sockets ? sockets->serial : 0) != queue->serial))
        take_sockets(queue, sockets);
}

/* A queue sends on its first socket. */
static void leave(struct bora_xdp_queue *queue)
{
    queue->retry_at = queue->socket_count ? bora_xsk_deadline(&queue->sockets[0]->xsk) : BORA_NEVER;
    bora_read_section_leave(&queue->section);
}

/* Receiving. */

/* The filter sends only whole UDP packets, but checks nothing else. */
static enum bora_port_counter parse(struct bora_xdp_queue *queue, const struct rte_mbuf *mbuf,
                                    struct bora_datagram *datagram)
{
    const struct bora_host *host = &queue->shared->host;
    const uint8_t *frame = rte_pktmbuf_mtod(mbuf, const uint8_t *);
    uint32_t version = bora_host_version(host);
    if (likely(bora_rx_cache_lookup(&queue->rx_cache, version, frame, mbuf->data_len, false,
                                    datagram)))
        return BORA_ACCEPT;
    struct bora_packet packet;
    enum bora_port_counter verdict = bora_packet_parse(host, frame, mbuf->data_len, &packet);
    if (verdict != BORA_ACCEPT)
        return verdict;
    if (packet.protocol != BORA_PROTOCOL_UDP)
        return BORA_PORT_RX_OTHER_PROTOCOL;
    if ((verdict = bora_packet_accept_udp(host, &packet, false, datagram)) == BORA_ACCEPT)
        bora_rx_cache_store(&queue->rx_cache, version, frame, datagram);
    return verdict;
}

static unsigned drain(struct bora_xdp_queue *queue, struct bora_xdp_socket *socket,
                      struct bora_datagram *datagrams, unsigned *room)
{
    struct rte_mbuf *mbufs[BORA_BURST];
    unsigned total = bora_xsk_receive(&socket->xsk, mbufs, *room);
    *room -= total;
    /* Released mbufs wait for an idle poll if they can, where they delay no sample. */
    if (socket->lent > (total ? BORA_BURST : 0))
        bora_mbufs_collect(socket->xsk.pool, &socket->returns, &socket->lent);
    unsigned received = 0;
    for (unsigned i = 0; i < total; i++) {
        struct bora_datagram *datagram = &datagrams[received];
        enum bora_port_counter verdict = socket->lent < BORA_MBUFS_LENT_MOST
                                             ? parse(queue, mbufs[i], datagram)
                                             : BORA_PORT_RX_NO_BUFFER;
        bora_queue_count(&queue->base, verdict, 1);
        if (verdict != BORA_ACCEPT) {
            if (verdict == BORA_PORT_RX_UDP_CHECKSUM_UNFINISHED)
                __atomic_store_n(&queue->state->is_wire, 0, __ATOMIC_RELAXED);
            rte_pktmbuf_free(mbufs[i]);
            continue;
        }
        bora_mbuf_lend(mbufs[i], ++socket->lent, datagram);
        received++;
    }
    return received;
}

/* If it leaves any room, the sockets are empty. */
static unsigned drain_sockets(struct bora_xdp_queue *queue, struct bora_datagram *datagrams,
                              unsigned *room)
{
    unsigned received = 0;
    for (unsigned i = 0; *room && i < queue->socket_count; i++) {
        received += drain(queue, queue->sockets[queue->turn], datagrams + received, room);
        queue->turn = queue->turn + 1 < queue->socket_count ? queue->turn + 1 : 0;
    }
    return received;
}

static bora_time retry_deadline(const struct bora_queue *base)
{
    return ((const struct bora_xdp_queue *)base)->retry_at;
}

static void retry_sending(struct bora_xdp_queue *queue, bora_time now)
{
    if (unlikely(bora_reached(now, queue->retry_at)) && queue->socket_count)
        bora_xsk_retry(&queue->sockets[0]->xsk,
                       atomic_load_explicit(queue->link_up, memory_order_relaxed), now);
}

BORA_HOT_PATH static unsigned receive_from_sockets(struct bora_queue *base,
                                                   struct bora_datagram *datagrams, bora_time now)
{
    struct bora_xdp_queue *queue = (struct bora_xdp_queue *)base;
    enter(queue);
    retry_sending(queue, now);
    unsigned received = drain_sockets(queue, datagrams, &(unsigned){BORA_BURST});
    leave(queue);
    return received;
}

/* False for the port's own multicast, which the kernel loops back. Also notes other local programs.
 */
static bool filter_own_traffic(const struct bora_xdp_queue *queue,
                               const struct bora_datagram *datagram)
{
    const struct bora_xdp_shared *shared = queue->shared;
    if (datagram->from.ip != atomic_load_explicit(&shared->own_ip, memory_order_relaxed))
        return true;
    if (bora_host_is_bound(&shared->host, datagram->from.port))
        return !bora_ip_is_multicast(datagram->to.ip);
    if (queue->state) /* Relaxed: what it is about, a join, is ordered by the kernel. */
        __atomic_fetch_add(&queue->state->heard, 1, __ATOMIC_RELAXED);
    return true;
}

/* Reads the kernel's datagrams into `held` if that is empty. Returns whether it added any. */
BORA_NOINLINE static bool poll_kernel(struct bora_xdp_queue *queue, bora_time now)
{
    if (queue->held_count)
        return false;
    unsigned total = queue->kernel->ops->receive(queue->kernel, queue->held, now);
    for (unsigned i = 0; i < total; i++) {
        if (filter_own_traffic(queue, &queue->held[i]))
            queue->held[queue->held_count++] = queue->held[i];
        else
            bora_buffer_release(queue->held[i].buffer);
    }
    bora_queue_count(&queue->base, BORA_PORT_XDP_RX_KERNEL, total);
    if (total)
        queue->kernel_busy_at = now;
    else if (queue->state) /* Relaxed: it only tells the filter that time has passed. */
        __atomic_store_n(&queue->state->caught_up, ++queue->caught_up, __ATOMIC_RELAXED);
    queue->kernel_due = bora_elapsed(queue->kernel_busy_at, now) < KERNEL_QUIET_NS
                            ? BORA_TIME_ZERO
                            : bora_after(now, KERNEL_POLL_NS);
    queue->kernel_late = bora_after(now, KERNEL_LATE_NS);
    queue->overtaken = 0;
    return queue->held_count;
}

static unsigned release_held(struct bora_xdp_queue *queue, struct bora_datagram *datagrams,
                             unsigned room)
{
    unsigned released = RTE_MIN(room, queue->held_count);
    memcpy(datagrams, queue->held, released * sizeof *datagrams);
    queue->held_count -= released;
    memmove(queue->held, queue->held + released, queue->held_count * sizeof *datagrams);
    return released;
}

/* When a sender's datagrams start to go through the kernel, its earlier ones may still be in a
 * socket. So the kernel's are held until the sockets have been emptied after them. */
static unsigned receive_in_order(struct bora_xdp_queue *queue, struct bora_datagram *datagrams,
                                 bora_time now)
{
    if (queue->held_count && queue->overtaken++ >= OVERTAKEN_MOST)
        return release_held(queue, datagrams, BORA_BURST);
    bool late = bora_reached(now, queue->kernel_late);
    if (late)
        poll_kernel(queue, now);
    unsigned room = BORA_BURST, received = drain_sockets(queue, datagrams, &room);
    if (room == BORA_BURST && !late && bora_reached(now, queue->kernel_due) &&
        poll_kernel(queue, now))
        received = drain_sockets(queue, datagrams, &room);
    return queue->held_count ? received + release_held(queue, datagrams + received, room)
                             : received;
}

BORA_HOT_PATH static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams,
                                      bora_time now)
{
    struct bora_xdp_queue *queue = (struct bora_xdp_queue *)base;
    enter(queue);
    retry_sending(queue, now);
    unsigned received = receive_in_order(queue, datagrams, now);
    leave(queue);
    return received;
}

static bora_time deadline(const struct bora_queue *base)
{
    const struct bora_xdp_queue *queue = (const struct bora_xdp_queue *)base;
    bora_time kernels = queue->kernel->ops->deadline(queue->kernel);
    return queue->held_count ? BORA_TIME_ZERO : bora_earlier(kernels, queue->retry_at);
}

/* Input on the kernel's sockets may end the sleep, so they are polled next. */
static bool prepare_sleep(struct bora_queue *base)
{
    ((struct bora_xdp_queue *)base)->kernel_due = BORA_TIME_ZERO;
    return true;
}

/* Sending. */

/* A frame is an mbuf of the queue's first socket. While there are no sockets it is the kernel
 * queue's frame, marked by the low bit of its handle. The sockets may be replaced while an mbuf is
 * out. */

static bool is_kernels(const struct bora_frame *frame)
{
    return (uintptr_t)frame->handle & 1;
}

static struct bora_frame as_kernels(const struct bora_frame *frame)
{
    struct bora_frame own = *frame;
    own.handle = (char *)frame->handle - 1;
    return own;
}

static bool suits_socket(const struct bora_xdp_queue *queue, const struct bora_frame *frame)
{
    return queue->socket_count && !is_kernels(frame) &&
           ((const struct rte_mbuf *)frame->handle)->pool == queue->sockets[0]->xsk.pool;
}

static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    struct bora_xdp_queue *queue = (struct bora_xdp_queue *)base;
    bool reserved;
    enter(queue);
    if (likely(queue->socket_count))
        queue->sockets[0]->lent += reserved =
            bora_mbufs_reserve(queue->sockets[0]->xsk.pool, frame);
    else if ((reserved = queue->kernel->ops->reserve(queue->kernel, frame)))
        frame->handle = (char *)frame->handle + 1;
    leave(queue);
    return reserved;
}

static void give_back(struct bora_xdp_queue *queue, const struct bora_frame *frame)
{
    if (suits_socket(queue, frame)) {
        bora_mbufs_give(queue->sockets[0]->xsk.pool, frame->handle);
        --queue->sockets[0]->lent;
    } else if (is_kernels(frame)) {
        struct bora_frame own = as_kernels(frame);
        queue->kernel->ops->discard(queue->kernel, &own);
    } else {
        bora_buffer_return(bora_mbuf_buffer(frame->handle), bora_mbuf_buffer(frame->handle));
    }
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    struct bora_xdp_queue *queue = (struct bora_xdp_queue *)base;
    enter(queue);
    give_back(queue, frame);
    leave(queue);
}

/* The acquire pairs with the release in follow_groups(), and so with the next_hops set before it.
 */
static bool knows_members(const struct bora_xdp_state *state)
{
    return __atomic_load_n(&state->checked, __ATOMIC_ACQUIRE) ==
           __atomic_load_n(&state->heard, __ATOMIC_RELAXED);
}

/* NULL if the frame is for the kernel, which also does the counting for those that cannot go. */
static const struct bora_headers *find_headers(struct bora_xdp_queue *queue,
                                               const struct bora_frame *frame)
{
    struct bora_xdp_shared *shared = queue->shared;
    if (!suits_socket(queue, frame) ||
        frame->size + BORA_IP_SIZE + BORA_UDP_SIZE > shared->host.mtu ||
        (bora_ip_is_multicast(frame->to.ip) &&
         (frame->to.source || !knows_members(queue->state))) ||
        !atomic_load_explicit(queue->link_up, memory_order_relaxed))
        return NULL;
    struct bora_headers *headers = bora_tx_cache_slot(&queue->tx_cache, frame);
    if (bora_headers_match(headers, &shared->host, frame))
        return headers;
    uint32_t version = bora_host_version(&shared->host);
    uint64_t mac = bora_next_hops_lookup(&shared->next_hops, frame->to.ip);
    if (!mac || !bora_host_is_bound(&shared->host, frame->from_port))
        return NULL;
    bora_headers_build(headers, &shared->host, frame, mac);
    headers->version = version;
    return headers;
}

BORA_NOINLINE static bool send_through_kernel(struct bora_xdp_queue *queue,
                                              const struct bora_frame *frame, bora_time now)
{
    struct bora_queue *kernel = queue->kernel;
    struct bora_frame copy = *frame;
    if (is_kernels(frame)) {
        copy = as_kernels(frame);
        unsigned sent = kernel->ops->send(kernel, &copy, 1, now);
        bora_queue_count(&queue->base, BORA_PORT_XDP_TX_KERNEL, sent);
        return sent;
    }
    if (!kernel->ops->reserve(kernel, &copy))
        return false;
    memcpy(copy.data, frame->data, frame->size);
    if (!kernel->ops->send(kernel, &copy, 1, now)) {
        kernel->ops->discard(kernel, &copy);
        return false;
    }
    bora_queue_count(&queue->base, BORA_PORT_XDP_TX_KERNEL, 1);
    give_back(queue, frame);
    return true;
}

static unsigned send_either_way(struct bora_xdp_queue *queue, const struct bora_frame *frames,
                                unsigned total, bora_time now)
{
    struct bora_xdp_socket *socket = queue->sockets[0];
    for (unsigned taken = 0;; taken++) {
        struct rte_mbuf *mbufs[BORA_BURST];
        const struct bora_headers *headers;
        uint16_t run = 0;
        for (const struct bora_frame *frame = &frames[taken];
             frame < frames + total && (headers = find_headers(queue, frame)); frame++) {
            bora_headers_apply(headers, frame->data, frame->size);
            mbufs[run++] = bora_mbuf_of_frame(frame);
        }
        unsigned sent = run ? bora_xsk_transmit(&socket->xsk, mbufs, run) : 0;
        bora_queue_count(&queue->base, BORA_PORT_TX_DATAGRAMS, sent);
        if (sent)
            socket->lent -= sent;
        taken += sent;
        if (sent < run || taken == total || !send_through_kernel(queue, &frames[taken], now))
            return taken;
    }
}

BORA_HOT_PATH static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                                          unsigned total, bora_time now)
{
    struct bora_xdp_queue *queue = (struct bora_xdp_queue *)base;
    enter(queue);
    unsigned taken = send_either_way(queue, frames, total, now);
    leave(queue);
    return taken;
}

int bora_xdp_queue_init(struct bora_xdp_queue *queue, struct bora_xdp_shared *shared,
                        const struct bora_port *kernel, unsigned index)
{
    static const struct bora_queue_ops first = {receive, reserve,  send_frames,
                                                discard, deadline, prepare_sleep};
    static const struct bora_queue_ops other = {receive_from_sockets, reserve, send_frames, discard,
                                                retry_deadline};
    queue->base.ops = index == 0 ? &first : &other;
    queue->base.inner = queue->kernel = kernel->queues[index];
    queue->shared = shared;
    queue->index = index;
    queue->stride = kernel->queue_count;
    queue->retry_at = BORA_NEVER;
    if ((queue->base.fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        !bora_epoll_add(queue->base.fd, queue->kernel->fd))
        return -errno;
    return 0;
}
