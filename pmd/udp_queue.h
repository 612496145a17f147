/* The data path of a udp: port. Every queue sends; queue 0 receives, from all the sockets. */
#pragma once

#include "pmd/interface.h"
#include "pmd/pool.h"
#include "pmd/section.h"

#include <netinet/in.h>

/* What queue 0's epoll instance points to. */
struct bora_udp_receiver {
    int fd;
    struct bora_address address;
    uint32_t drops; /* the kernel's count as last seen; queue 0 writes it */

    unsigned users; /* this and `next` are control's */
    struct bora_udp_receiver *next;
};

/* Control writes, queues read. Queues use descriptors only inside their sections. */
struct bora_udp_shared {
    struct bora_interface interface;
    uint32_t max_datagram;
    _Atomic(struct bora_udp_receiver *) bound[UINT16_MAX + 1]; /* by UDP port */
};

/* Where the kernel puts one datagram. Most fit `small`. The rest run on into `large`, past a gap
 * that their first bytes are then moved to, so that a small sample never pins 64 KB. */
struct bora_udp_slot {
    struct bora_buffer *small;
    struct bora_buffer *large;
    struct iovec parts[2];
    struct sockaddr_in from;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(uint32_t))];
};

struct bora_udp_queue {
    struct bora_queue base;
    struct bora_section section;
    const struct bora_udp_shared *shared;
    bool sends_trains; /* see udp_send.c */

    /* All but `frames` are for queue 0 only. */
    uint64_t polled_at;
    unsigned idle_polls;
    uint16_t last_port; /* of the last burst, or 0 if that was multicast */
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
