/* The kernel fills slots with messages. A message is one datagram, or several that the
 * kernel has joined (UDP_GRO), whose datagrams then share its buffer. So the slots can hold more
 * than a burst, and the rest waits there for the next call. */
#include "pmd/udp/queue.h"

#include "pmd/os/inlining.h"

#include <errno.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#define SOCKETS_PER_POLL 8
#define POLLS_PER_EPOLL 4
#define SPINNING_NS (5 * BORA_MICROSECOND)

/* Filling slots. */

static void arm(struct bora_udp_slot *slot, struct msghdr *message)
{
    slot->parts[0] = (struct iovec){bora_pool_bytes(slot->small), BORA_UDP_SMALL_SIZE};
    slot->parts[1] = (struct iovec){bora_pool_bytes(slot->large) + BORA_UDP_SMALL_SIZE,
                                    BORA_UDP_LARGE_SIZE - BORA_UDP_SMALL_SIZE};
    *message = (struct msghdr){
        .msg_name = &slot->from,
        .msg_namelen = sizeof slot->from,
        .msg_iov = slot->parts,
        .msg_iovlen = 2,
        .msg_control = slot->control,
        .msg_controllen = sizeof slot->control,
    };
}

void bora_udp_receive_prepare(struct bora_udp_queue *queue)
{
    queue->wanted = BORA_BURST;
    for (unsigned i = 0; i < BORA_BURST; i++) {
        queue->slots[i].small = bora_pool_take(&queue->small);
        queue->slots[i].large = bora_pool_take(&queue->large);
        arm(&queue->slots[i], &queue->messages[i].msg_hdr);
    }
}

/* The kernel attaches the size of GRO's segments, and after a drop its running total. */
static void read_controls(struct bora_udp_queue *queue, struct bora_udp_receiver *receiver,
                          struct msghdr *message, struct bora_udp_slot *slot)
{
    slot->segment_size = 0;
    for (struct cmsghdr *control = CMSG_FIRSTHDR(message); control;
         control = CMSG_NXTHDR(message, control)) {
        uint32_t value;
        memcpy(&value, CMSG_DATA(control), sizeof value);
        if (control->cmsg_level == SOL_UDP && control->cmsg_type == UDP_GRO) {
            slot->segment_size = value;
        } else if (control->cmsg_level == SOL_SOCKET && control->cmsg_type == SO_RXQ_OVFL) {
            bora_queue_count(&queue->base, BORA_PORT_RX_KERNEL_DROPS, value - receiver->drops);
            receiver->drops = value;
        }
    }
}

static void fill_from(struct bora_udp_queue *queue, struct bora_udp_receiver *receiver,
                      unsigned wanted)
{
    int fd = bora_udp_receiver_fd(receiver);
    if (fd < 0)
        return;
    int filled = recvmmsg(fd, queue->messages + queue->filled, wanted, MSG_DONTWAIT, NULL);
    if (filled < 0 && errno != EAGAIN)
        bora_queue_count(&queue->base, BORA_PORT_RX_ERRORS, 1);
    for (; filled > 0; filled--, queue->filled++) {
        struct bora_udp_slot *slot = &queue->slots[queue->filled];
        slot->to = receiver->address;
        read_controls(queue, receiver, &queue->messages[queue->filled].msg_hdr, slot);
    }
}

/* Each socket gets a share, so that a flood of data cannot shut out discovery. */
static void fill_from_ready(struct bora_udp_queue *queue, unsigned wanted)
{
    struct epoll_event events[SOCKETS_PER_POLL];
    int ready = epoll_wait(queue->base.fd, events, SOCKETS_PER_POLL, 0);
    for (int i = 0; i < ready; i++) {
        unsigned left = (unsigned)(ready - i);
        fill_from(queue, events[i].data.ptr,
                  (MAX(wanted, queue->filled + left) - queue->filled) / left);
    }
}

/* An idle poll is one system call however many sockets there are.
 *
 * While spinning idle, most polls go straight to the socket that last had a datagram: the next one
 * is likely to come there, and then costs one system call and not two. They also ask for only one,
 * so that it does not wait for the kernel to find that there is no second. */
static void fill(struct bora_udp_queue *queue, bora_time now)
{
    bool spinning = queue->idle_polls && bora_elapsed(queue->polled_at, now) <= SPINNING_NS;
    unsigned wanted = spinning ? 1 : queue->wanted;
    struct bora_udp_receiver *likely = NULL;
    queue->filled = queue->taken = 0;
    bora_read_section_enter(&queue->section);
    if (spinning && queue->idle_polls % POLLS_PER_EPOLL)
        /* Pairs with the store in bora_udp_bindings_add(). */
        likely =
            atomic_load_explicit(&queue->shared->bound[queue->last_port], memory_order_acquire);
    if (likely)
        fill_from(queue, likely, wanted);
    else
        fill_from_ready(queue, wanted);
    bora_read_section_leave(&queue->section);
}

