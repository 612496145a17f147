#include "pmd/udp_queue.h"

#include "pmd/udp_send.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define SMALL_SIZE 2304 /* a robot's 2 KB state with its RTPS headers */
#define SMALL_COUNT 1024
#define LARGE_SIZE 65536
#define LARGE_COUNT 128 /* of which the slots always have a burst */
#define FRAME_COUNT (2 * BORA_BURST)
#define SOCKETS_PER_POLL 8
#define POLLS_PER_EPOLL 4
#define SPINNING_NS 5000

static void count(struct bora_udp_queue *queue, enum bora_port_counter counter, uint64_t amount)
{
    bora_counter_add(&queue->base.counters[counter], amount);
}

static void arm(struct bora_udp_slot *slot, struct msghdr *message)
{
    slot->parts[0] = (struct iovec){bora_pool_bytes(slot->small), SMALL_SIZE};
    slot->parts[1] =
        (struct iovec){bora_pool_bytes(slot->large) + SMALL_SIZE, LARGE_SIZE - SMALL_SIZE};
    *message = (struct msghdr){
        .msg_name = &slot->from,
        .msg_namelen = sizeof slot->from,
        .msg_iov = slot->parts,
        .msg_iovlen = 2,
        .msg_control = slot->control,
        .msg_controllen = sizeof slot->control,
    };
}

/* The kernel attaches its running total to each datagram that follows a drop. */
static void count_kernel_drops(struct bora_udp_queue *queue, struct bora_udp_receiver *receiver,
                               const struct msghdr *message)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_type != SO_RXQ_OVFL)
        return;
    uint32_t drops;
    memcpy(&drops, CMSG_DATA(control), sizeof drops);
    count(queue, BORA_PORT_RX_KERNEL_DROPS, drops - receiver->drops);
    receiver->drops = drops;
}

/* Takes a filled buffer out of its slot, provided that there is another to put in. */
static bool unload(struct bora_udp_queue *queue, struct bora_udp_slot *slot,
                   const struct mmsghdr *message, struct bora_datagram *datagram)
{
    if (message->msg_hdr.msg_flags & MSG_TRUNC) {
        count(queue, BORA_PORT_RX_OVERSIZE, 1);
        return false;
    }
    bool large = message->msg_len > SMALL_SIZE;
    struct bora_pool *pool = large ? &queue->large : &queue->small;
    struct bora_buffer **filled = large ? &slot->large : &slot->small;
    struct bora_buffer *spare = bora_pool_take(pool);
    if (!spare) {
        count(queue, BORA_PORT_RX_NO_BUFFER, 1);
        return false;
    }
    if (large)
        memcpy(bora_pool_bytes(slot->large), bora_pool_bytes(slot->small), SMALL_SIZE);
    *datagram = (struct bora_datagram){
        .buffer = *filled,
        .data = bora_pool_bytes(*filled),
        .size = message->msg_len,
        .supply = bora_pool_supply(pool),
        .from = {ntohl(slot->from.v4.sin_addr.s_addr), ntohs(slot->from.v4.sin_port)},
    };
    if (slot->from.any.sa_family == AF_INET6) /* the UDP port is in the same place */
        datagram->from.ip = bora_ip6_source(queue->shared->ip6, &slot->from.v6.sin6_addr);
    *filled = spare;
    return true;
}

static unsigned drain(struct bora_udp_queue *queue, struct bora_udp_receiver *receiver,
                      struct bora_datagram *datagrams, unsigned room)
{
    int fd = bora_udp_receiver_fd(receiver);
    if (fd < 0)
        return 0;
    int filled = recvmmsg(fd, queue->messages, room, MSG_DONTWAIT, NULL);
    if (filled < 0 && errno != EAGAIN)
        count(queue, BORA_PORT_RX_ERRORS, 1);
    unsigned received = 0;
    for (int i = 0; i < filled; i++) {
        struct mmsghdr *message = &queue->messages[i];
        count_kernel_drops(queue, receiver, &message->msg_hdr);
        if (unload(queue, &queue->slots[i], message, &datagrams[received]))
            datagrams[received++].to = receiver->address;
        arm(&queue->slots[i], &message->msg_hdr);
    }
    return received;
}

