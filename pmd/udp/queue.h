/* The data path of a udp: port. Every queue sends; queue 0 receives, from all the sockets. */
#pragma once

#include "pmd/os/read_section.h"
#include "pmd/port/ip6.h"
#include "pmd/port/pool.h"
#include "pmd/udp/socket.h"

#define BORA_UDP_SMALL_SIZE 2304 /* a robot's 2 KB state with its RTPS headers */
#define BORA_UDP_LARGE_SIZE 65536

/* A socket, as queues see it. Queue 0's epoll instance points to these. */
struct bora_udp_receiver {
    /* -1 while the interface cannot be used. The other fields change only then. */
    _Atomic int fd;
    bool is_ip6;
    struct bora_address address;
    struct bora_subnet subnet;            /* of the interface's first address */
    uint32_t sources[BORA_MAX_ADDRESSES]; /* on IPv4, all the interface's addresses */
    uint32_t drops;                       /* the kernel's count as last seen; queue 0 writes it */
};

static inline int bora_udp_receiver_fd(const struct bora_udp_receiver *receiver)
{
    /* Pairs with the release in open_receiver(). */
    return atomic_load_explicit(&receiver->fd, memory_order_acquire);
}

/* Control writes, queues read. Queues use descriptors only inside their sections. */
struct bora_udp_shared {
    bool loopback;
    uint32_t frame_size;
    struct bora_ip6_table *ip6;
    _Atomic(struct bora_udp_receiver *) bound[UINT16_MAX + 1]; /* by UDP port */
};

/* Where the kernel puts one message. Most fit `small`. The rest run on into `large`, past a gap
 * that their first bytes are then moved to, so that a small sample never pins 64 KB. */
struct bora_udp_slot {
    struct bora_buffer *small;
    struct bora_buffer *large;
    struct iovec parts[2];
    union bora_sockaddr from;
    struct bora_address to;
    uint32_t segment_size; /* of each datagram but the last, with GRO; otherwise 0 */
    alignas(struct cmsghdr) char control[2 * CMSG_SPACE(sizeof(uint32_t))];
};

struct bora_udp_queue {
    struct bora_queue base;
    struct bora_read_section section;
    const struct bora_udp_shared *shared;
    bool gso; /* UDP segmentation offload is used */

    /* All but `frames` are for queue 0 only. */
    bora_time polled_at;
    unsigned idle_polls;
    uint16_t last_port; /* of the last burst, or 0 if that was multicast */
    unsigned wanted;    /* how many messages to ask the kernel for */
    unsigned filled;    /* this and the next count slots */
    unsigned taken;
    unsigned rest_count; /* the datagrams in `rest`, each with a reference to its buffer */
    uint32_t segment_size;
    struct bora_datagram rest; /* what is left of the message that was last taken */
    struct bora_pool frames;
    struct bora_pool small;
    struct bora_pool large;
    struct mmsghdr messages[BORA_BURST];
    struct bora_udp_slot slots[BORA_BURST];
};

/* Sets up a zeroed queue. `base.fd` becomes an epoll instance, which stays empty unless the queue
 * receives. After a failure (negative errno) the queue must still be destroyed. */
int bora_udp_queue_init(struct bora_udp_queue *queue, const struct bora_udp_shared *shared,
                        bool receives);
void bora_udp_queue_destroy(struct bora_udp_queue *queue);

/* In receive.c, for queue 0. The first gives the slots their first buffers, and the others are
 * receive() and deadline() of struct bora_queue_ops. */
void bora_udp_receive_prepare(struct bora_udp_queue *queue);
unsigned bora_udp_receive(struct bora_queue *base, struct bora_datagram *datagrams, bora_time now);
bora_time bora_udp_receive_deadline(const struct bora_queue *base);

/* In send.c, inside the queue's read section. Sends some leading frames, or drops and counts them.
 * Returns how many it took: 0 if the socket is full. */
unsigned bora_udp_send(struct bora_udp_queue *queue, const struct bora_frame *frames,
                       unsigned count);