/* Taking datagrams from slots. */

/* Makes a slot's message the queue's `rest`, provided that there is another buffer to put in. */
static void take_slot(struct bora_udp_queue *queue, struct bora_udp_slot *slot,
                      const struct mmsghdr *message)
{
    uint32_t size = message->msg_len;
    unsigned datagrams = slot->segment_size ? howmany(size, slot->segment_size) : 1;
    bool large = size > BORA_UDP_SMALL_SIZE, cut_short = message->msg_hdr.msg_flags & MSG_TRUNC;
    struct bora_pool *pool = large ? &queue->large : &queue->small;
    struct bora_buffer **filled = large ? &slot->large : &slot->small;
    struct bora_buffer *spare = cut_short ? NULL : bora_pool_take(pool);
    if (!spare) {
        bora_queue_count(&queue->base, cut_short ? BORA_PORT_RX_OVERSIZE : BORA_PORT_RX_NO_BUFFER,
                         datagrams);
        return;
    }
    if (large)
        memcpy(bora_pool_bytes(slot->large), bora_pool_bytes(slot->small), BORA_UDP_SMALL_SIZE);
    /* Relaxed: no other thread knows of the buffer yet. */
    atomic_store_explicit(&(*filled)->references, datagrams, memory_order_relaxed);
    queue->rest = (struct bora_datagram){
        .buffer = *filled,
        .data = bora_pool_bytes(*filled),
        .size = size,
        .supply = bora_pool_supply(pool),
        .from = {ntohl(slot->from.v4.sin_addr.s_addr), ntohs(slot->from.v4.sin_port)},
        .to = slot->to,
    };
    if (slot->from.any.sa_family == AF_INET6) /* the UDP port is in the same place */
        queue->rest.from.ip = bora_ip6_source(queue->shared->ip6, &slot->from.v6.sin6_addr);
    *filled = spare;
    queue->rest_count = datagrams;
    queue->segment_size = slot->segment_size;
    /* More messages like this one would leave the cache before their turn came. */
    queue->wanted = datagrams > 1 ? howmany(BORA_BURST, datagrams) : BORA_BURST;
}

/* There are few large buffers, and a datagram must not be worse off for having come through GRO. */
BORA_NOINLINE static void move_to_small(struct bora_udp_queue *queue,
                                        struct bora_datagram *datagram)
{
    struct bora_buffer *small = bora_pool_take(&queue->small);
    if (!small)
        return;
    datagram->data = memcpy(bora_pool_bytes(small), datagram->data, datagram->size);
    bora_buffer_release(datagram->buffer);
    datagram->buffer = small;
    datagram->supply = bora_pool_supply(&queue->small);
}

static void next_segment(struct bora_udp_queue *queue, struct bora_datagram *datagram)
{
    *datagram = queue->rest;
    if (--queue->rest_count) {
        datagram->size = queue->segment_size;
        queue->rest.data += queue->segment_size;
        queue->rest.size -= queue->segment_size;
    }
    if (datagram->supply == BORA_SUPPLY_RESERVE && datagram->size <= BORA_UDP_SMALL_SIZE &&
        datagram->buffer->home == &queue->large.returns)
        move_to_small(queue, datagram);
}

static bool holds_datagrams(const struct bora_udp_queue *queue)
{
    return queue->rest_count || queue->taken < queue->filled;
}

BORA_HOT_PATH unsigned bora_udp_receive(struct bora_queue *base, struct bora_datagram *datagrams,
                                        bora_time now)
{
    struct bora_udp_queue *queue = (struct bora_udp_queue *)base;
    if (!holds_datagrams(queue))
        fill(queue, now);
    unsigned received = 0;
    while (received < BORA_BURST && holds_datagrams(queue)) {
        if (queue->rest_count) {
            next_segment(queue, &datagrams[received++]);
        } else {
            unsigned index = queue->taken++;
            take_slot(queue, &queue->slots[index], &queue->messages[index]);
            arm(&queue->slots[index], &queue->messages[index].msg_hdr);
        }
    }
    queue->polled_at = now;
    queue->idle_polls = received ? 0 : queue->idle_polls + 1;
    if (received) {
        queue->last_port = bora_ip_is_multicast(datagrams->to.ip) ? 0 : datagrams->to.port;
        bora_queue_count(&queue->base, BORA_PORT_RX_DATAGRAMS, received);
    }
    return received;
}

bora_time bora_udp_receive_deadline(const struct bora_queue *base)
{
    return holds_datagrams((const struct bora_udp_queue *)base) ? BORA_TIME_ZERO : BORA_NEVER;
}