static unsigned drain_ready(struct bora_udp_queue *queue, struct bora_datagram *datagrams)
{
    struct epoll_event events[SOCKETS_PER_POLL];
    int ready = epoll_wait(queue->base.fd, events, SOCKETS_PER_POLL, 0);
    unsigned received = 0;
    /* Each socket gets a share of the burst, so that a flood of data cannot shut out discovery. */
    for (int i = 0; i < ready; i++)
        received += drain(queue, events[i].data.ptr, datagrams + received,
                          (BORA_BURST - received) / (unsigned)(ready - i));
    return received;
}

/* While spinning idle, most polls go straight to the socket that last had a datagram: the next one
 * is likely to come there, and then costs one system call and not two. */
static struct bora_udp_receiver *guess(const struct bora_udp_queue *queue, uint64_t now)
{
    if (queue->idle_polls % POLLS_PER_EPOLL == 0 || now - queue->polled_at > SPINNING_NS)
        return NULL;
    /* Pairs with the store in bora_udp_bindings_add(). */
    return atomic_load_explicit(&queue->shared->bound[queue->last_port], memory_order_acquire);
}

/* An idle poll is one system call however many sockets there are. */
static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams, uint64_t now)
{
    struct bora_udp_queue *queue = (struct bora_udp_queue *)base;
    bora_section_enter(&queue->section);
    struct bora_udp_receiver *likely = guess(queue, now);
    unsigned received =
        likely ? drain(queue, likely, datagrams, BORA_BURST) : drain_ready(queue, datagrams);
    bora_section_leave(&queue->section);
    queue->polled_at = now;
    queue->idle_polls = received ? 0 : queue->idle_polls + 1;
    if (received) {
        queue->last_port = bora_ip_is_multicast(datagrams->to.ip) ? 0 : datagrams->to.port;
        count(queue, BORA_PORT_RX_DATAGRAMS, received);
    }
    return received;
}

static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    return bora_pool_reserve(&((struct bora_udp_queue *)base)->frames, frame);
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    bora_pool_put(&((struct bora_udp_queue *)base)->frames, frame->handle);
}

static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                            unsigned frame_count, uint64_t now)
{
    (void)now;
    struct bora_udp_queue *queue = (struct bora_udp_queue *)base;
    unsigned taken = 0;
    bora_section_enter(&queue->section);
    for (unsigned run = 1; run && taken < frame_count; taken += run)
        run = bora_udp_send(queue, frames + taken, frame_count - taken);
    bora_section_leave(&queue->section);
    for (unsigned i = 0; i < taken; i++)
        discard(base, &frames[i]);
    return taken;
}

int bora_udp_queue_init(struct bora_udp_queue *queue, const struct bora_udp_shared *shared,
                        bool receives)
{
    static const struct bora_queue_ops both = {receive, reserve, send_frames, discard,
                                               bora_queue_never_due};
    static const struct bora_queue_ops send_only = {bora_queue_receive_nothing, reserve,
                                                    send_frames, discard, bora_queue_never_due};
    queue->base.ops = receives ? &both : &send_only;
    queue->shared = shared;
    queue->sends_trains = !shared->loopback; /* whose frames are as large as a train */
    queue->base.fd = epoll_create1(EPOLL_CLOEXEC);
    if (queue->base.fd < 0)
        return -errno;
    /* Loopback's frames are 64 KB each, and it mostly carries only discovery, beside shm. */
    int (*init_large)(struct bora_pool *, unsigned, uint32_t, unsigned) =
        shared->loopback ? bora_pool_init_sparse : bora_pool_init;
    if (init_large(&queue->frames, FRAME_COUNT, shared->frame_size, 0) < 0)
        return -ENOMEM;
    if (!receives)
        return 0;
    if (bora_pool_init(&queue->small, SMALL_COUNT, SMALL_SIZE, BORA_BURST) < 0 ||
        init_large(&queue->large, LARGE_COUNT, LARGE_SIZE, BORA_BURST) < 0)
        return -ENOMEM;
    for (unsigned i = 0; i < BORA_BURST; i++) {
        queue->slots[i].small = bora_pool_take(&queue->small);
        queue->slots[i].large = bora_pool_take(&queue->large);
        arm(&queue->slots[i], &queue->messages[i].msg_hdr);
    }
    return 0;
}

void bora_udp_queue_destroy(struct bora_udp_queue *queue)
{
    if (queue->base.fd >= 0)
        close(queue->base.fd);
    bora_pool_destroy(&queue->frames);
    bora_pool_destroy(&queue->small);
    bora_pool_destroy(&queue->large);
}
